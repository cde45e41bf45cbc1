"""Bins for the numbers of a large table. They depend on the values and weights alone, never on a sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from sqlmine.core.each import for_each
from sqlmine.core.frame import Frame
from sqlmine.core.summary import extents
from sqlmine.numerics import Array, Indices
from sqlmine.sqlgen import Expr, named, sql, statement
from sqlmine.sqlgen.maths import binned

MOST_BINS = 254
_CELLS = 8 * MOST_BINS  # of the grid
_CROWDED = 1 / 40  # no bin or cell that mixes values may hold more of the weight, unless the bins are few


class Span(NamedTuple):
    """A bin's least and greatest value, and its weight."""

    low: float
    high: float
    weight: float


@dataclass(frozen=True)
class Bins:
    """A cut between the values of two bins routes every training row just as its bin does."""

    code: Expr  # a training row's bin, or NULL; with `by_cell`, its cell
    spans: dict[int, Span]
    by_cell: Sequence[int] = ()  # each cell's bin


def learn_bins(frame: Frame, names: Sequence[str], most: int) -> dict[str, Bins]:
    """Each input gets the quickest coding that is fine enough: even widths, a look-up by cell, or comparisons."""
    ranges = extents(frame, names)
    cells = {name: _cell(frame.columns[name], ranges[name].minimum, ranges[name].maximum) for name in names}
    values = [{"x": frame.columns[name], "cell": cell} for name, cell in cells.items()]
    grids = for_each(frame, values, "tree/grid", weight=sql("sum(weight)" if frame.is_weighted else "count(*)"))
    return {
        name: _on_grid(cells[name], _in_order(grid), most) or _by_quantile(frame, name, most)
        for name, grid in zip(names, grids, strict=True)
    }


def _cell(x: Expr, low: float, high: float) -> Expr:
    scale = (_CELLS - 1) / max(high - low, 1e-300)
    return sql("CAST(($x - $low) * $scale AS USMALLINT)", x=x, low=low, scale=scale)


def _in_order(grid: Sequence[tuple[float, ...]]) -> Array:
    cells = np.fromiter(chain.from_iterable(grid), float).reshape(len(grid), -1)
    return cells[cells[:, 0].argsort()]


def _on_grid(cell: Expr, cells: Array, most: int) -> Bins | None:
    """`cells` has a row for each occupied cell, in order: its number, least and greatest value, and weight."""
    numbers, weights = cells[:, 0].astype(int), cells[:, 3]
    bits, crowded = math.ceil(math.log2(_CELLS / most)), max(_CROWDED, 2 / most)
    if spans := _spans(cells, numbers >> bits, crowded):
        return Bins(sql("$cell >> $bits", cell=cell, bits=bits), spans)
    shares = (weights.cumsum() - weights / 2) / weights.sum()
    codes = np.minimum(most * shares, most - 1).astype(int) if len(cells) > most else np.arange(len(cells))
    if spans := _spans(cells, codes, crowded):
        return Bins(cell, spans, codes[np.searchsorted(numbers, np.arange(numbers[-1] + 1))].tolist())
    return None


def _spans(cells: Array, codes: Indices, crowded: float) -> dict[int, Span] | None:
    """None if these bins are too coarse."""
    used, starts = np.unique(codes, return_index=True)
    low, high = cells[starts, 1], np.maximum.reduceat(cells[:, 2], starts)
    weights = np.add.reduceat(cells[:, 3], starts)
    if np.any((low < high) & (weights > crowded * weights.sum())):
        return None
    return dict(zip(used.tolist(), map(Span, low.tolist(), high.tolist(), weights.tolist()), strict=True))


def _by_quantile(frame: Frame, name: str, most: int) -> Bins:
    rows = frame.select(named({"x": frame.columns[name], "weight": frame.weight}))
    spans = sorted(map(Span._make, frame.engine.rows(statement("tree/quantile_bins", rows=rows, bins=most))))
    code = binned(frame.columns[name], [span.low for span in spans[1:]], range(len(spans)))
    return Bins(code, dict(enumerate(spans)))
