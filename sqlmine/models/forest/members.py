"""The rows that growing trees hold, each at a node of the current level."""

from collections.abc import Sequence
from itertools import chain

from sqlmine.engine.repeating import repeated
from sqlmine.models.forest.cells import Cells
from sqlmine.models.forest.criterion import Found
from sqlmine.models.tree.counting import with_remainders
from sqlmine.models.tree.measures import Sums
from sqlmine.sqlgen import Expr, column, named, number_list, sql, statement

_FEWEST_TO_SUBTRACT = 1_000_000  # cells: fewer are counted sooner than their sums are stored


class Members:
    """A scratch table of node, cells and the figures f0..., made by `fill` within the caller's scope.

    Nodes count from 1, and a row in a leaf has 0. The node is negative if the row need not be counted, because its
    sums are what its sibling leaves of its parent's.
    """

    def __init__(self, cells: Cells, node: Expr, figures: Sequence[Expr]) -> None:
        """`node` is where a row starts. It and the figures are of the coded rows."""
        self.engine, self._cells = cells.rows.engine, cells
        self._figures = [column(f"f{at}") for at in range(len(figures))]
        self._summed = named({f"s{at}": sql("sum($f)", f=figure) for at, figure in enumerate(self._figures)})
        self._values = named({"node": sql("CAST($node AS INTEGER)", node=node)})
        self._values += named({name.name: figure for name, figure in zip(self._figures, figures, strict=True)})
        self._counts_query = repeated(self.engine, self._counts)
        self._next_node = repeated(self.engine, self._moved)

    def fill(self, source: Expr, rows: int, inputs: Sequence[int]) -> dict[int, Sums]:
        """From about so many coded rows, with the inputs at these positions. Returns the sums of each first node."""
        values = [*self._values, *named({"cells": self._cells.of_row(inputs)})]
        self._table = self.engine.scratch(sql("SELECT $values FROM $source AS drawn", values=values, source=source))
        self._places = {self._cells.rows.inputs[at].name: place for place, at in enumerate(inputs, start=1)}
        self._size = rows * len(inputs)
        self._parts = self.engine.in_parts(self._table, self._size)
        self._parents: Expr | None = None  # the last level's counts, if they are kept
        self._heirs: dict[int, int] = {}  # the uncounted child, by its sibling and by minus its parent
        query = "SELECT node, $summed FROM $members AS members GROUP BY node"
        return {node: sums for node, *sums in self.engine.rows(sql(query, summed=self._summed, members=self._table))}

    def counted(self, tried: Sequence[Sequence[int]] | None) -> Expr:
        """The sums of each node, input and bin. A node tries all the inputs, or those at its places in `tried`."""
        slots = {f"slot{at}": number_list(places) for at, places in enumerate(zip(*tried or (), strict=True))}
        counts = self._counts_query(members=self._parts, **slots)
        if tried or self._size < _FEWEST_TO_SUBTRACT:
            return counts
        if self._heirs:
            parents = sql("SELECT -node AS node, * EXCLUDE (node) FROM $parents AS parents", parents=self._parents)
            counts = with_remainders(parents, counts, self._heirs, len(self._figures), 0.0)  # these sums are exact
        self._parents = self.engine.scratch(sql("FROM $counts AS counts", counts=counts))
        return self._parents

    def route(self, splits: Sequence[Found | None], following: Sequence[tuple[int, int]]) -> None:
        """For each node: its split, and the next node of the rows that pass and of the others."""
        signed, self._heirs = list(chain.from_iterable(following)), {}
        for parent, (found, children) in enumerate(zip(splits, following, strict=True)):
            if self._parents and found and all(children):
                larger = int(found.failing[0] > found.passing[0])
                self._heirs |= dict.fromkeys((-1 - parent, children[1 - larger]), children[larger])
                signed[2 * parent + larger] *= -1
        node = self._next_node(
            places=number_list([self._places[found.test.input] if found else 1 for found in splits]),
            words=number_list(self._cells.words(found and found.test for found in splits)),
            following=number_list(signed),
        )
        self.engine.update(self._table, {"node": node}, sql("node <> 0"))

    def _counts(self, members: Expr, **slots: Expr) -> Expr:
        drawn = [sql("cells[$places[node] + 1]", places=places) for places in slots.values()]
        return statement(
            "forest/counts",
            members=members,
            cells=sql("[$drawn]", drawn=drawn) if drawn else column("cells"),
            width=self._cells.width,
            figures=self._figures,
            summed=self._summed,
        )

    def _moved(self, places: Expr, words: Expr, following: Expr) -> Expr:
        node = sql("abs(node)")
        passes = self._cells.passes(words, node, sql("cells[$places[$node]]", places=places, node=node))
        return sql("$following[2 * $node - CAST($passes AS INTEGER)]", following=following, node=node, passes=passes)
