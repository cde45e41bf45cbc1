"""Inputs as numbers, for learners that need them so: z-scores, then missing indicators, then 0/1 dummies.

A row travels as a *point*: its z-scores and indicators, then one code for each class input, which is far
less to move and compare than its dummies. An unseen level has no code, and its dummies take their means.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sqlmine.core.frame import Frame, Role
from sqlmine.core.plan import Plan
from sqlmine.core.spec import Spec
from sqlmine.core.summary import degrees, spreads, totals
from sqlmine.core.variables import LARGEST
from sqlmine.errors import DataError
from sqlmine.numerics import Array, Indices
from sqlmine.options import Frozen
from sqlmine.prep.encoding import MISSING, ClassEncoding, NumberEncoding, is_missing, learn_encodings
from sqlmine.sqlgen import Expr, Value, case, dot, lookup, product, sql, total

MOST_FEATURES = 1500  # a stage of the scoring SQL holds them all, and PostgreSQL's can hold 1,664 values
_DIGITS = 10  # of centres and scales: the later ones vary with the thread count
_LONG_SUM = 12
_UNSEEN = -1  # the code in a batch; in SQL it is NULL

Point = Sequence[Expr]
Columns = Sequence[NDArray[Any]]


class Feature(NamedTuple):
    input: str
    level: str | None  # of a dummy or an indicator
    mean: float

    @property
    def name(self) -> str:
        return self.input if self.level is None else f"{self.input}={self.level}"


class ScaledNumber(Frozen):
    """An interval input, whose feature is (value - centre) * factor."""

    encoding: NumberEncoding
    centre: float
    factor: float
    mean: float = 0.0  # of the feature
    gap_share: float


class Features(Frozen):
    numbers: tuple[ScaledNumber, ...]
    classes: tuple[ClassEncoding, ...]
    rounds_freely: bool = False  # its sums of products are quick, and their last digit depends on the engine

    @property
    def inputs(self) -> tuple[str, ...]:
        return (*(number.encoding.name for number in self.numbers), *(encoding.name for encoding in self.classes))

    @cached_property
    def terms(self) -> list[Feature]:
        return [
            *(Feature(number.encoding.name, None, number.mean) for number in self.numbers),
            *(Feature(number.encoding.name, MISSING, number.gap_share) for number in self._indicated),
            *(Feature(e.name, *category) for e in self.classes for category in zip(e.labels, e.shares, strict=True)),
        ]

    @property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    @property
    def means(self) -> Array:
        return np.array([term.mean for term in self.terms])

    @property
    def _indicated(self) -> list[ScaledNumber]:
        return [number for number in self.numbers if number.encoding.has_indicator]

    @property
    def _first_code(self) -> int:
        return len(self.numbers) + len(self._indicated)

    def point(self, plan: Plan, columns: Mapping[str, Expr]) -> list[Expr]:
        """The row as values of the plan. What training did not prepare for is flagged."""
        values: list[tuple[str, Expr]] = []
        for number in self.numbers:
            name = number.encoding.name
            number.encoding.flag(plan, columns[name])
            x = number.encoding.value(columns[name])
            values.append((f"{name} z", sql("($x - $c) * $f", x=x, c=number.centre, f=number.factor)))
        for name in (number.encoding.name for number in self._indicated):
            values.append((f"{name} missing", case([(is_missing(columns[name]), 1.0)], 0.0)))
        for encoding in self.classes:
            column = columns[encoding.name]
            values.append((f"{encoding.name} code", _code(encoding, column, encoding.flag(plan, column), None)))
        return [plan.define("features", name, value) for name, value in values]

    def expanded(self, point: Point) -> list[Expr]:
        """An expression for each of `terms`."""
        dummies = [
            sql("coalesce(CAST($code = $at AS DOUBLE), $share)", code=code, at=at, share=share)
            for encoding, code in self._codes(point)
            for at, share in enumerate(encoding.shares)
        ]
        return [*point[: self._first_code], *dummies]

    def combination(self, point: Point, weights: Sequence[float], bias: float) -> Expr:
        """The bias, plus each of `terms` times its weight."""
        first = self._first_code
        parts: list[Value] = [bias, *self.products(point, weights[:first])]
        for encoding, code in self._codes(point):
            own = weights[first : (first := first + len(encoding.shares))]
            parts.append(lookup(code, enumerate(own), math.fsum(np.multiply(own, encoding.shares))))
        return total(parts)

    def products(self, point: Point, weights: Sequence[float]) -> list[Expr]:
        """Terms that add up to the first z-scores and indicators times these weights."""
        values = point[: self._first_code]
        if self.rounds_freely and len(weights) > 1:  # every such sum then reads the same list, which is made once
            return [dot([*weights, *[0.0] * (len(values) - len(weights))], values)]
        return [product(pair) for pair in zip(weights, values, strict=False)]

    def pairs(self, a: Point, b: Point) -> list[tuple[Expr, Expr]]:
        """The z-scores and indicators of two points, side by side."""
        return list(zip(a[: self._first_code], b[: self._first_code], strict=True))

    def mismatches(self, a: Point, b: Point) -> list[Expr]:
        """For each class input, 1 if two points differ, else 0. An unseen level differs as training rows do."""
        return [
            sql("coalesce(CAST($a <> $b AS DOUBLE), $usual)", a=x, b=y, usual=1 - math.fsum(np.square(e.shares)))
            for (e, x), (_, y) in zip(self._codes(a), self._codes(b), strict=True)
        ]

    def _codes(self, point: Point) -> list[tuple[ClassEncoding, Expr]]:
        return list(zip(self.classes, point[self._first_code :], strict=True))

    def selected(self, frame: Frame, role: Role = Role.TRAIN) -> list[Expr]:
        """What to select from a frame's rows for `points` and `matrix`: never NULL, and not yet scaled."""
        columns = frame.columns
        gaps = [is_missing(columns[number.encoding.name]) for number in self._indicated]
        codes = [
            e.training_code(x) if role == Role.TRAIN else _code(e, x, e.is_pooled(x), _UNSEEN)
            for e, x in ((e, columns[e.name]) for e in self.classes)
        ]
        numbers = [number.encoding.value(columns[number.encoding.name]) for number in self.numbers]
        return [*numbers, *(sql("CAST($x AS SMALLINT)", x=x) for x in (*gaps, *codes))]

    def points(self, batch: Columns) -> list[NDArray[Any]]:
        """A batch's points, a coordinate at a time. They equal the SQL's bit for bit."""
        scaled = [(x - number.centre) * number.factor for number, x in zip(self.numbers, batch, strict=False)]
        return [*scaled, *batch[len(scaled) :]]

    def matrix(self, batch: Columns, rows: int) -> Array:
        """A batch's features, with a row for each of `terms`."""
        points, first = self.points(batch), self._first_code
        out = np.empty((len(self.terms), rows), like=points[0] if points else None)
        for at in range(first):
            out[at] = points[at]
        for encoding, codes in zip(self.classes, points[first:], strict=True):
            dummies = out[first : (first := first + len(encoding.shares))]
            dummies[:] = (np.arange(len(dummies), dtype=codes.dtype)[:, None] == codes).view(np.int8)
            dummies[:, codes == _UNSEEN] = np.array(encoding.shares)[:, None]
        return out

    def reader(self, frame: Frame, columns: Indices) -> tuple[list[Expr], Callable[[Columns, int], Array]]:
        """What `Passes` asks of a design."""
        rows = slice(None) if len(columns) == len(self.terms) else columns
        return self.selected(frame), lambda batch, count: self.matrix(batch, count)[rows]


