"""A fitted regression, and its scoring SQL."""

from collections.abc import Mapping, Sequence

import numpy as np

from sqlmine.core.plan import Plan
from sqlmine.core.spec import Fitted, Scores
from sqlmine.models.regression.families import family_of
from sqlmine.models.regression.links import LinkName
from sqlmine.numerics import Array
from sqlmine.options import Frozen
from sqlmine.prep.encoding import ClassEncoding, NumberEncoding, is_missing
from sqlmine.sqlgen import Expr, Value, any_of, case, literal, product, sql, total


class Contribution(Frozen):
    """An effect's part of a linear predictor: a weight, chosen by its classes, times its numbers."""

    numbers: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    weights: tuple[float, ...]  # for each combination of categories, the last class varying fastest
    if_missing: float = 0.0


class Regression(Fitted):
    link: LinkName | None  # None for an interval target
    ordinal: bool = False
    numbers: tuple[NumberEncoding, ...] = ()
    classes: tuple[ClassEncoding, ...] = ()
    intercepts: tuple[float, ...]
    equations: tuple[tuple[Contribution, ...], ...]  # one for each intercept, or one that they share
    # Without imputation: the mean or level shares that a row with a gap scores.
    baseline: tuple[float, ...] | None = None

    @property
    def inputs(self) -> tuple[str, ...]:
        return (*(number.name for number in self.numbers), *(encoding.name for encoding in self.classes))

    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        terms = Terms(self, plan, columns)
        sums = [[terms.of(contribution) for contribution in equation] for equation in self.equations]
        if len(sums) < len(self.intercepts):
            sums = [[plan.define("effects", "effects", total(sums[0]))]] * len(self.intercepts)
        etas = [
            plan.define("linear_predictors", "eta", total([intercept, *parts]))
            for intercept, parts in zip(self.intercepts, sums, strict=True)
        ]
        outputs = etas if self.link is None else family_of(self.link, self.ordinal).probabilities(plan, etas)
        if self.baseline and self.inputs:
            gaps = plan.define("gaps", "incomplete", self.has_gaps(columns))
            outputs = [
                plan.define("fallbacks", "score", case([(gaps, usual)], output))
                for usual, output in zip(self.baseline, outputs, strict=True)
            ]
        return Scores(prediction=outputs[0]) if self.link is None else Scores(probabilities=tuple(outputs))

    def has_gaps(self, columns: Mapping[str, Expr]) -> Expr:
        """Whether a row lacks an input, and so scores the baseline if there is one."""
        return any_of(is_missing(columns[name]) for name in self.inputs)


class Terms:
    """Writes contributions as SQL, and flags the inputs that training did not prepare for."""

    def __init__(self, model: Regression, plan: Plan, columns: Mapping[str, Expr]) -> None:
        self._columns = columns
        self._numbers = {number.name: number for number in model.numbers}
        self._classes = {encoding.name: encoding for encoding in model.classes}
        for name, number in self._numbers.items():
            number.flag(plan, columns[name])
        self._pooled = {name: encoding.flag(plan, columns[name]) for name, encoding in self._classes.items()}

    def of(self, contribution: Contribution) -> Expr:
        if contribution.if_missing:
            [name], [weight] = contribution.numbers, contribution.weights
            gap = weight * self._numbers[name].fill + contribution.if_missing
            return sql("coalesce($weight * $x, $gap)", weight=weight, x=self._columns[name], gap=gap)
        shape = [len(self._classes[name].shares) for name in contribution.classes]
        weight_of_row = self._weight(contribution.classes, np.reshape(contribution.weights, shape))
        values = [self._numbers[name].value(self._columns[name]) for name in contribution.numbers]
        return product([weight_of_row, *values])

    def _weight(self, classes: Sequence[str], weights: Array) -> Value:
        """An unseen level takes the mean weight of the training rows."""
        if not classes:
            return literal(float(weights))
        name, rest = classes[0], classes[1:]
        encoding = self._classes[name]
        usual = self._weight(rest, np.tensordot(encoding.shares, weights, axes=1))
        own = [self._weight(rest, part) for part in weights]
        return encoding.choose(self._columns[name], own, self._pooled[name], usual)
