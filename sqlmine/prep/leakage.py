"""Find inputs that alone nearly determine the target: usually something recorded after the outcome."""

from collections.abc import Sequence

from sqlmine.core.frame import Frame
from sqlmine.core.results import Caution
from sqlmine.core.summary import glimpse, totals
from sqlmine.core.variables import Variable
from sqlmine.sqlgen import Expr, literal, lookup, named, sql, statement

_FEWEST_ROWS = 20
_SCREENING_ROWS = 600
_SCREENING_MARGIN = 0.15
_CLASS_LIMIT, _INTERVAL_LIMIT = 0.85, 0.95


def leakage_suspects(frame: Frame) -> list[Caution]:
    """A sample screens every input; all training rows then judge the few that come near."""
    counts = totals(frame)
    if counts.rows < _FEWEST_ROWS:
        return []
    limit = _INTERVAL_LIMIT if frame.target.is_interval else _CLASS_LIMIT
    shares = [_SCREENING_ROWS / max(len(counts.class_rows), 1) / rows for rows in counts.class_rows or [counts.rows]]
    few, glimpsed = glimpse(frame, [variable.name for variable in frame.inputs])
    few, glimpsed = (few, glimpsed) if max(shares) <= glimpsed else (frame, 1.0)  # a rare class needs all its rows
    chances = [share / glimpsed for share in shares]
    sample = few.glimpsed(chances[0] if frame.target.is_interval else lookup(few.outcome, enumerate(chances)))
    screened = explained(few, frame.inputs, sample)
    near = [variable for variable, share in screened if share > limit - _SCREENING_MARGIN]
    return [
        Caution(
            "leakage",
            variable.name,
            f"{variable.name!r} alone explains {share:.0%} of {frame.target.name!r}. "
            "If it is not known before the outcome, leave it out with --exclude.",
        )
        for variable, share in explained(frame, near, None)
        if share > limit
    ]


def explained(frame: Frame, inputs: Sequence[Variable], where: Expr | None) -> list[tuple[Variable, float]]:
    """The share of the target's variation that each input explains alone."""
    if not inputs:
        return []
    interval, weight = frame.target.is_interval, frame.weight
    if not interval:  # classes weigh the same, or a rare event could not be found out
        weight = sql("$w / $all", w=weight, all=lookup(frame.outcome, enumerate(totals(frame).class_weights)))
    numbers = [frame.columns[v.name] if v.is_interval else None for v in inputs]
    levels = [None if v.is_interval else frame.columns[v.name] for v in inputs]
    values = {
        "numbers": sql("CAST([$numbers] AS DOUBLE[])", numbers=numbers),
        "levels": sql("CAST([$levels] AS VARCHAR[])", levels=levels),
        "class": literal(0) if interval else frame.outcome,
        "amount": sql("percent_rank() OVER (ORDER BY $y)", y=frame.outcome) if interval else literal(1.0),
        "weight": weight,
    }
    query = statement("prep/explained", rows=frame.select(named(values), where=where), count=len(inputs))
    return [(inputs[at], share or 0.0) for at, share in frame.engine.rows(query)]
