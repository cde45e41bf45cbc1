"""The sums of every node, input and bin of one level of a tree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from sqlmine.core.each import by_statement, in_shared_scans
from sqlmine.core.summary import totals
from sqlmine.engine.repeating import repeated
from sqlmine.models.tree.coding import CodedRows, narrow
from sqlmine.sqlgen import Expr, column, literal, named, number_rows, product, sql, statement, union_all

MOST_KEYS = 2**20
_SHARED_BITS = 11


@dataclass(frozen=True)
class Counter:
    rows: CodedRows
    statistics: Callable[[Expr], Sequence[Expr]]  # a row's figures, from its outcome

    def count(self, node: Expr, nodes: int = MOST_KEYS) -> Expr:
        """A query of node, input, bin, s0 (the weight), s1... It leaves out the rows whose `node` is NULL.

        `node` is below `nodes`: the fewer they are, the less there is to scan.
        It may read scratch tables, so use it within the caller's scope.
        """
        rows = self.rows
        if not self._is_by_bin:
            return self._by_value(node)
        if not rows.classes:
            counts = self._by_bin(narrow(node, nodes))
            return sql("SELECT key AS node, * EXCLUDE (key) FROM $counts AS counts", counts=counts)
        key = sql("$node * $classes + $outcome", node=node, classes=rows.classes, outcome=rows.outcome)
        counts = self._by_bin(narrow(key, nodes * rows.classes))
        summed = _summed(_weighted(column("s0"), self.statistics(column("class"))), counted=False)
        return statement("tree/counts_by_class", counts=counts, classes=rows.classes, summed=summed)

    def root(self) -> Expr:
        """As `count`, of all the rows. Their weights are known, and the last class has no figures: it is not read."""
        rows = self.rows
        if not (self._is_by_bin and rows.classes):
            return self.count(literal(0), 1)
        read = self.count(sql("CASE WHEN $y < $last THEN 0 END", y=rows.outcome, last=rows.classes - 1), 1)
        weights = ((at, *pair) for at, one in enumerate(rows.inputs) for pair in rows.weights(one).items())
        sums = {f"s{at}": sql("coalesce($s, 0)", s=column(f"s{at}")) for at in range(1, rows.classes)}
        return statement("tree/root_counts", weights=number_rows(weights), counts=read, sums=named(sums))

    @property
    def _is_by_bin(self) -> bool:
        return self.rows.bins is not None and self.rows.engine.is_embedded

    def _by_value(self, node: Expr) -> Expr:
        rows, bins = self.rows, list(self.rows.columns.values())
        figures, summed = _figures(rows, self.statistics(rows.outcome))
        return statement(
            "tree/counts_by_value",
            coded=rows.engine.in_parts(rows.relation, totals(rows.frame).rows * len(bins)),
            values=[*named({"node": node}), *figures],
            bins=bins,
            count=len(bins),
            summed=summed,
        )

    def _by_bin(self, key: Expr) -> Expr:
        engine, values = self.rows.engine, [*named({"key": key}), *self._binned_figures[0]]
        routes = engine.scratch(sql("SELECT $values FROM $coded AS coded", values=values, coded=self.rows.relation))
        parts = [engine.scratch(sql("FROM $part AS part", part=scans(routes=routes))) for scans in self._statements]
        engine.release(routes)
        return union_all([sql("FROM $part", part=part) for part in parts])

    @cached_property
    def _binned_figures(self) -> tuple[list[Expr], list[Expr]]:
        """Counting each class's rows is quicker than summing their figures."""
        return _figures(self.rows, [] if self.rows.classes else self.statistics(self.rows.outcome))

    @cached_property
    def _statements(self) -> list[Callable[..., Expr]]:
        parts = by_statement(_counted_together(self.rows))
        return [repeated(self.rows.engine, partial(self._scans, part)) for part in parts]

    def _scans(self, groups: Sequence[list[int]], routes: Expr) -> Expr:
        codes, summed = list(self.rows.columns.values()), self._binned_figures[1]
        again = _summed([column(one.alias) for one in summed], counted=False)

        def routed(heap: Sequence[list[int]]) -> Expr:
            bins = {codes[at].name: narrow(codes[at], self.rows.inputs[at].codes) for inputs in heap for at in inputs}
            return statement("tree/routed", coded=self.rows.relation, routes=routes, bins=named(bins))

        def counted(inputs: list[int]) -> Expr:
            bins = [codes[at] for at in inputs]
            if len(inputs) == 1:
                return statement("tree/counts_by_bin", input=inputs[0], bin=bins[0], summed=summed)
            return statement("tree/counts_by_bins", inputs=inputs, bins=bins, summed=summed, summed_again=again)

        return in_shared_scans(groups, routed, counted, self.rows.engine.threads)


def _counted_together(rows: CodedRows) -> list[list[int]]:
    """The positions of the inputs. Those with few levels share a scan, while their codes still index one array."""
    bits = {
        at: (len(one.levels) + 1).bit_length() if one.levels else _SHARED_BITS for at, one in enumerate(rows.inputs)
    }
    groups: list[list[int]] = []
    for at in sorted(bits, key=bits.__getitem__):
        if not groups or sum(map(bits.__getitem__, groups[-1])) + bits[at] > _SHARED_BITS:
            groups.append([])
        groups[-1].append(at)
    return groups


def _figures(rows: CodedRows, statistics: Sequence[Expr]) -> tuple[list[Expr], list[Expr]]:
    """A select list of a row's weighted figures, and one of their sums."""
    weighted = statistics if rows.weight is None else _weighted(rows.weight, statistics)
    figures = {f"f{at}": figure for at, figure in enumerate(weighted)}
    return named(figures), _summed(list(map(column, figures)), counted=rows.weight is None)


def _weighted(weight: Expr, statistics: Sequence[Expr]) -> list[Expr]:
    return [weight, *(product([weight, one]) for one in statistics)]


def _summed(figures: Sequence[Expr], *, counted: bool) -> list[Expr]:
    sums = [sql("count(*)")] * counted + [sql("sum($figure)", figure=figure) for figure in figures]
    return named({f"s{at}": sql("CAST($sum AS DOUBLE)", sum=one) for at, one in enumerate(sums)})


def with_remainders(parents: Expr, siblings: Expr, heirs: Mapping[int, int], width: int, negligible: float) -> Expr:
    """The siblings' counts, and those of each family's largest child. `heirs` maps the others to that child."""
    sums = [column(f"s{at}") for at in range(width)]
    return statement(
        "tree/counts_by_subtraction",
        parents=parents,
        siblings=siblings,
        nodes=list(heirs),
        heirs=list(heirs.values()),
        sums=sums,
        negated=[sql("-$s", s=one) for one in sums],
        summed=[sql("sum($s)", s=one) for one in sums],
        negligible=negligible,
    )
