"""Give the classes equal weight in training, and correct the probabilities back."""

from dataclasses import replace
from typing import Literal, NamedTuple

from pydantic import Field
from sqlglot import exp

from sqlmine.core.frame import Frame, Role, hashed
from sqlmine.core.results import result, tabulate
from sqlmine.core.summary import totals
from sqlmine.core.variables import raw
from sqlmine.errors import DataError
from sqlmine.sqlgen import Expr, column, lookup, named, sql, statement
from sqlmine.steps.base import Learned, Step, require_target


@result("balance")
class ClassBalance(NamedTuple):
    """The training cases of each class before and after balancing."""

    level: str
    n: float
    balanced_n: float
    prior: float
    step: int = 0


class Balance(Step):
    """Resample the training rows until every class has as many."""

    kind: Literal["balance"] = "balance"
    method: Literal["downsample", "bootstrap", "both"] = Field(
        "downsample", description="Bring each class to the size of the smallest, of the largest, or to the mean size."
    )

    def fit(self, frame: Frame) -> Learned:
        require_target(frame)
        if frame.target.is_interval:
            raise DataError(f"It balances classes, and {frame.target.name!r} is an interval target. Remove the step.")
        frame = frame.stored() if frame.identity.find(exp.Window) else frame
        before = totals(frame)
        sizes = before.class_weights
        wanted = {"downsample": min(sizes), "bootstrap": max(sizes), "both": before.weight / len(sizes)}[self.method]
        # A row with a frequency stands for many cases, which should not all come or go together.
        scaled = even = lookup(frame.outcome, enumerate(wanted / size for size in sizes))
        if not frame.is_weighted:
            frame, scaled = replace(frame, relation=_with_copies(frame, round(wanted))), raw("_sqlmine_copies")
        # What chooses on validation rows must see the mix that the model learns, or correct both by the priors.
        factor = lookup(frame.role, [(int(Role.TRAIN), scaled), (int(Role.VALIDATE), even)], 1.0)
        weighted = replace(frame, weight=sql("$w * $factor", w=frame.weight, factor=factor))
        balanced = weighted.where(sql("$factor > 0", factor=factor)).stored()
        after = totals(balanced).class_weights
        policy = frame.policy.model_copy(update={"priors": frame.policy.priors or before.shares})
        return Learned(
            rows=balanced.under(policy),
            factors=tuple(old / new for old, new in zip(sizes, after, strict=True)),
            results=tabulate(map(ClassBalance, frame.target.levels, sizes, after, before.shares)),
        )


def _with_copies(frame: Frame, wanted: int) -> Expr:
    sizes, group = totals(frame).class_rows, column("class")
    rows = named({"identity": frame.identity, "class": frame.outcome, "draw": frame.draw("balance")})
    query = statement(
        "steps/copies",
        rows=frame.select(rows),
        size=lookup(group, enumerate(sizes)),
        wanted=wanted,
        most_extra=max(wanted - min(sizes), 0),
        classes=len(sizes),
        pick=hashed(sql("concat_ws('|', $seed, $group, turn)", seed=str(frame.seed), group=group)),
    )
    drawn = frame.engine.scratch(query)
    return statement("steps/with_copies", rows=frame.relation, drawn=drawn, identity=frame.identity)
