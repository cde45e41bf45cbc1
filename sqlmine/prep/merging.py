"""Where inputs have few values, many rows are alike, and one row with a frequency can stand for them."""

from dataclasses import replace

from sqlmine.core.frame import Frame
from sqlmine.core.summary import extents, totals
from sqlmine.core.variables import raw
from sqlmine.sqlgen import literal, named, sql, statement

FEWEST_ROWS = 100_000
_WIDEST_CODE = 1000  # whole numbers that lie further apart are taken for measurements
_LEAST_GAIN = 5  # rows to a merged one


def merged(frame: Frame) -> Frame:
    """With the rows that are alike in inputs, outcome and role as one, if that pays. Nothing can be drawn from it."""
    if totals(frame).rows < FEWEST_ROWS or frame.carried or not _may_repeat(frame):
        return frame
    aliases = {variable.name: f"c{at}" for at, variable in enumerate(frame.inputs)}
    keys = {alias: frame.columns[name] for name, alias in aliases.items()}
    keys |= {"outcome": frame.outcome, "role": frame.role}
    glance = frame.select([sql("approx_count_distinct(hash($keys))", keys=list(keys.values()))])
    if frame.engine.value(glance) * _LEAST_GAIN > totals(frame).rows:
        return frame
    rows = frame.select(named(keys | {"weight": frame.weight}), role=None)
    return replace(
        frame,
        relation=frame.engine.scratch(statement("assess/alike", scored=rows)),
        columns={name: raw(alias) for name, alias in aliases.items()},
        outcome=raw("outcome"),
        role=raw("role"),
        weight=raw("weight"),
        identity=literal(0),
        condition=None,
    )


def _may_repeat(frame: Frame) -> bool:
    found = extents(frame, [variable.name for variable in frame.inputs if variable.is_interval]).values()
    return all(
        not s.present or (s.minimum % 1 == s.maximum % 1 == 0 and s.maximum - s.minimum <= _WIDEST_CODE) for s in found
    )