def _code(encoding: ClassEncoding, column: Expr, pooled: Expr, unseen: Value) -> Expr:
    return encoding.choose(column, range(len(encoding.shares)), pooled, unseen)


class FeatureOptions(Spec):
    """The options of a kind that learns from features."""

    impute: Literal["median", "mean"] = Field("median", description="median adds missing indicators; mean does not.")
    no_scaling: bool = Field(False, description="Keep interval inputs in their own units, rather than as z-scores.")

    def features(self, frame: Frame) -> Features:
        encodings = learn_encodings(frame, self.impute, self.max_levels)
        numbers = _standardized(frame, [e for e in encodings if isinstance(e, NumberEncoding)])
        if self.no_scaling:
            numbers = [n.model_copy(update={"centre": 0.0, "factor": 1.0, "mean": n.centre}) for n in numbers]
        classes = tuple(e for e in encodings if isinstance(e, ClassEncoding))
        features = Features(numbers=tuple(numbers), classes=classes, rounds_freely=len(numbers) >= _LONG_SUM)
        if len(features.terms) > MOST_FEATURES:
            raise DataError(
                f"The inputs make {len(features.terms):,} numbers, indicators and dummies; the limit is "
                f"{MOST_FEATURES:,}. Lower --max-levels, or use fewer inputs."
            )
        return features


def _standardized(frame: Frame, encodings: Sequence[NumberEncoding]) -> list[ScaledNumber]:
    """By the mean and SD after imputation. An input that never varies has the z-score 0."""
    if not encodings:
        return []
    found, weight = spreads(frame, [e.name for e in encodings]), totals(frame).weight
    offsets = [sql("$x - $mean", x=e.value(frame.columns[e.name]), mean=found[e.name].mean) for e in encodings]
    sums = frame.select([sql("[sum($w * $x), sum($w * $x * $x)]", w=frame.weight, x=x) for x in offsets])
    numbers = []
    for encoding, (first, second) in zip(encodings, frame.engine.row(sums), strict=True):
        spread = found[encoding.name]
        deviation = math.sqrt(max(second - first * first / weight, 0.0) / degrees(weight))
        centre, factor = spread.minimum, 0.0
        if spread.minimum < spread.maximum and deviation > 1 / LARGEST:
            places = _DIGITS - math.floor(math.log10(deviation) + 0.5)
            centre, factor = round(spread.mean + first / weight, places), 1 / round(deviation, places)
        filled = encoding if encoding.has_indicator else encoding.model_copy(update={"fill": centre})
        numbers.append(
            ScaledNumber(encoding=filled, centre=centre, factor=factor, gap_share=1 - spread.weight / weight)
        )
    return numbers
