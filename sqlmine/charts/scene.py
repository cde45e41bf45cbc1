"""What the panels of one chart share: its rows, scales, colours and words."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sqlmine.charts.axes import amount_axis
from sqlmine.charts.look import GREY, INK, PALETTE
from sqlmine.charts.options import PlotOptions
from sqlmine.charts.style import SEQUENTIAL
from sqlmine.errors import DataError
from sqlmine.explore.aggregates import Measure, measure
from sqlmine.explore.groups import ONE_GROUP, Groups, groups_of
from sqlmine.explore.rows import Field, Rows
from sqlmine.explore.spans import Bins, Span, span_of
from sqlmine.numerics import Array
from sqlmine.prep.encoding import MISSING
from sqlmine.sqlgen import Expr, sql

Painter = Callable[[Axes, Rows], None]  # draws one panel, from its rows

_MOST_PANELS, _RANGES = 12, 4


class Scene:
    """A kind of chart fills this in, and returns its Painter."""

    def __init__(self, rows: Rows, options: PlotOptions) -> None:
        self.rows, self.options = rows, options
        self.sample: Rows | None = None  # drawn in place of the rows
        self.title = ""
        self.notes: list[str] = []
        self.legend: Groups = ONE_GROUP
        self.colour_bar = ""  # its label
        self.projection: str | None = None
        self.lines_down = 0  # labels that each panel must be high enough for

    def field(self, option: str) -> Field:
        return self.rows.field(getattr(self.options, option))

    def amounts(self, *options: str) -> list[Field]:
        """The columns that those of these options name which are given. Rows that lack one are left out."""
        fields = [self.field(option) for option in options if getattr(self.options, option) is not None]
        self.require({field.name: field.amount for field in fields})
        return fields

    def require(self, values: Mapping[str, Expr]) -> None:
        before, names = self.rows.count, " or ".join(values)
        self.rows = self.rows.complete(list(values.values()))
        if not self.rows.count:
            raise DataError(f"Every row lacks {names}, so there is nothing to plot.")
        if self.rows.count < before:
            self.notes.append(f"Left out: {before - self.rows.count:,} without {names}.")

    def span(self, option: str, *, trim: bool = True) -> Span:
        span = self._span(option, trim)
        self._note_beyond(span, span.holds)
        return span

    def bins(self, option: str, about: int, *, trim: bool = True) -> Bins:
        """As many as --bins says, or else about so many."""
        span = self._span(option, trim)
        bins = span.round_bins(about) if self.options.bins is None else span.bins(self.options.bins)
        self._note_beyond(span, bins.holds)
        return bins

    def _span(self, option: str, trim: bool) -> Span:
        return span_of(self.rows, self.field(option), getattr(self.options, f"{option}_range", ()), trim=trim)

    def _note_beyond(self, span: Span, is_inside: Expr) -> None:
        if span.is_cut and (beyond := self.rows.count - self.rows.where(is_inside).count):
            self.notes.append(f"Beyond the {span.field.name} axis: {beyond:,}.")

    def levels(self, option: str, most: int) -> Groups:
        order = self.options.order if option == "x" else ()
        asked = self.options.max_levels
        return groups_of(self.rows, self.field(option), asked or most, order, asked or 10)

    def coloured(self) -> Groups:
        """The groups of --by, which the legend then lists."""
        if self.options.by is not None:
            self.legend = groups_of(self.rows, self.field("by"), len(PALETTE), ranges=_RANGES)
        return self.legend

    def measure(self, option: str, default: str | None = None) -> Measure:
        """The aggregate of that column, or without it the number of rows."""
        field = None if getattr(self.options, option) is None else self.field(option)
        found = measure(self.rows.engine, self.options.aggregate or (default if field else None), field)
        value = sql("TRY_CAST($value AS DOUBLE)", value=found.value)
        if field and not (found.is_count or field.column.is_numeric or field.column.family == "boolean"):
            raise DataError(f"The {found.function} of {field.name!r} is no number. Use --aggregate count or distinct.")
        return Measure(found.function, found.of, value)

    @cached_property
    def panels(self) -> Groups:
        if self.options.trellis is None:
            return ONE_GROUP
        return groups_of(self.rows, self.field("trellis"), _MOST_PANELS, ranges=_RANGES)

    @property
    def panels_across(self) -> int:
        count = len(self.panels.labels)
        return count if count <= 3 else min(math.ceil(math.sqrt(count)), 4)

    @property
    def panel_width(self) -> float:
        return (self.options.width - 1.5 * bool(self.options.by)) / self.panels_across


def colours(groups: Groups) -> list[Any]:
    """Ranges darken as they rise; rare and missing levels are grey."""
    if groups.is_ordered and groups.regular > 3:
        regular: list[Any] = list(SEQUENTIAL(np.linspace(0.25, 1, groups.regular)))
    else:
        regular = [PALETTE[at % len(PALETTE)] for at in range(groups.regular)]
    has_others = len(groups.labels) - groups.regular > 1
    return regular + [INK if has_others and label == MISSING else GREY for label in groups.labels[groups.regular :]]


def title_of(found: Measure) -> str:
    words = {"sum": "Total", "sd": "SD of", "count": "Count of", "variance": "Variance of"}
    return "Rows" if found.of is None else f"{words.get(found.function, found.function.capitalize())} {found.of}"


def grid_of(cells: Sequence[Sequence[Any]], shape: Sequence[int], empty: float = math.nan) -> Array:
    """Rows of positions and a value, as an array."""
    grid = np.full(shape, empty, dtype=float)
    for *position, value in cells:
        grid[tuple(position)] = value if value is not None and math.isfinite(value) else empty
    return grid


def span_axis(ax: Axes, side: str, span: Span) -> None:
    margin = (span.high - span.low) * 0.03 or max(abs(span.low) * 1e-6, 1.0)
    ax.set(**{f"{side}lim": (span.low - margin, span.high + margin)})
    amount_axis(getattr(ax, f"{side}axis"), span.field.name, is_time=span.field.is_time, is_whole=span.is_whole)
