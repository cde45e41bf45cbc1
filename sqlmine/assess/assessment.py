"""The whole assessment of a model, for each data role."""

from collections.abc import Callable, Iterable
from typing import Any

from sqlmine.assess.confusion import confusion
from sqlmine.assess.leaves import leaves
from sqlmine.assess.metrics import error_metrics, false_certainties
from sqlmine.assess.profit import policy_rows, profit_rows
from sqlmine.assess.ranking import DEFAULT_BINS, gains, roc
from sqlmine.assess.scored import scored_rows
from sqlmine.assess.sensitivity import sensitivity
from sqlmine.core import progress
from sqlmine.core.frame import Frame, Role
from sqlmine.core.results import Metric, Results, tabulate
from sqlmine.core.spec import Fitted
from sqlmine.decide.decided import Decided
from sqlmine.sqlgen import Expr


def assess(
    fitted: Fitted,
    frame: Frame,
    bins: int = DEFAULT_BINS,
    also: Callable[[Expr], Iterable[tuple[Any, ...]]] | None = None,
) -> Results:
    """`also` gives further result rows from the table of scored rows."""
    progress("Assessing")
    engine = frame.engine
    with engine.scratch_scope():
        query = scored_rows(fitted, frame, may_merge=True)
        has_leaves = any(output.alias_or_name == "leaf" for output in query.expressions)
        scored = engine.scratch(query)
        rows: list[tuple[Any, ...]] = [*error_metrics(frame, scored), *gains(engine, scored, bins)]
        if not frame.target.is_interval:
            rows += [*roc(engine, scored), *confusion(frame, scored), *false_certainties(frame, scored)]
        if has_leaves:
            rows += leaves(frame, scored)
        if isinstance(fitted, Decided):
            rows += policy_rows(frame)
            if frame.policy.decisions:
                rows += [*profit_rows(frame, scored), *sensitivity(fitted, frame)]
        rows += also(scored) if also else ()
    return tabulate_assessed(frame, rows)


def all_metrics(fitted: Fitted, frame: Frame, role: Role) -> list[Metric]:
    """The metrics alone, of one role."""
    with frame.engine.scratch_scope():
        return metrics_of(frame, frame.engine.scratch(scored_rows(fitted, frame, role)))


def metrics_of(frame: Frame, scored: Expr) -> list[Metric]:
    ranking = [] if frame.target.is_interval else roc(frame.engine, scored)
    return error_metrics(frame, scored) + [row for row in ranking if isinstance(row, Metric)]


def tabulate_assessed(frame: Frame, rows: Iterable[tuple[Any, ...]]) -> Results:
    """Every table says whether priors weight it."""
    weighted = {"weighted": frame.policy.priors is not None}
    return {
        name: [record | weighted if "weighted" in record else record for record in records]
        for name, records in tabulate(rows).items()
    }
