"""The target as the outputs that trees fit."""

from dataclasses import dataclass
from typing import Self

from sqlmine.core.frame import Frame
from sqlmine.core.summary import outcome_range, totals
from sqlmine.models.forest.options import outputs
from sqlmine.sqlgen import Expr, sql


@dataclass(frozen=True)
class Targets:
    values: list[Expr]  # of a row's `outcome`: an indicator for each output, or the amount
    means: list[float]
    unit: float  # no value is further from its mean

    @classmethod
    def of(cls, frame: Frame) -> Self:
        """The means are rounded, since threads move the last digits of a sum."""
        if not frame.target.is_interval:
            places = range(outputs(frame))
            indicators = [sql("CAST(outcome = $at AS DOUBLE)", at=at) for at in places]
            return cls(indicators, [float(f"{totals(frame).shares[at]:.9g}") for at in places], 1.0)
        low, high = outcome_range(frame)
        unit = (high - low) or 1.0
        return cls([sql("outcome")], [low + unit * round((totals(frame).mean - low) / unit, 9)], unit)
