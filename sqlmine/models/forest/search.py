"""The one best two-way split of each node, in one statement a level.

A single tree's search also finds competing and multiway splits, which hundreds of trees have no time for.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sqlmine.engine.repeating import repeated
from sqlmine.models.forest.cells import MISSING, Cells
from sqlmine.models.forest.criterion import Criterion, Found
from sqlmine.models.forest.trees import Test
from sqlmine.models.tree.measures import Sums
from sqlmine.sqlgen import Expr, column, named, number_list, sql, statement

_NOISE = 1e-12  # of a node's own score: a smaller gain may be mere rounding


class Stop(NamedTuple):
    """A bin at its step along the orderings of a node's inputs."""

    step: int
    ordering: int  # the input's position, times the most orderings that an input has, plus which of them it is
    bin: int


@dataclass(frozen=True)
class Search:
    cells: Cells
    criterion: Criterion

    def best(self, counts: Expr, nodes: Sequence[Sums]) -> list[Found | None]:
        """For each node, whose sums are given, from the sums of its inputs' bins."""
        wholes = {f"t{at}": number_list(own) for at, own in enumerate(zip(*nodes, strict=True))}
        best = {node: split for node, *split in self.cells.rows.engine.rows(self._query(counts=counts, **wholes))}
        return [self._found(whole, *best[node]) if node in best else None for node, whole in enumerate(nodes, start=1)]

    def _found(self, whole: Sums, chosen: int | None, unordered: list[int] | None, *negated: float) -> Found | None:
        """`chosen` is the last stop on the left, and `unordered` are the node's stops at levels and gaps."""
        if chosen is None:
            return None
        left, right = tuple(t + r for t, r in zip(whole, negated, strict=True)), tuple(-r for r in negated)
        own = self.criterion.score(whole)
        gain = self.criterion.score(left) + self.criterion.score(right) - own
        if gain <= _NOISE * own:
            return None
        last, width, span = self._stop(chosen), self.cells.width, self._span
        stops = [self._stop(stop) for stop in unordered or () if stop % span // width == last.ordering]
        # The side with the gaps fails. If training had none here, it is the larger side.
        above = next((stop.step <= last.step for stop in stops if stop.bin == MISSING), left[0] >= right[0])
        one = self.cells.rows.inputs[last.ordering // self._most_orderings]
        if one.is_nominal:
            test = Test(one.name, levels=tuple(sorted(x.bin - 1 for x in stops if (x.step > last.step) == above)))
        else:
            test = Test(one.name, None if last.bin == MISSING else last.bin, above)
        return Found(test, gain, *((right, left) if above else (left, right)))

    def _stop(self, number: int) -> Stop:
        step, rest = divmod(number, self._span)
        return Stop(step, *divmod(rest, self.cells.width))

    @cached_property
    def _most_orderings(self) -> int:
        return max(2, self.criterion.outputs)

    @cached_property
    def _span(self) -> int:
        return len(self.cells.rows.inputs) * self._most_orderings * self.cells.width

    @cached_property
    def _query(self) -> Callable[..., Expr]:
        return repeated(self.cells.rows.engine, self._best_splits)

    def _best_splits(self, counts: Expr, **wholes: Expr) -> Expr:
        criterion = self.criterion
        s, r, t = ([column(f"{letter}{at}") for at in range(criterion.width)] for letter in "srt")
        opened = "sum(CASE WHEN opens THEN $s - $t ELSE $s END) OVER (ROWS UNBOUNDED PRECEDING)"
        left = [sql("$t + $r", t=whole, r=rest) for whole, rest in zip(t, r, strict=True)]
        steps = criterion.steps_in_sql(s)
        return statement(
            "forest/best_splits",
            counts=counts,
            wholes=named({name: sql("$sums[node]", sums=sums) for name, sums in wholes.items()}),
            width=self.cells.width,
            orderings=number_list(self.cells.orderings(criterion.outputs)),
            most_orderings=self._most_orderings,
            nominal=number_list([int(one.is_nominal) for one in self.cells.rows.inputs]),
            step=sql("[$steps][turn + 1]", steps=steps) if len(steps) > 1 else steps[0],
            sums=s,
            running=named({r[at].name: sql(opened, s=s[at], t=t[at]) for at in range(len(s))}),
            span=self._span,
            score=criterion.score_in_sql(left, [sql("-$r", r=rest) for rest in r]),
            chosen=[sql("arg_max($r, worth)", r=rest) for rest in r],
        )
