"""Split measures: which sums a search needs, and what a branch with those sums is worth.

The search knows nothing else of the target. A split's gain is the sum of its branches' scores.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from sqlmine.numerics.tails import chi_square_log_tail, f_log_tail
from sqlmine.sqlgen import Expr, case, literal, product, sql, total

SLACK = 1 - 1e-9  # so that fractional weights which add up to a size reach it
Sums = Sequence[float]  # the weight of some rows, then the sum of each statistic


class Measure(ABC):
    unit = 1.0  # a gain per row that counts as large
    noise = 1e-12  # a gain per row, in units, that may be mere rounding

    @abstractmethod
    def statistics(self, outcome: Expr) -> list[Expr]:
        """A row's figures. They are summed, weighted, after the weight itself."""

    @abstractmethod
    def score(self, branch: Sequence[Expr], node: Sequence[Expr]) -> Expr:
        """A branch's part of the gain. A branch that is like its node scores 0."""

    @abstractmethod
    def order(self, level: Sequence[Expr]) -> Expr | None:
        """What to sort nominal levels by so that the best grouping is a cut; None if nothing will do."""

    @abstractmethod
    def profile(self, sums: Sums) -> list[float]:
        """What these rows would predict."""

    def statistic(self, gain: float, branches: int, node: Sums) -> float:
        """The gain as it is reported: a fall in impurity, or a test's statistic."""
        return gain / node[0]

    def log_p(self, statistic: float, branches: int, node: Sums) -> float | None:
        """The natural logarithm of the p-value, if the measure is a test."""
        return None

    def impurity(self, sums: Sums) -> float | None:
        return None


@dataclass(frozen=True)
class ClassMeasure(Measure):
    """Each class weighs its factor. The sums leave out the last class, which is what remains."""

    factors: tuple[float, ...]

    def statistics(self, outcome: Expr) -> list[Expr]:
        return [sql("CAST($y = $at AS UTINYINT)", y=outcome, at=at) for at in range(len(self.factors) - 1)]

    def score(self, branch: Sequence[Expr], node: Sequence[Expr]) -> Expr:
        (n, counts), (whole, totals) = self._weighted(branch), self._weighted(node)
        expected = [sql("$n * $count / $whole", n=n, count=count, whole=whole) for count in totals]
        score = self._score(n, counts, expected)
        if not self._is_weighted:
            return score
        return sql(
            "CASE WHEN $n > 0 THEN $score * $raw / $whole ELSE 0e0 END", n=n, score=score, raw=node[0], whole=whole
        )

    @abstractmethod
    def _score(self, n: Expr, counts: Sequence[Expr], expected: Sequence[Expr]) -> Expr:
        """`expected` are the counts of a branch of this size that is like its node."""

    def order(self, level: Sequence[Expr]) -> Expr | None:
        return sql("round($events / $n, 12)", events=level[1], n=level[0]) if len(self.factors) == 2 else None

    def counts(self, sums: Sums) -> list[float]:
        n, *counts = sums
        return [count if count > self.noise * n else 0.0 for count in (*counts, n - sum(counts))]

    def profile(self, sums: Sums) -> list[float]:
        weights = [factor * count for factor, count in zip(self.factors, self.counts(sums), strict=True)]
        whole = sum(weights) or 1.0
        return [weight / whole for weight in weights]

    @property
    def _is_weighted(self) -> bool:
        return set(self.factors) != {1.0}

    def _weighted(self, sums: Sequence[Expr]) -> tuple[Expr, list[Expr]]:
        counts = [*sums[1:], sql("$n - $others", n=sums[0], others=total(sums[1:]))]
        if not self._is_weighted:
            return sums[0], counts
        counts = [product(pair) for pair in zip(self.factors, counts, strict=True)]
        return total(counts), counts


def _squared_gap(observed: Expr, expected: Expr) -> Expr:
    return sql("($observed - $expected) * ($observed - $expected)", observed=observed, expected=expected)


