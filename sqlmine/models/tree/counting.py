"""The sums of every node, input and bin of one level of a tree."""

from collections.abc import Callable, Mapping, Sequence

from sqlmine.core.each import in_shared_scans
from sqlmine.models.tree.coding import CodedRows, narrow
from sqlmine.sqlgen import Expr, column, named, product, sql, statement, union_all

MOST_KEYS = 2**20
_SHARED_BITS = 10
Statistics = Callable[[Expr], Sequence[Expr]]  # a row's figures, from its outcome


def count(rows: CodedRows, node: Expr, statistics: Statistics, nodes: int = MOST_KEYS) -> Expr:
    """A query of node, input, bin, s0 (the weight), s1... It leaves out the rows whose `node` is NULL.

    `node` is below `nodes`: the fewer they are, the less there is to scan.
    It may read scratch tables, so use it within the caller's scope.
    """
    if rows.bins is None or not rows.engine.is_embedded:
        return _by_value(rows, node, statistics(rows.outcome))
    if not rows.classes:
        counts = _by_bin(rows, narrow(node, nodes), statistics(rows.outcome))
        return sql("SELECT key AS node, * EXCLUDE (key) FROM $counts AS counts", counts=counts)
    # Counting each class's rows is quicker than summing their figures.
    key = sql("$node * $classes + $outcome", node=node, classes=rows.classes, outcome=rows.outcome)
    key = narrow(key, nodes * rows.classes)
    summed = _summed(_weighted(column("s0"), statistics(column("class"))), counted=False)
    return statement("tree/counts_by_class", counts=_by_bin(rows, key, []), classes=rows.classes, summed=summed)


def _by_value(rows: CodedRows, node: Expr, statistics: Sequence[Expr]) -> Expr:
    bins, (figures, summed) = list(rows.columns.values()), _figures(rows, statistics)
    values = [*named({"node": node}), *figures]
    return statement(
        "tree/counts_by_value", coded=rows.relation, values=values, bins=bins, count=len(bins), summed=summed
    )


def _by_bin(rows: CodedRows, key: Expr, statistics: Sequence[Expr]) -> Expr:
    figures, summed = _figures(rows, statistics)
    values = [*named({"key": key}), *figures]
    routes = rows.engine.scratch(sql("SELECT $values FROM $coded AS coded", values=values, coded=rows.relation))
    codes, again = list(rows.columns.values()), _summed([column(one.alias) for one in summed], counted=False)

    def counted(inputs: list[int]) -> Expr:
        bins = [codes[at] for at in inputs]
        if len(inputs) == 1:
            return statement("tree/counts_by_bin", input=inputs[0], bin=bins[0], summed=summed)
        return statement("tree/counts_by_bins", inputs=inputs, bins=bins, summed=summed, summed_again=again)

    def routed(groups: Sequence[list[int]]) -> Expr:
        bins = [codes[at] for inputs in groups for at in inputs]
        return statement("tree/routed", coded=rows.relation, routes=routes, bins=bins)

    parts = map(rows.engine.scratch, in_shared_scans(_counted_together(rows), routed, counted, rows.engine.threads))
    counts = union_all([sql("FROM $part", part=part) for part in parts])
    rows.engine.release(routes)
    return counts


def _counted_together(rows: CodedRows) -> list[list[int]]:
    """The positions of the inputs. Those with few levels share a scan, while their codes still index one array."""
    bits = {at: len(one.levels).bit_length() or _SHARED_BITS for at, one in enumerate(rows.inputs)}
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


def with_remainders(rows: CodedRows, parents: Expr, siblings: Expr, heirs: Mapping[int, int], width: int) -> Expr:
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
        least=rows.least_weight / 2,
    )
