"""A frame's distinct rows in a seeded order, for learners whose result depends on the order or on a sample.

Identical rows are merged and their frequencies added. So neither the table's order, nor the thread count,
nor whether a row is repeated or has a frequency, can change what is learned.
A server sends only a bounded sample of them.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlmine.core.frame import Frame, Role
from sqlmine.core.results import Caution
from sqlmine.core.summary import totals
from sqlmine.models.features import Features
from sqlmine.models.passes import KEPT_BYTES
from sqlmine.models.sampling import is_at_hand, mean_of, prioritised, sample_size
from sqlmine.numerics import Array
from sqlmine.sqlgen import Expr, column, literal, lookup, named, sql, statement

_BLOCK_CELLS = 1 << 22
_MOST_BLOCK_ROWS = 1 << 15


class Block(NamedTuple):
    x: Array  # a row for each example
    y: NDArray[Any]
    weight: Array


class Examples:
    """They last as long as the engine's scratch scope."""

    def __init__(self, frame: Frame, features: Features, role: Role = Role.TRAIN, pooled: Sequence[Expr] = ()) -> None:
        """With `pooled` amounts, rows are merged whatever their outcome, which reads as 0, and keep those `means`."""
        self.features, self._engine = features, frame.engine.local
        self.cautions: list[Caution] = []
        outcome = literal(0) if pooled else frame.outcome
        values = {f"v{at}": x for at, x in enumerate([*features.selected(frame, role), outcome])}
        amounts = {f"mean{at}": x for at, x in enumerate(pooled)}
        self._columns = [column(name) for name in values]
        if is_at_hand(frame, role, sample_size(features)):
            rows = frame.engine.brought(frame.select(named(values | amounts | {"weight": frame.weight}), role))
        else:
            rows = self._sampled(frame, role, values, amounts)
        figures = named({name: mean_of(name) for name in amounts} | {"weight": sql("sum(weight)")})
        query = statement("learners/examples", rows=rows, values=self._columns, figures=figures, seed=str(frame.seed))
        self._table = self._engine.scratch(query)
        size = self._engine.row(sql("SELECT count(*), sum(weight) FROM $rows", rows=self._table))
        self.count: int = size[0]
        self.weight: float = size[1]

    def _sampled(self, frame: Frame, role: Role, values: Mapping[str, Expr], amounts: Mapping[str, Expr]) -> Expr:
        """Rare classes are favoured. A row stands for those left out too, unless it has `amounts`."""
        most, counts = sample_size(self.features), totals(frame, role)
        rarities = [] if amounts else [(at, 1 / share) for at, share in enumerate(counts.shares) if share]
        rows = prioritised(frame, role, values, amounts, lookup(frame.outcome, rarities, 0.0), most + 1)
        count, threshold = self._engine.row(sql("SELECT count(*), min(priority) FROM $rows AS drawn", rows=rows))
        if count <= most:
            return sql("SELECT *, frequency AS weight FROM $rows AS drawn", rows=rows)
        message = (
            f"On {frame.engine.title} this kind learns from a sample: {most:,} of the {counts.rows:,} training rows. "
            "All rows are assessed. To learn from all, fit it in DuckDB and publish it here."
        )
        self.cautions.append(Caution("sampled", None, message))
        weight = sql("frequency") if amounts else sql("greatest(frequency, $least / pull)", least=threshold)
        kept = "SELECT *, $weight AS weight FROM $rows AS drawn WHERE priority > $least"
        return sql(kept, weight=weight, rows=rows, least=threshold)

    def read(self, start: int, rows: int) -> list[NDArray[Any]]:
        """The columns that the features select, then the outcome and the weight."""
        found = self._read(start, rows)
        return [*found[: len(self._columns)], found[-1]]

    def means(self, start: int, rows: int) -> list[Array]:
        return self._read(start, rows)[len(self._columns) : -1]

    def _read(self, start: int, rows: int) -> list[NDArray[Any]]:
        """ORDER BY would take three times as long as the reading."""
        query = "SELECT * FROM $rows WHERE position >= $start AND position < $end"
        batches = self._engine.batches(sql(query, rows=self._table, start=start, end=start + rows), rows)
        positions, *columns = map(np.concatenate, zip(*batches, strict=True))
        order = positions.argsort(kind="stable")
        return [values[order] for values in columns]

    def block(self, start: int, rows: int) -> Block:
        *selected, y, weight = self.read(start, rows)
        return Block(np.ascontiguousarray(self.features.matrix(selected, len(y)).T), y, weight)


class Blocks:
    """Examples, a bounded block at a time. The first blocks are kept, up to a budget; the rest are read again."""

    def __init__(self, examples: Examples, mapping: Callable[[Array], Array] = lambda x: x, width: int = 0) -> None:
        """`mapping` turns features into up to `width` others."""
        self.examples, self._mapping = examples, mapping
        width = max(width, len(examples.features.terms)) + 2
        self._rows = min(_BLOCK_CELLS // width, _MOST_BLOCK_ROWS)
        self._most_kept = KEPT_BYTES // (8 * width * self._rows)
        self._kept: dict[int, Block] = {}

    def __len__(self) -> int:
        return -(-self.examples.count // self._rows)

    def __getitem__(self, at: int) -> Block:
        if at in self._kept:
            return self._kept[at]
        block = self.examples.block(at * self._rows, self._rows)
        block = block._replace(x=self._mapping(block.x))
        if at < self._most_kept:
            self._kept[at] = block
        return block

    def __iter__(self) -> Iterator[Block]:
        return (self[at] for at in range(len(self)))

    @cached_property
    def spread(self) -> tuple[float, float]:
        """The mean and SD of an interval target, which is learned as a z-score."""
        whole = self.examples.weight
        mean = sum(float(weight @ y) for _, y, weight in self) / whole
        return mean, math.sqrt(sum(float(weight @ (y - mean) ** 2) for _, y, weight in self) / whole) or 1.0

    def shuffled(self, draw: np.random.Generator, rows: int) -> Iterator[Block]:
        """All the examples, up to `rows` at a time: few enough to stay in the processor's cache."""
        for at in draw.permutation(len(self)):
            block = self[int(at)]
            order = draw.permutation(len(block.y))
            for start in range(0, len(order), rows):
                yield Block(*(part.take(order[start : start + rows], axis=0) for part in block))


def generator(frame: Frame) -> np.random.Generator:
    """For draws that are not of rows, from a seed of any sign and size."""
    return np.random.default_rng(frame.seed % 2**64)
