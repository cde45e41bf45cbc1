"""The role advisor: which columns can be inputs, at what level, and why the others cannot."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlmine.core.frame import Frame, Role
from sqlmine.core.results import result
from sqlmine.core.summary import Extent, Tally, extents, tallies, totals
from sqlmine.core.variables import LARGEST, Variable, as_double, raw, without_nan
from sqlmine.errors import DataError, listing
from sqlmine.prep.setup import Setup
from sqlmine.sqlgen import sql

IDENTIFIER = "looks like an identifier"
LONGEST_LEVEL = 250  # characters, on average
_IDENTIFIER_ROWS = 100
_NAMED_LIKE_AN_ID = re.compile(r"(?i:(^|[\W_])(p?id|key|no|nr|num|number|code)$|^id[\W_])|[a-z](Id|ID|Key|No)$")
_TRUTH_WORDS = (("yes", "no"), ("t", "f"), ("true", "false"))


@result("variables")
class Advice(NamedTuple):
    """Each column's role and level, and why it was rejected."""

    input: str
    role: str
    level: str | None
    reason: str | None = None


def with_inputs(frame: Frame, inputs: Sequence[Variable], with_nan: Sequence[str] = ()) -> Frame:
    """Read `inputs` from the raw columns. Numbers go unguarded for speed: `advise` vouches for them."""
    columns = {v.name: as_double(raw(v.name)) if v.is_interval else v.read(raw(v.name)) for v in inputs}
    columns |= {name: without_nan(columns[name]) for name in with_nan}
    changed = replace(frame, inputs=tuple(inputs), columns=columns)
    changed.known[Role.TRAIN] = totals(frame)  # the rows are the same
    return changed


def advise(
    frame: Frame, candidates: Sequence[Variable], setup: Setup, source_rows: int
) -> tuple[Frame, dict[str, str]]:
    """The frame with the candidates that can be inputs, and the reason against each of the others."""
    frame = _checked(with_inputs(frame, candidates))
    if setup.nominal_below:
        frame = _checked(with_inputs(frame, _few_valued_as_nominal(frame, setup.nominal_below)))
    reasons = {} if setup.inputs else _long_texts(frame)
    frame = frame.keeping([variable for variable in frame.inputs if variable.name not in reasons])
    numbers = extents(frame, [v.name for v in frame.inputs if v.is_interval])
    classes = tallies(frame, [v.name for v in frame.inputs if not v.is_interval])
    rows, weight = totals(frame).rows, totals(frame).weight
    for variable in frame.inputs:
        facts = numbers.get(variable.name) or classes[variable.name]
        if isinstance(facts, Extent):
            missing, constant = 1 - facts.present / rows, facts.minimum == facts.maximum
        else:
            missing, constant = facts.missing / weight if facts.distinct else 1, facts.distinct == 1
        if missing == 1:
            reasons[variable.name] = "always missing"
        elif constant and missing == 0:
            reasons[variable.name] = "constant"
        elif missing > setup.max_missing:
            reasons[variable.name] = f"{missing:.0%} missing"
        elif not setup.inputs and _is_identifier(frame, variable, facts, source_rows):
            reasons[variable.name] = IDENTIFIER
    kept = [v for v in frame.inputs if v.name not in reasons]
    return frame.keeping([_with_truth_words(v, classes.get(v.name)) for v in kept]), reasons


def _long_texts(frame: Frame) -> dict[str, str]:
    """Comments are no classes, and every level of an input goes into the stored model and its SQL."""
    texts = [v.name for v in frame.inputs if v.storage == "text"]
    lengths = [sql("avg(length($text))", text=frame.columns[name]) for name in texts]
    found = frame.engine.row(frame.select(lengths)) if texts else ()
    reason = "long text; derive a class or a number from it"
    return {name: reason for name, length in zip(texts, found, strict=True) if (length or 0) > LONGEST_LEVEL}


def _checked(frame: Frame) -> Frame:
    """Refuse infinities, and make NaN missing in the columns that have any."""
    names = [v.name for v in frame.inputs if v.is_interval]
    if with_nan := [name for name, s in extents(frame, names).items() if s.present and math.isnan(s.maximum)]:
        frame = with_inputs(frame, frame.inputs, with_nan)
    found = extents(frame, names).items()
    if vast := [name for name, s in found if s.present and max(-s.minimum, s.maximum) >= LARGEST]:
        raise DataError(
            f"There are infinite values (or beyond {LARGEST:g}) in {listing(vast)}. "
            "Replace them with NULL or a number, or leave the column out with --exclude."
        )
    return frame


def _few_valued_as_nominal(frame: Frame, limit: int) -> list[Variable]:
    names = [v.name for v in frame.inputs if v.is_interval]
    counts = [frame.select([sql("count(DISTINCT $x)", x=frame.columns[name])]) for name in names]
    few = {name for name, [(n,)] in zip(names, frame.engine.rows_of_each(counts), strict=True) if n < limit}
    return [v.model_copy(update={"level": "nominal"}) if v.name in few else v for v in frame.inputs]


def _is_identifier(frame: Frame, variable: Variable, facts: Extent | Tally, source_rows: int) -> bool:
    rows = totals(frame).rows
    if isinstance(facts, Tally):
        if not _IDENTIFIER_ROWS < facts.distinct <= rows or (facts.distinct < rows and not facts.missing):
            return False
    else:
        span = facts.maximum - facts.minimum + 1
        counts_rows = facts.present == rows <= span <= source_rows
        if facts.present <= _IDENTIFIER_ROWS or not (counts_rows or _NAMED_LIKE_AN_ID.search(variable.name)):
            return False
    tests = [sql("count(DISTINCT $raw) = count($x)", raw=raw(variable.name), x=frame.columns[variable.name])]
    if variable.is_interval:
        tests.append(sql("bool_and($x = floor($x))", x=frame.columns[variable.name]))
    return all(frame.engine.row(frame.select(tests)))


def _with_truth_words(variable: Variable, tally: Tally | None) -> Variable:
    if variable.storage == "text" and tally and tally.distinct == 2:
        by_lower = {level.lower(): level for level in tally.weights}
        for yes, no in _TRUTH_WORDS:
            if by_lower.keys() == {yes, no}:
                return variable.model_copy(update={"truth_words": (by_lower[yes], by_lower[no])})
    return variable
