"""A class target: maximum likelihood by Newton's method, safe under separation."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from sqlmine.core.frame import Frame
from sqlmine.errors import FitError
from sqlmine.models.passes import KEPT_BYTES, Batch, Sums, chances, cross_products
from sqlmine.models.regression import leverage
from sqlmine.models.regression.design import Design
from sqlmine.models.regression.effects import Effect
from sqlmine.models.regression.families import Information, family_of
from sqlmine.models.regression.information import free_sums, shared_sums
from sqlmine.models.regression.options import LogisticOptions
from sqlmine.models.regression.problem import Estimate, Problem, Test
from sqlmine.models.regression.separation import growing_columns, weak_ridge
from sqlmine.models.regression.survey import Survey
from sqlmine.numerics import Array, Indices
from sqlmine.numerics.linalg import Basis, inverse, solve
from sqlmine.numerics.newton import NoMaximumError, Objective, Point
from sqlmine.numerics.tails import chi_square_log_tail

_PILOT_ROWS, _PILOT_SHARE, _PILOT_CLASS_ROWS = 120_000, 0.125, 20


class _Tolerances(NamedTuple):
    """How far the last Newton step may move a row's linear predictor.

    That step is taken, so the estimates end about its square away, and the standard errors within half of it.
    """

    close: float
    rough: float
    final: float


_WHEN_PASSES_ARE_DEAR, _WHEN_PASSES_ARE_CHEAP = _Tolerances(0.05, 5e-4, 3e-4), _Tolerances(1e-3, 1e-5, 1e-7)


class Likelihood(Problem):
    options: LogisticOptions

    def __init__(self, frame: Frame, design: Design, options: LogisticOptions, share: float = 1.0) -> None:
        super().__init__(frame, design, options, share)
        self.family = family_of(options.link, frame.target.level == "ordinal")
        self.intercepts = len(frame.target.levels) - 1
        self.equations = 1 if self.family.shares_slopes else self.intercepts
        self.is_binary_logit = self.intercepts == 1 and options.link == "logit"
        # For generalized logits, the expected information is the observed.
        self._tests_use_observed = options.information == "observed" or not self.family.shares_slopes
        self._tolerances = _WHEN_PASSES_ARE_CHEAP if self.passes.is_small else _WHEN_PASSES_ARE_DEAR
        self._survey = Survey(self, self._tolerances.rough)

    @cached_property
    def cross_products(self) -> Array:
        everything = np.arange(len(self.design.terms))
        sums = self.passes.sum(everything, lambda batch: (cross_products(batch.x, batch.weight),))
        return np.asarray(sums[0])

    @cached_property
    def _pilot(self) -> "Likelihood | None":
        """The same problem on a sample, if there are many times more rows than that."""
        share = min(_PILOT_ROWS, KEPT_BYTES / 8 / len(self.design.terms)) / self.passes.rows
        is_large, share = share < 0.3, min(share, _PILOT_SHARE)
        rows = self.totals.class_rows
        is_useful = is_large and min(chances(rows, share) * rows) >= _PILOT_CLASS_ROWS
        return Likelihood(self.frame, self.design, self.options, share) if is_useful else None

    def independent(self, effects: Sequence[Effect]) -> Indices:
        """Columns that are clearly independent in a sample are so in the whole, which saves a pass."""
        columns = self.design.columns(effects)
        if self._pilot and len(Basis(self._pilot.cross_products).extend(columns.tolist(), 1e-8)) == len(columns):
            return columns
        return super().independent(effects)

    def evaluate(self, columns: Indices, parameters: Array, with_information: bool) -> Point:
        return self.point(columns, parameters, "observed" if with_information else None, self.family.shares_slopes)

    def point(self, columns: Indices, parameters: Array, information: Information | None, shared: bool) -> Point:
        def summand(batch: Batch) -> Sums:
            if shared:
                eta = parameters[: self.intercepts, None] + parameters[self.intercepts :] @ batch.x[1:]
            else:
                eta = parameters.reshape(-1, self.intercepts).T @ batch.x
            return (shared_sums if shared else free_sums)(batch, self.family.derivatives(eta, batch.y, information))

        value, gradient, *matrix = self.passes.sum(columns, summand)
        return Point(float(value), gradient, matrix[0] if matrix else None)

    def null(self) -> Estimate:
        value = sum(weight * math.log(weight / self.totals.weight) for weight in self.totals.class_weights)
        parameters, zeros = np.array(self.family.intercepts(self.totals.shares)), np.zeros(self.intercepts)
        return Estimate(np.array([0]), parameters, value, np.diag(zeros), zeros, iterations=0)

    def fit(self, columns: Indices, near: Estimate | None = None, *, roughly: bool = False) -> Estimate:
        objective = self._objective(columns)
        if self.options.firth:
            estimate = self._climb(
                columns, leverage.with_firth(self, columns, objective), None, _WHEN_PASSES_ARE_CHEAP.final
            )
            return replace(estimate, value=self.evaluate(columns, estimate.parameters, with_information=False).value)
        return self._estimate(columns, objective, near, self._tolerances.rough if roughly else self._tolerances.final)

    def fit_for_entry(self, columns: Indices, near: Estimate | None) -> Estimate:
        """Get close on the model's own columns, so that one pass over all of them can end the fit."""
        if not self._tests_use_observed:
            return super().fit_for_entry(columns, near)

        def narrowly(parameters: Array, with_information: bool) -> Point:
            return self._survey.recall(columns, parameters) or self.evaluate(columns, parameters, with_information)

        objective = self._objective(columns)
        close = self._estimate(columns, replace(objective, evaluate=narrowly), near, self._tolerances.close)
        widely = partial(self._survey.evaluate, columns)
        return self._estimate(columns, replace(objective, evaluate=widely), close, self._tolerances.rough)

    def _objective(self, columns: Indices) -> Objective:
        objective = self.objective(columns, partial(self.evaluate, columns), self.totals.weight)
        # Above the ceiling, every case gives its own level more than half: the separation is complete.
        return replace(objective, ceiling=-math.log(2) * self.totals.least_weight * 0.999)

    def _estimate(self, columns: Indices, objective: Objective, near: Estimate | None, tolerance: float) -> Estimate:
        """The maximum; or, where there is none, that under a weak penalty. More columns never end a separation."""
        separated = near.separated if near and set(near.columns) <= set(columns) else []
        if not separated:
            try:
                return self._climb(columns, objective, near, tolerance)
            except NoMaximumError as runaway:
                separated = growing_columns(self, columns, runaway.direction)
        penalised = replace(objective, ridge=weak_ridge(self, columns))
        return replace(self._climb(columns, penalised, near, tolerance), separated=separated)

    def _climb(self, columns: Indices, objective: Objective, near: Estimate | None, tolerance: float) -> Estimate:
        """From a like fit or a sample's. Outliers can make those a bad start, and the intercepts alone never are."""
        null = self.null()
        with suppress(FitError):
            if warm := (self._start_near(near, columns), None) if near else self._start_on_sample(columns):
                start, borrowed = warm
                choosy = replace(objective, floor=1.1 * null.value)
                return Estimate.at(columns, objective, self.maximise(choosy, start, tolerance, borrowed))
        return Estimate.at(columns, objective, self.maximise(objective, self.carried(null, columns), tolerance))

    def _start_on_sample(self, columns: Indices) -> tuple[Array, Array] | None:
        """Parameters to start from, and information to borrow."""
        if not (pilot := self._pilot):
            return None
        growth, objective = self.passes.rows / pilot.passes.rows, pilot._objective(columns)
        ridge, lasso = objective.ridge + weak_ridge(pilot, columns), objective.lasso
        scaled = replace(objective, ridge=ridge / growth, lasso=lasso / growth)
        maximum = pilot.maximise(scaled, self.carried(self.null(), columns), _WHEN_PASSES_ARE_DEAR.close)
        return maximum.parameters, maximum.information * growth - np.diag(objective.ridge)

    def _start_near(self, near: Estimate, columns: Indices) -> Array:
        """Another fit's parameters, adjusted to first order for any that are dropped. Collinear ones need it."""
        kept, parameters = np.isin(self.owners(near.columns), columns), near.parameters.copy()
        if not kept.all():
            lost = near.information[np.ix_(kept, ~kept)] @ parameters[~kept]
            parameters[kept] += solve(near.information[np.ix_(kept, kept)], lost)
        return self.carried(replace(near, parameters=parameters), columns)

    def test(self, estimate: Estimate, change: float, df: int, *, entering: bool) -> Test:
        return Test(change, df, chi_square_log_tail(change, df))

    def deviance(self, estimate: Estimate) -> float:
        return -2 * self.log_likelihood(estimate)

    def log_likelihood(self, estimate: Estimate) -> float:
        return estimate.value

    def derivatives(self, columns: Indices, parameters: Array) -> tuple[Array, Array]:
        point = self._survey.recall(columns, parameters)
        point = point or self.point(columns, parameters, self.options.information, self.family.shares_slopes)
        assert point.information is not None
        return point.gradient, point.information

    def unscaled_covariance(self, estimate: Estimate) -> Array:
        if self._tests_use_observed and not self.options.firth:
            return inverse(estimate.information)  # the solver's own
        return inverse(self.derivatives(estimate.columns, estimate.parameters)[1] + np.diag(estimate.ridge))

    def leave_one_out(self, estimate: Estimate) -> dict[str, float] | None:
        return leverage.leave_one_out(self, estimate) if self.is_binary_logit else None
