"""The design matrix: which columns the effects make, and how to build them from a batch of rows."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from statistics import median_low
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sqlmine.core.frame import Frame
from sqlmine.core.summary import spreads
from sqlmine.models.passes import Builder
from sqlmine.models.regression.effects import Effect
from sqlmine.numerics import Array, Indices
from sqlmine.prep.encoding import MISSING, ClassEncoding, Encoding, NumberEncoding, is_missing
from sqlmine.sqlgen import Expr, sql

Coding = Literal["reference", "glm", "deviation"]

INTERCEPT = Effect(label="(Intercept)")
_CENTRE_ROWS = 101


@dataclass(frozen=True)
class Term:
    """A column of the design. It is fitted less its centre, which keeps the cross-products accurate."""

    effect: Effect
    level: str | None = None
    centre: float = 0.0
    low: float = 0.0  # bounds of the centred values
    high: float = 1.0
    is_gap: bool = False

    @property
    def is_indicator(self) -> bool:
        return self.is_gap or not self.effect.numbers


class Contrasts:
    """How a class input's categories map to one column fewer."""

    def __init__(self, encoding: ClassEncoding, coding: Coding) -> None:
        shares = np.round(encoding.shares, 12)
        self.reference = int(np.argmax(shares)) if coding == "reference" else len(encoding.levels) - 1
        self.categories = [at for at in range(len(shares)) if at != self.reference]
        self.matrix = np.eye(len(shares))[:, self.categories]
        if coding == "deviation":
            self.matrix[self.reference] = -1

    def fill(self, out: Array, places: NDArray[Any]) -> Array:
        """`places` are the rows' categories, from 1."""
        out[:] = (np.array(self.categories, places.dtype)[:, None] + 1 == places).view(np.int8)
        if self.matrix[self.reference].any():
            out -= places == self.reference + 1
        return out


def count_columns(effects: Sequence[Effect], encodings: Sequence[Encoding]) -> dict[Effect, int]:
    """The most columns that each effect can make, without making them."""
    widths = {e.name: len(e.shares) - 1 for e in encodings if isinstance(e, ClassEncoding)}
    gappy = {(e.name,) for e in encodings if isinstance(e, NumberEncoding) and e.has_indicator}
    return {e: math.prod(widths[name] for name in e.classes) + (e.factors in gappy) for e in effects}


def _centres(frame: Frame, numbers: Sequence[NumberEncoding]) -> dict[str, float]:
    """A typical value of each. The mean will not do: one outlier takes it far from every other row."""
    if not numbers:
        return {}
    values = frame.select([frame.columns[number.name] for number in numbers])
    rows = frame.engine.rows(sql("SELECT * FROM $values AS first_rows LIMIT $n", values=values, n=_CENTRE_ROWS))
    return {
        number.name: median_low([x for x in column if x is not None] or [number.fill])
        for number, column in zip(numbers, zip(*rows, strict=True), strict=True)
    }


class Design:
    """Column 0 is the intercept; each effect's columns follow in turn."""

    def __init__(self, frame: Frame, encodings: Sequence[Encoding], effects: Sequence[Effect], coding: Coding):
        self.effects = list(effects)
        self.numbers = {e.name: e for e in encodings if isinstance(e, NumberEncoding)}
        self.classes = {e.name: e for e in encodings if isinstance(e, ClassEncoding)}
        self.contrasts = {name: Contrasts(encoding, coding) for name, encoding in self.classes.items()}
        self._spreads = spreads(frame, list(self.numbers))
        self._centres = _centres(frame, list(self.numbers.values()))
        self.terms = [Term(INTERCEPT)]
        self.spans = {INTERCEPT: range(1)}
        for effect in effects:
            first = len(self.terms)
            self.terms += self._terms(effect)
            self.spans[effect] = range(first, len(self.terms))

    def columns(self, effects: Sequence[Effect]) -> Indices:
        return np.array(sorted({0, *(column for effect in effects for column in self.spans[effect])}))

    def _terms(self, effect: Effect) -> Iterator[Term]:
        ranges = [(self._spreads[name].minimum, self._spreads[name].maximum) for name in effect.numbers]
        centre = 0.0 if effect.classes else math.prod(self._centres[name] for name in effect.numbers)
        corners = [math.prod(corner) - centre for corner in itertools.product(*ranges)] + [0.0]
        labels = [[self.classes[n].labels[at] for at in self.contrasts[n].categories] for n in effect.classes]
        has_indicator = effect.is_main and bool(effect.numbers) and self.numbers[effect.numbers[0]].has_indicator
        if not (has_indicator and ranges[0][0] == ranges[0][1]):  # else only its presence can matter
            for combination in itertools.product(*labels):
                yield Term(effect, "*".join(combination) if combination else None, centre, min(corners), max(corners))
        if has_indicator:
            yield Term(effect, MISSING, is_gap=True)

    def reader(self, frame: Frame, columns: Indices) -> tuple[list[Expr], Builder]:
        effects = list(dict.fromkeys(self.terms[column].effect for column in columns[1:]))
        covering = self.columns(effects)
        selected: dict[tuple[str, bool], Expr] = {}
        for effect in effects:
            selected |= {(name, False): self._selected(frame, name) for name in effect.factors}
            if self.terms[self.spans[effect][-1]].is_gap:
                gap = is_missing(frame.columns[effect.numbers[0]])
                selected[effect.numbers[0], True] = sql("CAST($gap AS TINYINT)", gap=gap)

        def build(batch: Sequence[NDArray[Any]], rows: int) -> Array:
            values = dict(zip(selected, batch, strict=True))
            matrix, first = np.empty((len(covering), rows), like=batch[0] if batch else None), 1
            matrix[0] = 1
            for effect in effects:
                self._fill(matrix[first : (first := first + len(self.spans[effect]))], effect, values)
            return matrix if len(covering) == len(columns) else matrix[np.isin(covering, columns)]

        return list(selected.values()), build

    def _selected(self, frame: Frame, name: str) -> Expr:
        """A number, imputed; or a class as a small code, which is far less to move than its dummies."""
        column = frame.columns[name]
        if name in self.numbers:
            if not self._spreads[name].varies:  # a slope on rounding errors could never be scored
                return sql("CAST($constant AS DOUBLE)", constant=self._centres[name])
            return self.numbers[name].value(column) if self.numbers[name].had_gaps else column
        return self.classes[name].training_place(column)

    def _fill(self, out: Array, effect: Effect, values: dict[tuple[str, bool], NDArray[Any]]) -> None:
        first, last = self.terms[self.spans[effect][0]], self.terms[self.spans[effect][-1]]
        if last.is_gap:
            out[-1] = values[effect.numbers[0], True]
        if not effect.classes:
            if not first.is_gap:
                np.subtract(reduce(np.multiply, (values[n, False] for n in effect.numbers)), first.centre, out[0])
        elif effect.is_main:
            self.contrasts[effect.classes[0]].fill(out, values[effect.classes[0], False])
        else:
            rows = out.shape[1]
            block = reduce(np.multiply, (values[name, False] for name in effect.numbers), np.ones((1, rows)))
            for name in effect.classes:
                contrasts = self.contrasts[name]
                dummies = contrasts.fill(np.empty((len(contrasts.categories), rows), like=out), values[name, False])
                block = (block[:, None] * dummies).reshape(-1, rows)
            out[:] = block
