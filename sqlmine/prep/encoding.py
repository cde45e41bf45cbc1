"""Imputation and level pooling, for models that need every input as numbers."""

from collections.abc import Sequence
from typing import Literal

from sqlmine.core.frame import Frame
from sqlmine.core.plan import Plan
from sqlmine.core.summary import Tally, medians, spreads, tallies, totals
from sqlmine.core.variables import sort_levels
from sqlmine.errors import DataError, listing
from sqlmine.options import Frozen
from sqlmine.sqlgen import Expr, Value, all_of, case, lookup, one_of, sql

Impute = Literal["median", "mean", "none"]

MISSING, OTHER = "(missing)", "(other)"


def is_missing(value: Expr) -> Expr:
    return sql("$value IS NULL", value=value)


class NumberEncoding(Frozen):
    """An interval input. A gap takes `fill`: the training mean, unless training had gaps to impute."""

    name: str
    fill: float
    had_gaps: bool
    has_indicator: bool

    def value(self, column: Expr) -> Expr:
        return sql("coalesce($column, $fill)", column=column, fill=self.fill)

    def flag(self, plan: Plan, column: Expr) -> None:
        if not self.had_gaps:
            plan.flag(is_missing(column), f"{self.name}: missing")


class ClassEncoding(Frozen):
    """A class input. Its categories are its own levels, then the pooled ones, then missing."""

    name: str
    levels: tuple[str, ...]
    pooled: tuple[str, ...] | None  # None if too many to list: then any other level is one of them
    missing_category: int | None  # None if training had no gaps
    shares: tuple[float, ...]

    @property
    def had_gaps(self) -> bool:
        return self.missing_category is not None

    @property
    def has_pool(self) -> bool:
        return self.pooled != ()

    @property
    def labels(self) -> list[str]:
        return [*self.levels, *[OTHER] * self.has_pool, MISSING][: len(self.shares)]

    def choose(self, column: Expr, results: Sequence[Value], pooled: Value, unseen: Value) -> Expr:
        """The result of the row's category. `pooled` tells whether a level belongs to the pool."""
        others = [(pooled, results[len(self.levels)])] if self.has_pool else []
        if self.missing_category is not None:
            others.insert(0, (is_missing(column), results[self.missing_category]))
        return lookup(column, zip(self.levels, results, strict=False), case(others, unseen))

    def training_code(self, column: Expr) -> Expr:
        """The position of a training row's category."""
        return sql("$place - 1", place=self.training_place(column))

    def training_place(self, column: Expr) -> Expr:
        """As `training_code`, but from 1. With no more to it than the search, DuckDB searches once for each level."""
        place = sql("list_position([$levels], $column)", levels=self.levels, column=column)
        pool, missing = len(self.levels) + 1, self.missing_category
        others = pool if missing is None else case([(is_missing(column), missing + 1)], pool)
        return sql("coalesce($place, $others)", place=place, others=others) if self.has_pool or self.had_gaps else place

    def is_pooled(self, column: Expr) -> Expr:
        if self.pooled is None:
            return sql("$column IS NOT NULL", column=column)
        return one_of(column, self.pooled)

    def flag(self, plan: Plan, column: Expr) -> Expr:
        """Returns `is_pooled` as a value of its own, so that its long list is written and tested once."""
        pooled = self.is_pooled(column)
        pooled = plan.define("pooling", f"{self.name} pooled", pooled) if self.has_pool else pooled
        if self.missing_category is None:
            plan.flag(is_missing(column), f"{self.name}: missing")
        unseen = "$column IS NOT NULL AND NOT $listed AND NOT $pooled"
        listed = one_of(column, self.levels)
        plan.flag(sql(unseen, column=column, listed=listed, pooled=pooled), f"{self.name}: unseen level")
        return pooled


Encoding = NumberEncoding | ClassEncoding


def complete_rows(frame: Frame) -> Frame:
    """The rows that have every input."""
    complete = frame.where(all_of(sql("$x IS NOT NULL", x=frame.columns[v.name]) for v in frame.inputs))
    if (which := untrained(complete)) is not None:
        raise DataError(f"No training row{which} has every input. Drop --impute none, or --exclude gappy inputs.")
    return complete


def untrained(frame: Frame) -> str | None:
    """If a class has no training row, or there is none at all, the words that follow "no training row"."""
    counts = totals(frame)
    lost = [level for level, rows in zip(frame.target.levels, counts.class_rows, strict=True) if not rows]
    return "" if not counts.rows else f" with {frame.target.name!r} = {listing(lost)}" if lost else None


def learn_encodings(frame: Frame, impute: Impute, max_levels: int) -> list[Encoding]:
    """One for each input that training rows have any value of."""
    counts = totals(frame)
    numbers = spreads(frame, [v.name for v in frame.inputs if v.is_interval])
    gappy = [name for name, spread in numbers.items() if 0 < spread.present < counts.rows]
    middles = medians(frame, gappy) if impute == "median" else {}
    encodings: dict[str, Encoding] = {
        name: NumberEncoding(
            name=name,
            fill=middles.get(name, spread.mean),
            had_gaps=name in gappy,
            has_indicator=name in middles,
        )
        for name, spread in numbers.items()
        if spread.present
    }
    encodings |= class_encodings(frame, impute, max_levels)
    return [encodings[v.name] for v in frame.inputs if v.name in encodings]


def class_encodings(frame: Frame, impute: Impute, max_levels: int) -> dict[str, ClassEncoding]:
    found, total = tallies(frame, [v.name for v in frame.inputs if not v.is_interval]).items(), totals(frame).weight
    return {name: _class_encoding(name, tally, total, impute, max_levels) for name, tally in found if tally.distinct}


def _class_encoding(name: str, tally: Tally, total: float, impute: Impute, max_levels: int) -> ClassEncoding:
    by_frequency = list(tally.weights)
    levels, rare = sort_levels(by_frequency[:max_levels]), sorted(by_frequency[max_levels:])
    weights = [tally.weights[level] for level in levels]
    if tally.distinct > len(levels):
        weights.append(total - tally.missing - sum(weights))
    missing_category = None
    if tally.missing and impute == "mean":
        missing_category = levels.index(by_frequency[0])
        weights[missing_category] += tally.missing
    elif tally.missing:
        missing_category = len(weights)
        weights.append(tally.missing)
    return ClassEncoding(
        name=name,
        levels=tuple(levels),
        pooled=tuple(rare) if tally.distinct == len(by_frequency) else None,
        missing_category=missing_category,
        shares=tuple(weight / total for weight in weights),
    )