class Gini(ClassMeasure):
    def _score(self, n: Expr, counts: Sequence[Expr], expected: Sequence[Expr]) -> Expr:
        gaps = list(map(_squared_gap, counts, expected))
        return sql("$gaps / $n", gaps=product([2, gaps[0]]) if len(gaps) == 2 else total(gaps), n=n)

    def impurity(self, sums: Sums) -> float:
        return 1 - sum(p * p for p in self.profile(sums))


class Entropy(ClassMeasure):
    def _score(self, n: Expr, counts: Sequence[Expr], expected: Sequence[Expr]) -> Expr:
        term = "CASE WHEN $count > 0 AND $usual > 0 THEN $count * ln($count / $usual) ELSE 0e0 END"
        nats = total(sql(term, count=count, usual=usual) for count, usual in zip(counts, expected, strict=True))
        return sql("$nats / $bit", nats=nats, bit=math.log(2))

    def impurity(self, sums: Sums) -> float:
        return sum(p * math.log2(1 / p) for p in self.profile(sums) if p)


class ClassificationError(ClassMeasure):
    def _score(self, n: Expr, counts: Sequence[Expr], expected: Sequence[Expr]) -> Expr:
        return sql(
            "$right - $usual", right=sql("greatest($all)", all=counts), usual=sql("greatest($all)", all=expected)
        )

    def impurity(self, sums: Sums) -> float:
        return 1 - max(self.profile(sums))


class ChiSquare(ClassMeasure):
    def _score(self, n: Expr, counts: Sequence[Expr], expected: Sequence[Expr]) -> Expr:
        def term(count: Expr, usual: Expr) -> Expr:
            present = sql("$usual > $noise * $n", usual=usual, noise=self.noise, n=n)
            return case([(present, sql("$gap / $usual", gap=_squared_gap(count, usual), usual=usual))], literal(0.0))

        return total(map(term, counts, expected))

    def statistic(self, gain: float, branches: int, node: Sums) -> float:
        return gain

    def log_p(self, statistic: float, branches: int, node: Sums) -> float:
        classes = sum(share > 0 for share in self.profile(node))
        return chi_square_log_tail(statistic, (branches - 1) * max(classes - 1, 1))


class Variance(Measure):
    """Amounts are centred, so that their sums keep their digits. None is further than `reach` from the centre."""

    noise = 1e-22

    def __init__(self, centre: float, reach: float) -> None:
        self._centre, self._reach = centre, reach or 1.0
        self.unit = self._reach**2

    def statistics(self, outcome: Expr) -> list[Expr]:
        y = sql("$y - $centre", y=outcome, centre=self._centre)
        return [y, product([y, y])]

    def score(self, branch: Sequence[Expr], node: Sequence[Expr]) -> Expr:
        expected = sql("$n * $sum / $whole", n=branch[0], sum=node[1], whole=node[0])
        return sql("$gap / $n", gap=_squared_gap(branch[1], expected), n=branch[0])

    def order(self, level: Sequence[Expr]) -> Expr:
        return sql("round($sum / $n / $reach, 12)", sum=level[1], n=level[0], reach=self._reach)

    def profile(self, sums: Sums) -> list[float]:
        return [self._centre + sums[1] / sums[0]]

    def impurity(self, sums: Sums) -> float:
        n, first, second = sums
        return max(second / n - (first / n) ** 2, 0.0)


class FTest(Variance):
    def statistic(self, gain: float, branches: int, node: Sums) -> float:
        within = node[0] * self.impurity(node) - gain
        if within <= 1e-13 * node[2]:
            return math.inf
        return gain / (branches - 1) / within * max(node[0] - branches, 0.0)

    def log_p(self, statistic: float, branches: int, node: Sums) -> float:
        residual_df = node[0] - branches
        return f_log_tail(statistic, branches - 1, residual_df) if residual_df > 0 else 0.0
