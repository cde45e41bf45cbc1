"""Sums over a frame's training rows: by BLAS on bounded batches or, on a server, in SQL.

A summand is numpy code over a batch. For a server it is run once, on a `Traced` row, which records it.
So it must make its arrays `like=` those of the batch, and never branch on their values.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sqlmine.core.frame import Frame, sampled
from sqlmine.core.summary import totals
from sqlmine.numerics import Array, Indices
from sqlmine.sqlgen import Expr, lookup, named, sql

KEPT_BYTES = 192 << 20  # a design up to this size is read once, not once an iteration
_BATCH_CELLS = 1 << 22
_CACHED_ROWS = 2048  # that are weighted at a time, so that they stay in the processor's cache
_MOST_WORKERS = 8

Sums = tuple[Any, ...]
Builder = Callable[[Sequence[NDArray[Any]], int], Array]


class Columns(Protocol):
    """The columns of a matrix that is built from a frame's rows."""

    @property
    def terms(self) -> Sized: ...

    def reader(self, frame: Frame, columns: Indices) -> tuple[list[Expr], Builder]:
        """What to select for these columns, and how to turn a batch of it into their matrix, a row a column."""


class Batch(NamedTuple):
    x: Array  # a row for each design column
    y: NDArray[Any]
    weight: Array | None

    @property
    def case(self) -> Array | float:
        """The weight of one case of each row, which is the whole row's if that is less."""
        return 1.0 if self.weight is None else np.minimum(self.weight, 1)

    def weighted(self, values: Array) -> Array:
        return values if self.weight is None else values * self.weight


def cross_products(x: Array, weight: Array | None) -> Array:
    """X W X' for weights that are not negative, as the symmetric product that BLAS does in half the time."""
    if isinstance(weight, np.ndarray) and np.count_nonzero(weight) < 0.6 * len(weight):
        x, weight = x.take(rows := np.flatnonzero(weight), axis=1), weight[rows]
    if weight is None:
        return x @ x.T
    roots = np.sqrt(np.maximum(weight, 0))
    parts = (slice(at, at + _CACHED_ROWS) for at in range(0, max(len(roots), 1), _CACHED_ROWS))
    return reduce(np.add, (rooted @ rooted.T for rooted in (x[:, part] * roots[part] for part in parts)))


def chances(class_rows: Sequence[int], share: float) -> Array:
    """Of each class's rows, to be in a sample of up to this share. Those of a rare class tell more."""
    roots = np.sqrt(np.maximum(class_rows, 1))
    return np.asarray(np.minimum(share * sum(class_rows) / roots.sum() / roots, 1))


class Passes:
    def __init__(self, frame: Frame, design: Columns, share: float = 1.0) -> None:
        """With a `share` below 1, over a sample, which must be small enough to keep: see `chances`."""
        self._frame, self._design, self._share = frame, design, share
        self.rows = round(totals(frame).rows * share)
        self.is_small = share < 1 or self.rows * len(design.terms) * 8 <= KEPT_BYTES
        self.are_in_sql = share == 1 and not frame.engine.is_embedded
        self._all = np.arange(len(design.terms))

    def sum(self, columns: Indices, summand: Callable[[Batch], Sums]) -> Sums:
        """Add up `summand` over the batches, part by part."""
        if self.are_in_sql:
            return self._in_sql(columns, summand)
        if self.is_small:
            rows = slice(None) if len(columns) == len(self._all) else columns
            makers: Iterable[Callable[[], Batch]] = [partial(_narrowed, batch, rows) for batch in self._kept]
        else:
            makers = self._read(columns)
        sums: Sums = ()
        for parts in self._in_parallel(partial(_quietly, summand, make) for make in makers):
            sums = tuple(a + b for a, b in zip(sums, parts, strict=True)) if sums else parts
        return sums

    @cached_property
    def _kept(self) -> list[Batch]:
        return list(self._in_parallel(self._read(self._all)))

    def _in_sql(self, columns: Indices, summand: Callable[[Batch], Sums]) -> Sums:
        from sqlmine.models.passes.cells import read
        from sqlmine.models.passes.summing import sums_of
        from sqlmine.models.passes.traced import Traced, cells_of

        values, make = self._reader(columns)
        row: list[Any] = [Traced([cell]) for cell in read(values)]
        parts = list(map(cells_of, _quietly(summand, partial(make, row))))
        sums = iter(sums_of(self._frame, [cell for part in parts for cell in part.flat]))
        return tuple(np.fromiter(sums, float, part.size).reshape(part.shape)[()] for part in parts)

    def _read(self, columns: Indices) -> Iterator[Callable[[], Batch]]:
        frame, (values, make) = self._frame, self._reader(columns)
        where = sampled(self._chance) if self._share < 1 else None
        query = frame.select(named({f"v{at}": value for at, value in enumerate(values)}), where=where)
        return (partial(make, batch) for batch in frame.engine.batches(query, self._batch_rows(columns)))

    def _reader(self, columns: Indices) -> tuple[list[Expr], Callable[[list[NDArray[Any]]], Batch]]:
        frame = self._frame
        selected, build = self._design.reader(frame, columns)

        def make(batch: list[NDArray[Any]]) -> Batch:
            y, *weight = batch[len(selected) :]
            return Batch(build(batch[: len(selected)], len(y)), y, weight[0] if weight else None)

        if self._share < 1:
            weight = sql("$weight * $share / $chance", weight=frame.weight, share=self._share, chance=self._chance)
            return [*selected, frame.outcome, weight], make
        return [*selected, frame.outcome, *[frame.weight] * frame.is_weighted], make

    @cached_property
    def _chance(self) -> Expr:
        return lookup(self._frame.outcome, enumerate(chances(totals(self._frame).class_rows, self._share).tolist()))

    def _batch_rows(self, columns: Indices) -> int:
        return int(np.clip(_BATCH_CELLS // len(columns), 2048, 32768))

    def _in_parallel(self, tasks: Iterable[Callable[[], Any]]) -> Iterator[Any]:
        """Results in order, with only a few tasks, and so a few batches, in flight."""
        workers = min(self._frame.engine.threads, _MOST_WORKERS)
        if workers == 1 or self.rows <= self._batch_rows(self._all):
            yield from (task() for task in tasks)
            return
        with ThreadPoolExecutor(workers) as pool:
            running: deque[Future[Any]] = deque()
            for task in tasks:
                running.append(pool.submit(task))
                if len(running) > workers:
                    yield running.popleft().result()
            yield from (future.result() for future in running)


def _narrowed(batch: Batch, rows: Indices | slice) -> Batch:
    return batch._replace(x=batch.x[rows])


def _quietly(summand: Callable[[Batch], Sums], make: Callable[[], Batch]) -> Sums:
    with np.errstate(all="ignore"):  # a wild trial step gives NaN, which the solver rejects
        return summand(make())
