"""Align two time series whose periods differ, by contraction or by expansion."""

from dataclasses import dataclass
from typing import Literal, Self

from pydantic import Field, model_validator

from sqlmine.engine import Column, Engine
from sqlmine.errors import DataError, OptionError, listing
from sqlmine.options import Names, Options, resolve_name, resolve_names
from sqlmine.sqlgen import Expr, all_of, column, named, sql, statement


@dataclass(frozen=True)
class _Series:
    """One side. Its expressions are qualified by `alias`."""

    alias: str
    columns: dict[str, Column]
    time: str
    within: list[str]
    period: str

    def __getitem__(self, name: str) -> Expr:
        return column(name, of=self.alias)

    @property
    def keys(self) -> list[Expr]:
        """What a row is matched by: its period, then its series."""
        period = sql("date_trunc($period, $time)", period=self.period, time=self[self.time])
        return [period, *(self[name] for name in self.within)]

    @property
    def values(self) -> list[str]:
        return [name for name in self.columns if name not in (self.time, *self.within)]


class Alignment(Options):
    """Join a fine time series, such as daily sales, with a coarse one, such as monthly budgets."""

    align: Literal["contract", "expand"] = Field(
        description="contract gives a row for each coarse row; expand gives one for each fine row."
    )
    fine: str = Field(description="The series with the shorter period: a table, file, SELECT or earlier query.")
    coarse: str = Field(description="The series with one row a period.")
    period: Literal["year", "quarter", "month", "week", "day", "hour", "minute"] = Field(
        description="The period of the coarse series. A week starts on Monday."
    )
    time: str = Field(description="The date or timestamp column.")
    coarse_time: str | None = Field(None, description="That of the coarse series, if it has another name.")
    within: Names = Field((), description="The columns, in both, whose values mark separate series.")
    totals: Names = Field((), description="Amounts, which contraction adds up and expansion divides evenly.")
    last: Names = Field((), description="Numbers that contract to their last value rather than to their mean.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.last and self.align == "expand":
            raise OptionError("last has a meaning only with align: contract.", "last")
        return self

    @property
    def sides(self) -> tuple[str, str]:
        return self.fine, self.coarse

    def query(self, engine: Engine, fine_rows: Expr, coarse_rows: Expr) -> Expr:
        """The rows of one side, all kept, followed by the other side's values."""
        fine = self._series(engine, fine_rows, "fine", self.time)
        coarse = self._series(engine, coarse_rows, "coarse", self.coarse_time or self.time)
        self._check_one_row_a_period(engine, coarse_rows, coarse)
        kept, joined = (coarse, fine) if self.align == "contract" else (fine, coarse)
        if both := [name for name in joined.values if name.casefold() in map(str.casefold, kept.columns)]:
            raise DataError(f"Both series have {listing(both)}. Rename one with a SELECT, or add it to `within`.")
        totals = resolve_names(self.totals, joined.values, f"column of values in the {joined.alias} series")
        if others := [name for name in totals if not joined.columns[name].is_numeric]:
            raise DataError(f"Only numbers can be totals, so not {listing(others)}.")
        if self.align == "contract":
            return self._contracted(fine_rows, fine, coarse_rows, coarse, totals)
        shared = "$total / count(*) OVER (PARTITION BY $keys)"
        values = {n: sql(shared, total=coarse[n], keys=fine.keys) if n in totals else coarse[n] for n in coarse.values}
        return sql(
            "SELECT fine.*, $values FROM $fine AS fine LEFT JOIN $coarse AS coarse ON $same",
            values=named(values),
            fine=fine_rows,
            coarse=coarse_rows,
            same=_same(fine.keys, coarse.keys),
        )

    def _contracted(
        self, fine_rows: Expr, fine: _Series, coarse_rows: Expr, coarse: _Series, totals: list[str]
    ) -> Expr:
        last = resolve_names(self.last, fine.values, "column of values in the fine series")
        if twice := [name for name in last if name in totals]:
            raise DataError(f"{listing(twice)} cannot be both among the totals and among the last.")

        def aggregate(name: str) -> Expr:
            if name in last or not fine.columns[name].is_numeric:  # of rows at one time, the greatest
                return sql("arg_max($x, row($time, $x))", x=fine[name], time=fine[fine.time])
            return sql("sum($x)" if name in totals else "avg($x)", x=fine[name])

        keys = {f"key{at}": key for at, key in enumerate(fine.keys)}
        values = {f"value{at}": name for at, name in enumerate(fine.values)}
        periods = named(keys | {alias: aggregate(name) for alias, name in values.items()})
        return statement(
            "align/contracted",
            values=named({name: column(alias, of="periods") for alias, name in values.items()}),
            coarse=coarse_rows,
            periods=periods,
            fine=fine_rows,
            keys=fine.keys,
            same=_same([column(alias, of="periods") for alias in keys], coarse.keys),
        )

    def _series(self, engine: Engine, rows: Expr, alias: str, time: str) -> _Series:
        columns, what = {found.name: found for found in engine.columns(rows)}, f"column of the {alias} series"
        times = columns[resolve_name(time, columns, what)]
        if not times.is_time:
            raise DataError(f"{times.name!r} in the {alias} series is of type {times.type}. CAST it to a date.")
        return _Series(alias, columns, times.name, resolve_names(self.within, columns, what), self.period)

    def _check_one_row_a_period(self, engine: Engine, rows: Expr, coarse: _Series) -> None:
        repeats = statement("align/repeated", time=coarse[coarse.time], rows=rows, keys=coarse.keys)
        for count, time in engine.rows(repeats):
            raise DataError(
                f"The coarse series has {count:,} rows in the {self.period} of {time}, and needs one. "
                "Give a shorter period, or name what separates them in `within`."
            )


def _same(left: list[Expr], right: list[Expr]) -> Expr:
    """A row with no time matches nothing, but the rows with no group are a series like any other."""
    (period, other), *groups = zip(left, right, strict=True)
    in_series = (sql("$a IS NOT DISTINCT FROM $b", a=a, b=b) for a, b in groups)
    return all_of([sql("$a = $b", a=period, b=other), *in_series])
