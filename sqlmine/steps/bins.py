"""Cut interval inputs into bins."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from sqlmine.core.frame import Frame
from sqlmine.core.plan import Plan
from sqlmine.core.policy import Policy
from sqlmine.core.results import result, tabulate
from sqlmine.core.variables import Variable
from sqlmine.models.tree import Tree
from sqlmine.sqlgen import Expr, sql
from sqlmine.sqlgen.maths import binned
from sqlmine.steps.base import Learned, ReplacingStep, require_target
from sqlmine.steps.derivation import Derivation, number
from sqlmine.steps.measures import quantiles, varying
from sqlmine.steps.modelled import training_rows

_DEEPEST_TREE = 8


@result("bins")
class BinRow(NamedTuple):
    """The edges of each bin. The outer bins have no end."""

    input: str
    bin: int
    level: str
    low: float | None
    high: float | None
    step: int = 0


class Binned(Derivation):
    cuts: tuple[float, ...]
    holds_high: bool  # whether a value on a cut belongs to the bin below

    def values(self, plan: Plan, columns: Mapping[str, Expr]) -> list[Expr]:
        return [binned(columns[self.reads[0]], self.cuts, self.makes[0].levels, holds_high=self.holds_high)]

    def rules(self) -> list[str]:
        return [f"cut at {', '.join(_written(self.cuts))}"]

    def rows(self) -> Iterator[BinRow]:
        edges = zip(self.makes[0].levels, (None, *self.cuts), (*self.cuts, None), strict=True)
        return (BinRow(self.reads[0], at, *one) for at, one in enumerate(edges, start=1))


class Bin(ReplacingStep):
    """Replace interval inputs by ordered classes."""

    kind: Literal["bin"] = "bin"
    method: Literal["quantile", "equal-width", "optimal"] = Field(
        "quantile", description="Bins of equal counts, of equal widths, or the leaves of a tree on the input alone."
    )
    bins: int = Field(4, ge=2, le=256, description="The most bins.")

    def fit(self, frame: Frame) -> Learned:
        found = varying(frame, self.chosen(frame, "interval"))
        match self.method:
            case "quantile":
                points = quantiles(frame, list(found), self.bins)
                cuts = {name: _short_of_the_top(frame, name, points[name], s.maximum) for name, s in found.items()}
            case "equal-width":
                cuts = {n: np.linspace(s.minimum, s.maximum, self.bins + 1)[1:-1].tolist() for n, s in found.items()}
            case "optimal":
                require_target(frame)
                cuts = {name: self._optimal(frame, name) for name in found}
        made = [_binned(name, sorted(set(own)), self.method == "quantile") for name, own in cuts.items() if own]
        return replace(self.replacing(frame, made), results=tabulate(row for one in made for row in one.rows()))

    def _optimal(self, frame: Frame, name: str) -> list[float]:
        present = training_rows(frame).where(sql("$x IS NOT NULL", x=frame.columns[name]))
        options = Tree(max_depth=min(self.bins - 1, _DEEPEST_TREE), subtree=self.bins, competitors=1)
        tree = options.fit(present.keeping([number(name)]).under(Policy()))
        return [cut for node in tree.shape.nodes if node.split for cut in node.split.rule.cuts]


def _short_of_the_top(frame: Frame, name: str, points: list[float], top: float) -> list[float]:
    """A cut at the maximum would part nothing. One just under it gives that common value a bin of its own."""
    if points[-1] < top:
        return points
    x = frame.columns[name]
    under = frame.engine.value(frame.select([sql("max($x)", x=x)], where=sql("$x < $top", x=x, top=top)))
    return [min(point, under) for point in points]


def _binned(name: str, cuts: Sequence[float], holds_high: bool) -> Binned:
    edges, digits = _written(cuts), len(str(len(cuts) + 1))
    low, high = "(]" if holds_high else "[)"
    spans = [
        f"{'<=' if holds_high else '<'} {edges[0]}",
        *(f"{low}{start}, {end}{high}" for start, end in pairwise(edges)),
        f"{'>' if holds_high else '>='} {edges[-1]}",
    ]
    levels = tuple(f"{at:0{digits}}: {span}" for at, span in enumerate(spans, start=1))
    made = Variable(name=f"bin_{name}", level="ordinal", storage="text", levels=levels)
    return Binned(reads=(name,), makes=(made,), cuts=tuple(cuts), holds_high=holds_high)


def _written(cuts: Sequence[float]) -> list[str]:
    """In the fewest digits, from six, that tell them apart."""
    tries = ([f"{cut:.{digits}g}" for cut in cuts] for digits in range(6, 18))
    return next(texts for texts in tries if len(set(texts)) == len(texts))
