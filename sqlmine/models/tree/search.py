"""The split search: from the sums of each node, input and bin to each input's best splits, in SQL."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from sqlmine.engine import Engine
from sqlmine.engine.repeating import repeated
from sqlmine.models.tree.candidates import Candidate, collect
from sqlmine.models.tree.measures import SLACK, Measure
from sqlmine.sqlgen import Expr, all_of, case, column, literal, named, sql, statement, total
from sqlmine.sqlgen.binder import Bound

MOST_MULTIWAY_PLACES = 100
MOST_GROUPINGS = 5000


@cache
def groupings(levels: int, branches: int) -> int:
    """The ways to put the levels into exactly that many branches: Stirling's number of the second kind."""
    ways = [1] + [0] * branches
    for _ in range(levels):
        ways = [0] + [count * ways[count] + ways[count - 1] for count in range(1, branches + 1)]
    return ways[branches]


@dataclass(frozen=True)
class Search:
    """In its SQL, s0... are a cell's sums, c0... the running sums, m0... the missing rows' and t0... all rows'."""

    engine: Engine
    measure: Measure
    nominal: Sequence[int]  # the positions of the inputs whose bins have no order
    leaf_size: float
    category_size: float = 0
    max_branches: int = 2
    per_level: bool = False
    uses_missing: bool = True

    def candidates(self, counts: Expr) -> dict[int, list[Candidate]]:
        """`counts` has the columns node, input, bin, s0... Every candidate gains something."""
        with self.engine.scratch_scope():
            cells = self.engine.scratch(self._cells(counts))
            rows = [row for query in self._queries for row in self.engine.rows(query(cells=cells))]
        return collect(rows, least_gain=self.measure.noise * self.measure.unit)

    @cached_property
    def _queries(self) -> list[Callable[..., Expr]]:
        """Of the table `cells`. Levels that have no order to be cut along are grouped."""

        def query(build: Callable[[Expr, Expr], Expr], *conditions: Expr) -> Callable[..., Expr]:
            wanted = [*conditions, *[sql("bin IS NOT NULL")] * (not self.uses_missing)]
            return repeated(self.engine, lambda cells: build(cells, _where(cells, all_of(wanted)) if wanted else cells))

        if self.nominal and (self.per_level or self._order is None):
            return [query(self._cuts, sql("NOT $x", x=self._is_nominal)), query(self._groups, self._is_nominal)]
        return [query(self._cuts)]

    def _cells(self, counts: Expr) -> Expr:
        size = max(self.category_size, self.leaf_size if self.per_level else 0)
        return statement(
            "tree/cells",
            counts=counts,
            is_nominal=self._is_nominal,
            category_size=size * SLACK,
            order=self._order or column("bin"),
            sums=self._columns("s"),
            summed=self._summed,
        )

    def _cuts(self, cells: Expr, searched: Expr) -> Expr:
        totals = self._each("t", "sum($s)", "s") + self._each(
            "m", "sum(CASE WHEN place IS NULL THEN $s ELSE 0 END)", "s"
        )
        running = statement(
            "tree/running", cells=searched, totals=totals, running=self._each("c", "sum($s) OVER so_far", "s")
        )
        best = statement("tree/two_way", running=running, **self._gains)
        branch = total(
            sql("CASE WHEN place > ends[$at] THEN 1 ELSE 0 END", at=at) for at in range(1, self.max_branches)
        )
        if self.max_branches > 2:
            best = sql("FROM $two AS two UNION ALL FROM $more AS more", two=best, more=self._multiway(running))
        if not self.uses_missing:
            best = sql("SELECT * REPLACE (NULL AS missing_branch) FROM $best AS best", best=best)
        return statement(
            "tree/cut_branches", best=best, cells=cells, branch=branch, is_nominal=self._is_nominal, summed=self._summed
        )

    @cached_property
    def _gains(self) -> dict[str, Expr]:
        def gain(left: list[Expr]) -> Expr:
            right = [sql("$t - $left", t=t, left=one) for t, one in zip(self._columns("t"), left, strict=True)]
            scores = total(self.measure.score(side, self._columns("t")) for side in (left, right))
            return case([(all_of([self._is_large(left), self._is_large(right)]), scores)])

        with_missing = [total(pair) for pair in zip(self._columns("c"), self._columns("m"), strict=True)]
        return {"missing_left": gain(with_missing), "missing_right": gain(self._columns("c"))}

    def _multiway(self, running: Expr) -> Expr:
        between = {
            f"b{at}": sql("$high - $low + holds_missing * $m", high=high, low=low, m=m)
            for at, (high, low, m) in enumerate(
                zip(self._columns("c", "ends"), self._columns("c", "starts"), self._columns("m"), strict=True)
            )
        }
        return statement(
            "tree/multiway",
            running=running,
            most_places=MOST_MULTIWAY_PLACES,
            most_branches=self.max_branches,
            zeros=self._each("c", "0e0"),
            sums=self._columns("c"),
            between=named(between),
            score=self._score(self._columns("b")),
            unit=self.measure.unit,
        )

    def _groups(self, cells: Expr, searched: Expr) -> Expr:
        shared: dict[str, Bound] = {
            "cells": searched,
            "sums": self._columns("s"),
            "totals": self._each("t", "sum($s) OVER whole", "s"),
        }
        score = self._score(self._columns("s"))
        if self.per_level:
            best = statement("tree/per_level", leaf_size=self.leaf_size * SLACK, score=score, **shared)
        else:
            best = statement(
                "tree/groupings",
                groups=statement("tree/merged_levels", **self._merging(), **shared),
                most_branches=self.max_branches,
                summed=self._summed,
                totals=self._each("t", "max($t)", "t"),
                score=score,
                unit=self.measure.unit,
            )
        return statement("tree/level_branches", best=best, cells=cells, summed=self._summed)

    def _merging(self) -> dict[str, Bound]:
        """Levels merge until all their groupings can be tried."""
        most = 2
        while sum(groupings(most + 1, count) for count in range(2, self.max_branches + 1)) <= MOST_GROUPINGS:
            most += 1
        a, b, node = self._columns("s", "a"), self._columns("s", "b"), self._columns("t", "a")
        merged = [sql("$a + coalesce($b, 0)", a=own, b=other) for own, other in zip(a, b, strict=True)]
        one, other, both = (self.measure.score(group, node) for group in (a, b, merged))
        loss = sql("$one + $other - $both", one=one, other=other, both=both)
        return {"most": most, "loss": loss, "unit": self.measure.unit, "merged": merged, "kept": node}

    def _score(self, branch: Sequence[Expr]) -> Expr:
        return case([(self._is_large(branch), self.measure.score(branch, self._columns("t")))])

    def _is_large(self, branch: Sequence[Expr]) -> Expr:
        return sql("$n >= $size", n=branch[0], size=self.leaf_size * SLACK)

    @cached_property
    def width(self) -> int:
        return 1 + len(self.measure.statistics(literal(0)))

    @cached_property
    def _order(self) -> Expr | None:
        return self.measure.order(self._columns("s"))

    @cached_property
    def _is_nominal(self) -> Expr:
        return sql("input IN ($all)", all=list(self.nominal)) if self.nominal else literal(False)

    @cached_property
    def _summed(self) -> list[Expr]:
        return self._each("s", "sum($s)", "s")

    def _columns(self, letter: str, of: str | None = None) -> list[Expr]:
        return [column(f"{letter}{at}", of) for at in range(self.width)]

    def _each(self, letter: str, template: str, *sources: str) -> list[Expr]:
        """A column named by `letter` for each sum, from the same sum's columns named by `sources`."""
        places = range(self.width)
        return named({f"{letter}{at}": sql(template, **{s: column(f"{s}{at}") for s in sources}) for at in places})


def _where(relation: Expr, condition: Expr) -> Expr:
    return sql("SELECT * FROM $relation AS cells WHERE $condition", relation=relation, condition=condition)
