"""Aggregate tables and cross-tables, each as one SELECT that a view can hold."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field as Option
from pydantic import model_validator
from sqlglot import exp

from sqlmine.core.plan import select_from
from sqlmine.core.variables import LARGEST, raw, without_nan
from sqlmine.engine import Engine
from sqlmine.errors import DataError, OptionError, SqlmineWarning, listing
from sqlmine.explore import aggregates
from sqlmine.explore.aggregates import Measure, measure
from sqlmine.explore.cautions import infinite_values, unusable_frequencies
from sqlmine.explore.rows import Field, Rows
from sqlmine.numerics.tails import chi_square_log_tail
from sqlmine.options import Names, Options, split_list
from sqlmine.prep.encoding import MISSING
from sqlmine.prep.layout import weight_of
from sqlmine.sqlgen import Expr, all_of, case, literal, named, sql, statement, union_all

MARGIN = "(all)"
MOST_COLUMNS = 500


class CrosstabOptions(Options):
    rows: Names = Option((), description="The columns whose levels make the rows.")
    columns: Names = Option((), description="The columns whose levels go across.")
    values: Names = Option((), description="The columns to aggregate. By default rows are counted.")
    aggregate: Names = Option((), description=f"By default mean. Any of {aggregates.HELP}")
    frequency: str | None = Option(None, description="The column that says how many cases a row stands for.")
    percent: Literal["row", "column", "total"] | None = Option(
        None, description="Give counts and sums as percentages of this."
    )
    margins: bool = Option(False, description=f"Add a row and a column {MARGIN}.")
    long: bool = Option(False, description="Give one row for each cell.")
    chi_square: bool = Option(False, description="Test whether rows and columns are independent.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (self.rows or self.columns or self.values):
            raise ValueError("Give --rows, --columns or --values")
        if self.chi_square and not (self.rows and self.columns):
            raise ValueError("--chi-square needs both --rows and --columns")
        return self

    @property
    def needed(self) -> list[str]:
        return [*self.rows, *self.columns, *self.values, *filter(None, [self.frequency])]


class ChiSquare(NamedTuple):
    """Pearson's test, without a continuity correction."""

    statistic: float
    df: int
    p_value: float
    cramers_v: float
    least_expected: float


@dataclass(frozen=True)
class Tabulation:
    query: Expr
    headings: int  # how many of its columns label the rows
    measures: list[str | None]  # what each of the others holds; None for a margin
    test: ChiSquare | None


def tabulate(engine: Engine, relation: Expr, options: CrosstabOptions) -> Tabulation:
    crosstab = _Crosstab(engine, relation, options)
    for caution in crosstab.cautions:
        warnings.warn(caution.message, SqlmineWarning, stacklevel=1)
    return crosstab.tabulate()


@dataclass(frozen=True)
class _Side:
    """The variables down the table or across it. Internal columns are named by position."""

    name: str
    fields: list[Field]

    @property
    def aliases(self) -> list[str]:
        return [f"{self.name}_{at}" for at in range(len(self.fields))]

    @property
    def is_margin(self) -> Expr:
        return raw(f"{self.name}_margin")

    @property
    def keys(self) -> list[Expr]:
        """What tells its lines apart, in their order."""
        return [self.is_margin, *map(raw, self.aliases)]

    def values(self) -> list[Expr]:
        return [without_nan(raw(f.name)) if f.column.type in ("FLOAT", "DOUBLE") else raw(f.name) for f in self.fields]

    def levels(self) -> list[Expr]:
        return [field.level(raw(alias)) for field, alias in zip(self.fields, self.aliases, strict=True)]

    def headings(self, margins: bool) -> list[tuple[str, Expr]]:
        """Values keep their type, unless they share a column with the margin's label."""
        as_text = [case([(self.is_margin, MARGIN)], level) for level in self.levels()]
        return list(zip((f.name for f in self.fields), as_text if margins else self.keys[1:], strict=True))


