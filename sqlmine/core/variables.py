"""How a raw column becomes a value that models can use: a finite double, or a level as text."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Literal

from sqlmine.errors import DataError, suggestion
from sqlmine.options import Frozen, find_name, level_text
from sqlmine.sqlgen import Expr, column, lookup, sql
from sqlmine.sqlgen.nodes import LEVEL

Measurement = Literal["binary", "ordinal", "nominal", "interval"]

ROW = "_sqlmine_row"
SCORE = "(score)"  # what monitoring calls the score, beside the inputs
LARGEST = 1e50  # so that a product of five inputs still cannot overflow
_LARGEST_EXACT = 1e15
_SQL_TYPES = {"number": "DOUBLE", "boolean": "BOOLEAN", "text": "VARCHAR", "time": "TIMESTAMP"}
_TRUTH_SPELLINGS = {"true": ("yes",), "false": ("no",), "1": ("true",), "0": ("false",)}


def raw(name: str) -> Expr:
    """A column of the source. Qualified, so that no alias of ours can stand in for a missing one."""
    return column(name, of=ROW)


def check_names(columns: Iterable[str]) -> None:
    if own := [name for name in columns if name.lower() in (ROW, SCORE)]:
        raise DataError(f"sqlmine uses the name {own[0]!r} itself. Rename that column with a SELECT.")


def as_double(value: Expr) -> Expr:
    return sql("TRY_CAST($value AS DOUBLE)", value=value)


def without_nan(number: Expr) -> Expr:
    return sql("nullif($number, $nan)", number=number, nan=float("nan"))


class Variable(Frozen):
    name: str
    level: Measurement
    storage: Literal["number", "boolean", "text", "time"]  # a time is never an input, but steps may read it
    # A class target's levels, the event or highest first; an ordinal input's, lowest first.
    levels: tuple[str, ...] = ()
    # A text column's words for true and false, which other programs' CSV readers turn into booleans.
    truth_words: tuple[str, str] | None = None

    @property
    def is_interval(self) -> bool:
        return self.level == "interval"

    @property
    def sql_type(self) -> str:
        """Of a raw column that holds it."""
        return _SQL_TYPES[self.storage]

    def read(self, value: Expr) -> Expr:
        """The usable value, else NULL. The column may have another type than it had in the fit."""
        number, text = as_double(value), sql("CAST($value AS VARCHAR)", value=value)
        text.meta[LEVEL] = True
        if self.is_interval:
            return sql("CASE WHEN abs($number) < $largest THEN $number END", number=number, largest=LARGEST)
        if self.storage == "number":  # 1, 1.0 and 1.00 are one level
            return sql(
                """CASE WHEN isnan($number) THEN NULL WHEN $number IS NULL OR abs($number) >= $exact THEN $text
                   WHEN $number = floor($number) THEN CAST(CAST($number AS BIGINT) AS VARCHAR)
                   ELSE CAST($number AS VARCHAR) END""",
                number=number,
                exact=_LARGEST_EXACT,
                text=text,
            )
        if self.storage == "time":
            return sql("CAST($value AS TIMESTAMP)", value=value)
        if self.storage == "boolean":
            return sql("coalesce(CAST(TRY_CAST($value AS BOOLEAN) AS VARCHAR), $text)", value=value, text=text)
        if self.truth_words:
            return lookup(text, zip(("true", "false"), self.truth_words, strict=True), text)
        return text

    def is_unusable(self, value: Expr) -> Expr:
        """Whether an interval input is present, yet infinite, vast or not a number at all."""
        return sql(
            "coalesce(abs($number) >= $largest AND NOT isnan($number), $value IS NOT NULL)",
            value=value,
            number=as_double(value),
            largest=LARGEST,
        )

    def code(self, value: Expr) -> Expr:
        """The position of the value among `levels`, else NULL."""
        if self.storage == "number" and all(abs(float(level)) < _LARGEST_EXACT for level in self.levels):
            return lookup(as_double(value), ((float(level), at) for at, level in enumerate(self.levels)))
        return lookup(self.read(value), ((level, at) for at, level in enumerate(self.levels)))

    def resolve_level(self, wanted: str, levels: Collection[str]) -> str:
        """The one of `levels` that a user means: 1.0 may mean 1, and True may mean yes."""
        spellings = [wanted, *_TRUTH_SPELLINGS.get(wanted.lower(), ())]
        with suppress(ValueError):
            spellings.append(str(level_text(float(wanted))))
        for spelling in spellings:
            if (found := find_name(spelling, levels)) is not None:
                return found
        raise DataError(f"{self.name!r} has no level {wanted!r}. {suggestion(wanted, levels)}")


# Stands in for the target of a model that has none. Its outcome is 0 in every row.
NO_TARGET = Variable(name="", level="interval", storage="number")


def sort_levels(levels: Iterable[str]) -> list[str]:
    """Ascending: by value if all are numbers, else by code point, which no collation can change."""
    ordered = sorted(levels)
    try:
        return sorted(ordered, key=float)
    except ValueError:
        return ordered
