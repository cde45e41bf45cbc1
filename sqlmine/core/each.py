"""One query of a frame's training rows, for each of many inputs."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from sqlglot import exp

from sqlmine.core.frame import Frame, Role
from sqlmine.core.plan import select_from
from sqlmine.core.variables import ROW
from sqlmine.engine.base import QUERIES_PER_STATEMENT
from sqlmine.sqlgen import Expr, Value, column, literal, named, sql, statement, table, union_all
from sqlmine.sqlgen.binder import Bound, statement_text

_QUERIES_PER_SCAN = 12  # each is handed the columns of all
_Inputs = Sequence[Mapping[str, Value]]
_Item = TypeVar("_Item")


def for_each(frame: Frame, inputs: _Inputs, name: str, **bound: Bound) -> list[list[tuple[Any, ...]]]:
    """The rows of the statement `name` for each of `inputs`, in any order.

    Its `$rows` have the column `weight` and those that the inputs name. Its first column is their `$input`, which may
    be a constant: GROUP BY ALL leaves that out, and is the quicker for it.
    """
    found: list[list[tuple[Any, ...]]] = [[] for _ in inputs]
    plan = _by_column if frame.engine.is_embedded else _by_row
    for query in plan(frame, inputs, name, bound) if inputs else ():
        for row in frame.engine.rows(query):
            found[row[0]].append(row[1:])
    return found


def _by_row(frame: Frame, inputs: _Inputs, name: str, bound: Mapping[str, Bound]) -> list[Expr]:
    """A server scans once, and makes a row of each input."""
    lists = {key: sql("[$values]", values=[own[key] for own in inputs]) for key in inputs[0]}
    long = sql(
        "SELECT unnest(range($count)) AS input, weight, $items FROM $rows AS wide",
        count=len(inputs),
        items=named({key: sql("unnest($values)", values=column(key)) for key in lists}),
        rows=frame.select(named({"weight": frame.weight, **lists})),
    )
    return [statement(name, rows=long, input=column("input"), **bound)]


def _by_column(frame: Frame, inputs: _Inputs, name: str, bound: Mapping[str, Bound]) -> list[Expr]:
    """DuckDB is quickest with a query for each input. They share the work of picking the rows, if there is any."""
    values = [named({"weight": frame.weight, **own}) for own in inputs]
    parts = by_statement(range(len(inputs)))
    if frame.filter(Role.TRAIN) is None or statement_text(name).count("FROM $rows") > 1:
        queries = [statement(name, rows=frame.select(own), input=at, **bound) for at, own in enumerate(values)]
        return [union_all([queries[at] for at in part]) for part in parts]

    def shared(heap: Sequence[int]) -> Expr:
        read = (found for at in heap for value in values[at] for found in value.find_all(exp.Column))
        return frame.select([found for found in dict.fromkeys(read) if found.table == ROW] or [literal(0)])

    def query(at: int) -> Expr:
        return statement(name, rows=select_from(table("shared"), values[at]), input=at, **bound)

    return [in_shared_scans(part, shared, query) for part in parts]


def by_statement(items: Sequence[_Item]) -> list[Sequence[_Item]]:
    """As many as one statement should have queries."""
    return _dealt(items, QUERIES_PER_STATEMENT)


def in_shared_scans(
    items: Sequence[_Item], shared: Callable[[Sequence[_Item]], Expr], query: Callable[[_Item], Expr], threads: int = 1
) -> Expr:
    """The union of each item's `query` of the rows `shared`, which serve a heap of items at a time.

    If a scan can use only one of the `threads`, each gets as many heaps.
    """
    heaps = _dealt(items, _QUERIES_PER_SCAN, threads)
    scans = (statement("profile/shared", rows=shared(own), queries=union_all(list(map(query, own)))) for own in heaps)
    return union_all(list(scans))


def _dealt(items: Sequence[_Item], most: int, multiple: int = 1) -> list[Sequence[_Item]]:
    heaps = min(multiple * math.ceil(len(items) / most / multiple), len(items))
    return [items[at::heaps] for at in range(heaps)]