class _Crosstab:
    def __init__(self, engine: Engine, relation: Expr, options: CrosstabOptions) -> None:
        rows = Rows.of(engine, relation)
        self._engine, self._options = engine, options
        self._down = _Side("row", rows.fields_named(options.rows))
        self._across = _Side("column", rows.fields_named(options.columns))
        if twice := [field.name for field in self._down.fields if field in self._across.fields]:
            raise OptionError(f"{listing(twice)} cannot be in both --rows and --columns.")
        self._weight = None if options.frequency is None else _frequency(rows, rows.field(options.frequency))
        self._rows = rows if self._weight is None else rows.where(sql("$w > 0", w=self._weight))
        values: Sequence[Field | None] = rows.fields_named(options.values)
        self._measures = [
            measure(engine, function, field, self._weight)
            for field in values or [None]
            for function in dict.fromkeys(split_list(options.aggregate, ())) or [None]
        ]
        if options.percent and not all(one.adds_up for one in self._measures):
            raise OptionError("--percent needs figures that add up. Use --aggregate count or sum.")
        self.cautions = infinite_values(self._rows, [f for f in values if f and f.column.family == "real"])
        if options.frequency is not None:
            self.cautions += unusable_frequencies(rows, rows.field(options.frequency).name)

    def tabulate(self) -> Tabulation:
        test = self._chi_square() if self._options.chi_square else None
        if self._options.long or not self._across.fields:
            headings = len(self._down.fields) + len(self._across.fields)
            return Tabulation(self._long(), headings, [one.name for one in self._measures], test)
        lines = self._lines_across()
        measures = [None if is_margin else one.name for one in self._measures for is_margin, *_ in lines]
        return Tabulation(self._wide(lines), len(self._down.fields), measures, test)

    def _chi_square(self) -> ChiSquare:
        """On the numbers of cases, whatever the cells show. Missing is a level."""
        keys = {f"{side.name}_key": sql("row($all)", all=side.values()) for side in (self._down, self._across)}
        cases = sql("CAST($n AS DOUBLE) AS cases", n=measure(self._engine, None, None, self._weight).value)
        query = statement("explore/chi_square", cells=self._rows.grouped(named(keys), [cases]))
        statistic, height, width, n, least = self._engine.row(query)
        if n is None or min(height, width) < 2:
            raise DataError("The chi-square test needs a table of at least two rows and two columns.")
        df = (height - 1) * (width - 1)
        p_value = math.exp(chi_square_log_tail(statistic, df))
        return ChiSquare(statistic, df, p_value, math.sqrt(statistic / n / (min(height, width) - 1)), least)

    def _cells(self) -> Expr:
        """One row a cell, margins included, with the columns of both sides and value_0, value_1..."""
        down, across = ([False, True][: 1 + (self._options.margins and bool(s.fields))] for s in self._sides)
        cells = union_all([self._block((row, col)) for row in down for col in across])
        if self._options.percent is None:
            return cells
        line = {"row": self._down.aliases, "column": self._across.aliases, "total": []}[self._options.percent]
        template = "100e0 * $x / nullif(sum($x) OVER (PARTITION BY $within), 0)"
        within = [*(side.is_margin for side in self._sides), *map(raw, line)]
        shares = {alias: sql(template, x=raw(alias), within=within) for alias in self._figures}
        return select_from(cells, [*self._down.keys, *self._across.keys, *named(shares)])

    def _block(self, margins: tuple[bool, bool]) -> Expr:
        """A margin is aggregated from the rows, not from the cells, so any aggregate is right in it."""
        keys: dict[str, Expr] = {}
        for side, is_margin in zip(self._sides, margins, strict=True):
            keys[f"{side.name}_margin"] = literal(is_margin)
            keys |= {a: literal(None) if is_margin else v for a, v in zip(side.aliases, side.values(), strict=True)}
        return self._rows.grouped(named(keys), named({alias: m.value for alias, m in self._figures.items()}))

    def _long(self) -> Expr:
        headings = [pair for side in self._sides for pair in side.headings(self._options.margins)]
        figures = [(self._title(one), raw(alias)) for alias, one in self._figures.items()]
        query = select_from(self._cells(), _select_list([*headings, *figures]))
        return _ordered(query, [*self._down.keys, *self._across.keys])

    def _wide(self, lines: list[tuple[Any, ...]]) -> Expr:
        figures = []
        for alias, one in self._figures.items():
            for is_margin, *levels in lines:
                found = zip(self._across.levels(), levels, strict=True)
                tests = [sql("$a IS NOT DISTINCT FROM $b", a=a, b=b) for a, b in found]
                is_here = all_of([sql("$a = $b", a=self._across.is_margin, b=is_margin), *tests])
                figure = sql("max(CASE WHEN $is_here THEN $x END)", is_here=is_here, x=raw(alias))
                parts = [MARGIN] if is_margin else [MISSING if x is None else x or "''" for x in levels]
                title = " / ".join([self._title(one)] * (len(self._figures) > 1) + parts)
                figures.append((title, sql("coalesce($x, 0)", x=figure) if one.is_count else figure))
        query = select_from(self._cells(), _select_list([*self._down.headings(self._options.margins), *figures]))
        query.set("group", exp.Group(expressions=self._down.keys))
        return _ordered(query, self._down.keys)

    def _lines_across(self) -> list[tuple[Any, ...]]:
        """For each column of the table, whether it is the margin, and its levels."""
        side = self._across
        distinct = self._rows.grouped(named(dict(zip(side.aliases, side.values(), strict=True))), [])
        query = _ordered(select_from(distinct, [literal(False), *side.levels()]), side.keys[1:])
        lines = self._engine.rows(sql("FROM $query AS lines LIMIT $most", query=query, most=MOST_COLUMNS + 1))
        if len(lines) * len(self._measures) > MOST_COLUMNS:
            raise DataError(f"The table would have over {MOST_COLUMNS} columns. Use --long, or fewer levels.")
        if not lines:
            raise DataError("There are no rows to tabulate.")
        return lines + [(True, *[None] * len(side.fields))] * self._options.margins

    @property
    def _sides(self) -> tuple[_Side, _Side]:
        return self._down, self._across

    @property
    def _figures(self) -> dict[str, Measure]:
        return {f"value_{at}": one for at, one in enumerate(self._measures)}

    def _title(self, one: Measure) -> str:
        return one.name if self._options.percent is None else f"{one.name}_percent"


def _frequency(rows: Rows, field: Field) -> Expr:
    weight = weight_of(field.name)
    if not field.column.is_numeric or (rows.engine.value(rows.select([sql("max($w)", w=weight)])) or 0) >= LARGEST:
        raise DataError(f"The frequency {field.name!r} must be a finite number.")
    return raw(field.name) if field.column.family == "integer" else weight


def _ordered(query: Expr, keys: Sequence[Expr]) -> Expr:
    query.set("order", exp.Order(expressions=[exp.Ordered(this=key, nulls_first=False) for key in keys]))
    return query


def _select_list(values: Sequence[tuple[str, Expr]]) -> list[Expr]:
    """Names that are equal but for case get a numbered suffix: the database cannot tell them apart."""
    taken: dict[str, tuple[str, Expr]] = {}
    for name, value in values:
        candidates = (name if number == 1 else f"{name}_{number}" for number in count(1))
        free = next(candidate for candidate in candidates if candidate.lower() not in taken)
        taken[free.lower()] = free, value
    return named(dict(taken.values()))
