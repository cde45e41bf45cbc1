"""What one input says about each class, for naive Bayes. An unseen level, or a gap that is skipped, says nothing."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from sqlmine.core.plan import Plan
from sqlmine.numerics import Array
from sqlmine.options import Frozen
from sqlmine.prep.encoding import ClassEncoding, NumberEncoding, is_missing
from sqlmine.sqlgen import Expr, case, sql


class Shares(Frozen):
    encoding: ClassEncoding
    logs: tuple[tuple[float, ...], ...]  # for each class, of each category

    def terms(self, plan: Plan, x: Expr) -> list[Expr]:
        """The log likelihood of each class."""
        pooled = self.encoding.flag(plan, x)
        return [self.encoding.choose(x, [*logs, 0.0], pooled, 0.0) for logs in self.logs]

    def overlaps(self) -> Array:
        """Bhattacharyya's coefficient for each pair of classes: 1 if the input cannot tell them apart."""
        roots = np.exp(np.array(self.logs) / 2)
        return np.asarray(roots @ roots.T)


class Gaps(Frozen):
    """Whether an interval input is missing."""

    encoding: NumberEncoding
    shares: tuple[float, ...]  # of each class's rows that lack it

    def terms(self, plan: Plan, x: Expr) -> list[Expr]:
        return [case([(is_missing(x), math.log(share))], math.log1p(-share)) for share in self.shares]

    def overlaps(self) -> Array:
        roots = np.sqrt([[share, 1 - share] for share in self.shares])
        return np.asarray(roots @ roots.T)


class Gaussian(Frozen):
    encoding: NumberEncoding
    means: tuple[float, ...]
    variances: tuple[float, ...]

    def terms(self, plan: Plan, x: Expr) -> list[Expr]:
        self.encoding.flag(plan, x)
        term = "coalesce($peak - $rate * ($x - $mean) * ($x - $mean), 0e0)"
        return [
            sql(term, peak=-math.log(2 * math.pi * variance) / 2, rate=0.5 / variance, x=x, mean=mean)
            for mean, variance in zip(self.means, self.variances, strict=True)
        ]

    def overlaps(self) -> Array:
        sums, gaps = np.add.outer(self.variances, self.variances), np.subtract.outer(self.means, self.means)
        deviations = np.sqrt(self.variances)
        return np.asarray(np.sqrt(2 * np.outer(deviations, deviations) / sums) * np.exp(-(gaps**2) / (4 * sums)))


class Curves(Frozen):
    """Log densities that are straight between knots, and level beyond them."""

    encoding: NumberEncoding
    knots: tuple[tuple[tuple[float, float], ...], ...]  # for each class: a value and its log density

    def terms(self, plan: Plan, x: Expr) -> list[Expr]:
        self.encoding.flag(plan, x)
        return [case(_pieces(x, knots), 0.0) for knots in self.knots]

    def overlaps(self) -> Array:
        values = np.unique([value for knots in self.knots for value, _ in knots])
        grid = np.interp(np.arange(8 * len(values) - 7) / 8, range(len(values)), values)
        masses = np.exp([np.interp(grid, *np.transpose(knots)) for knots in self.knots]) * np.gradient(grid)
        roots = np.sqrt(masses / masses.sum(axis=1, keepdims=True))
        return np.asarray(roots @ roots.T)


Factor = Shares | Gaps | Gaussian | Curves


def _pieces(x: Expr, knots: Sequence[tuple[float, float]]) -> Iterator[tuple[Expr, Expr | float]]:
    yield sql("$x < $end", x=x, end=knots[0][0]), knots[0][1]
    for (start, low), (end, high) in itertools.pairwise(knots):
        line = sql("$low + $slope * ($x - $start)", low=low, slope=(high - low) / (end - start), x=x, start=start)
        yield sql("$x < $end", x=x, end=end), line
    yield sql("$x >= $end", x=x, end=knots[-1][0]), knots[-1][1]
