"""Fill gaps, or drop the rows or inputs that have them."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, Self

from pydantic import Field, model_validator

from sqlmine.core.each import for_each
from sqlmine.core.frame import Frame
from sqlmine.core.plan import Plan
from sqlmine.core.results import result, tabulate
from sqlmine.core.summary import medians, spreads, tallies, totals
from sqlmine.core.variables import LARGEST, Variable
from sqlmine.errors import DataError, OptionError
from sqlmine.options import Level, Names, level_text
from sqlmine.prep.encoding import MISSING
from sqlmine.sqlgen import Expr, all_of, sql
from sqlmine.steps.base import InputStep, Learned, among, named_apart, only_with, training_only
from sqlmine.steps.derivation import Derivation, category, is_time, number, seen
from sqlmine.steps.ordering import Bridged, Ordering

_ORDERED = ("neighbors", "interpolate")


@result("imputations")
class Imputation(NamedTuple):
    """What fills each input's gaps, a number or a level, and the share of training rows that had one."""

    input: str
    missing: float
    value: float | None
    level: str | None
    step: int = 0


class Filled(Derivation):
    fill: float | str

    def values(self, plan: Plan, columns: Mapping[str, Expr]) -> list[Expr]:
        return [sql("coalesce($x, $fill)", x=columns[self.reads[0]], fill=self.fill)]

    def rules(self) -> list[str]:
        return [f"gaps take {self.fill!r}" if isinstance(self.fill, str) else f"gaps take {self.fill:.6g}"]


class GapIndicator(Derivation):
    def values(self, plan: Plan, columns: Mapping[str, Expr]) -> list[Expr]:
        return [sql("CASE WHEN $x IS NULL THEN 1e0 ELSE 0e0 END", x=columns[self.reads[0]])]

    def rules(self) -> list[str]:
        return ["1 if it is missing"]


