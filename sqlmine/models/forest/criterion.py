"""What a split is worth, and what a leaf adds, from the sums of their rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from sqlmine.models.forest.trees import Test
from sqlmine.models.tree.measures import SLACK, Sums
from sqlmine.sqlgen import Expr, literal, sql, total

_HEADROOM = 64  # how far samples and scores may swell a sum beyond the training weight

Sum = TypeVar("Sum", float, Expr)


class Found(NamedTuple):
    """A node's split."""

    test: Test  # on codes
    gain: float
    passing: Sums
    failing: Sums


@dataclass(frozen=True)
class Criterion:
    """Sums are the rows, a gradient for each output and, if `curved`, a hessian for each; else the rows stand in.

    A side scores the sum of gradient² / (hessian + l2), so class indicators give Gini and amounts give variance.
    """

    weight: float  # of the training rows
    outputs: int
    leaf_size: float
    curved: bool = False
    shares: bool = False  # whether the gradients are class indicators
    l2: float = 1e-300  # never 0, since a row's weight may round to nothing

    @property
    def width(self) -> int:
        return 1 + self.outputs * (1 + self.curved)

    def exact(self, weight: Expr, figures: Sequence[Expr]) -> list[Expr]:
        """The weight and the weighted figures, none far beyond 1, rounded so that their sums are exact.

        No order of adding can then change a sum, so neither can the threads or the order of rows change a tree.
        """
        grid = 2.0 ** (52 - math.ceil(math.log2(_HEADROOM * self.weight)))
        fine = max(grid, 2.0**24)  # rounding before weighting makes a frequency of 2 just like two rows
        template = "floor($weight * floor($x * $fine + 5e-1) * $ratio + 5e-1) / $grid"
        return [
            sql(template, weight=weight, x=x, fine=fine, ratio=grid / fine, grid=grid) for x in (literal(1.0), *figures)
        ]

    def most_gain(self, sums: Sums) -> float:
        """No split of these rows gains more."""
        if sums[0] < 2 * self.leaf_size * SLACK:
            return 0.0
        return sum(share * (1 - share / sums[0]) for share in sums[1:]) if self.shares else math.inf

    def steps(self, sums: Sums) -> list[float]:
        """What these rows add to each output."""
        return [gradient / (hessian + self.l2) for gradient, hessian in self._pairs(sums)]

    def score(self, sums: Sums) -> float:
        return sum(gradient * gradient / (hessian + self.l2) for gradient, hessian in self._pairs(sums))

    def steps_in_sql(self, sums: Sequence[Expr]) -> list[Expr]:
        return [sql("$g / ($h + $l2)", g=g, h=h, l2=self.l2) for g, h in self._pairs(sums)]

    def score_in_sql(self, left: Sequence[Expr], right: Sequence[Expr]) -> Expr:
        """Of both sides, or NULL if one is too small."""
        pairs = (*self._pairs(left), *self._pairs(right))
        return sql(
            "CASE WHEN least($left, $right) >= $size THEN $scores END",
            left=left[0],
            right=right[0],
            size=self.leaf_size * SLACK,
            scores=total(sql("$g * $g / ($h + $l2)", g=g, h=h, l2=self.l2) for g, h in pairs),
        )

    def _pairs(self, sums: Sequence[Sum]) -> list[tuple[Sum, Sum]]:
        hessians = sums[1 + self.outputs :] if self.curved else [sums[0]] * self.outputs
        return list(zip(sums[1:], hessians, strict=False))