class Impute(InputStep):
    """Fill gaps in place, or drop what has them."""

    kind: Literal["impute"] = "impute"
    method: Literal["median", "mean", "mode", "constant", "neighbors", "interpolate", "drop-rows", "drop-columns"] = (
        Field("median", description="A class input's gaps become a level with median, and its mode with mean.")
    )
    value: Level | None = Field(None, description="The constant.")
    indicators: bool | None = Field(
        None, description="Add missing_<input> for each interval input with gaps; by default only with median."
    )
    order_by: str | None = Field(None, description="The column that orders the rows, for neighbors and interpolate.")
    within: Names = Field((), description="The columns whose values mark separate series.")
    max_missing: float = Field(0.0, ge=0, lt=1, description="The largest share of gaps that drop-columns allows.")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        only_with(self, "value", self.method == "constant", "method: constant")
        only_with(self, "max_missing", self.method == "drop-columns", "method: drop-columns")
        only_with(self, "indicators", not self.method.startswith("drop"), "a method that fills gaps")
        for option in ("order_by", "within"):
            only_with(self, option, self.reads_other_rows, "the methods neighbors and interpolate")
        if self.method == "constant" and self.value is None:
            raise OptionError("The method constant needs a value.")
        if self.reads_other_rows and self.order_by is None:
            raise OptionError(f"The method {self.method} needs order_by, the column that orders the rows.")
        return self

    @property
    def reads_other_rows(self) -> bool:
        return self.method in _ORDERED

    def carried(self, columns: Collection[str]) -> list[str]:
        return among(columns, (self.order_by, *self.within)) if self.order_by else []

    def fit(self, frame: Frame) -> Learned:
        inputs = self._inputs(frame)
        gaps = _shares_missing(frame, inputs)
        if self.method == "drop-rows":
            complete = all_of(sql("$x IS NOT NULL", x=frame.columns[name]) for name in gaps)
            return Learned(rows=training_only(frame, complete))
        if self.method == "drop-columns":
            return Learned(hidden={name: f"{s:.1%} missing" for name, s in gaps.items() if s > self.max_missing})
        filling = self._bridged(frame, inputs) if self.reads_other_rows else self._filled(frame, inputs)
        indicated = self.method == "median" if self.indicators is None else self.indicators
        gappy = [v.name for one in filling for v in one.makes if indicated and v.is_interval and gaps[v.name]]
        indicators = [GapIndicator(reads=(name,), makes=(number(f"missing_{name}"),)) for name in gappy]
        rows = [
            Imputation(one.reads[0], gaps[one.reads[0]], *((None, x) if isinstance(x := one.fill, str) else (x, None)))
            for one in filling
            if isinstance(one, Filled)
        ]
        return Learned([*named_apart(frame, indicators), *filling], results=tabulate(rows))

    def _inputs(self, frame: Frame) -> list[Variable]:
        """Unless they are named, a constant goes to the inputs of its own type."""
        if self.value is not None and not self.inputs:
            return self.chosen(frame, "class" if _as_number(self.value) is None else "interval")
        return self.chosen(frame, "interval" if self.reads_other_rows else None)

    def _bridged(self, frame: Frame, inputs: Sequence[Variable]) -> Sequence[Derivation]:
        ordering, linear = Ordering.of(frame, self.order_by or "", self.within), self.method == "interpolate"
        if linear and not (ordering.order.is_interval or is_time(ordering.order)):
            raise DataError(f"{ordering.order.name!r} is text, which has no distances. Order by a number or a time.")
        watches = seen(frame, inputs)
        return [
            Bridged(
                reads=(v.name, *ordering.names),
                makes=(v,),
                watches=(watches[v.name],),
                ordering=ordering,
                linear=linear,
            )
            for v in inputs
            if v.name not in ordering.names
        ]

    def _filled(self, frame: Frame, inputs: Sequence[Variable]) -> Sequence[Derivation]:
        fills, watches = self._fills(frame, inputs), seen(frame, inputs)
        return [
            Filled(reads=(v.name,), makes=(_with_level(v, fill),), watches=(watches[v.name],), fill=fill)
            for v in inputs
            if (fill := fills.get(v.name)) is not None
        ]

    def _fills(self, frame: Frame, inputs: Sequence[Variable]) -> Mapping[str, float | str]:
        if self.value is not None:
            return {variable.name: _constant(variable, self.value) for variable in inputs}
        numbers = {n: s.mean for n, s in spreads(frame, [v.name for v in inputs if v.is_interval]).items() if s.present}
        classes = tallies(frame, [v.name for v in inputs if not v.is_interval])
        if self.method == "median":
            return {**medians(frame, list(numbers)), **dict.fromkeys(classes, MISSING)}
        commonest = {name: next(iter(tally.weights)) for name, tally in classes.items() if tally.distinct}
        return {**(numbers if self.method == "mean" else _modes(frame, list(numbers))), **commonest}


def _shares_missing(frame: Frame, inputs: Sequence[Variable]) -> dict[str, float]:
    whole = totals(frame)
    numbers = spreads(frame, [v.name for v in inputs if v.is_interval])
    shares = {name: 1 - (s.weight or 0) / whole.weight if s.present < whole.rows else 0 for name, s in numbers.items()}
    classes = tallies(frame, [v.name for v in inputs if not v.is_interval])
    return shares | {name: tally.missing / whole.weight for name, tally in classes.items()}


def _modes(frame: Frame, names: Sequence[str]) -> dict[str, float]:
    total = sql("sum(weight)" if frame.is_weighted else "count(*)")
    found = for_each(frame, [{"x": frame.columns[name]} for name in names], "steps/mode", total=total)
    return {name: mode for name, [(mode,)] in zip(names, found, strict=True)}


def _as_number(text: str) -> float | None:
    with suppress(ValueError):
        return float(text) if math.fabs(float(text)) < LARGEST else None
    return None


def _constant(variable: Variable, value: str) -> float | str:
    amount = _as_number(value)
    if not variable.is_interval:  # spelled as its other levels are: 0.0 is the level 0
        if variable.storage == "number" and amount is not None:
            return str(level_text(amount))
        return value.lower() if variable.storage == "boolean" else value
    if amount is None:
        raise DataError(f"{variable.name!r} is an interval input, so {value!r} cannot fill its gaps. Give a number.")
    return amount


def _with_level(variable: Variable, fill: float | str) -> Variable:
    """A level that an ordinal input lacks has no place in its order."""
    return variable if variable.is_interval or fill in variable.levels else category(variable.name)
