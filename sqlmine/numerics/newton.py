"""Newton's method for concave objectives whose every evaluation is a pass over the rows."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sqlmine.numerics import Array, Mask
from sqlmine.numerics.lasso import lasso
from sqlmine.numerics.linalg import is_singular, null_direction, solve

_MOST_HALVINGS = 40
_SINGULAR = "the information matrix became singular"
_FLAT = 1e-12  # a step's gain, as a share of the objective, that no data could tell from none
_FAR = 1000  # steps, after which the rows that a step makes surer are certain
# Of the curvature's diagonal. It lets a step be taken where that is singular, and leaves the maximum where it is.
_DAMPING, _LASSO_DAMPING = 4e-15, 1e-10


@dataclass(frozen=True)
class Point:
    value: float
    gradient: Array
    information: Array | None
    noise: float = 0.0  # in the value, where it is more than a sum's rounding

    def value_after(self, step: Array) -> float:
        """To second order."""
        assert self.information is not None
        return self.value + float(step @ (self.gradient - self.information @ step / 2))

    def part(self, kept: Mask) -> "Point":
        """For some of the parameters, with the others held fixed."""
        assert self.information is not None
        return Point(self.value, self.gradient[kept], self.information[np.ix_(kept, kept)])


@dataclass(frozen=True)
class Objective:
    evaluate: Callable[[Array, bool], Point]  # the flag asks for the information too
    reach: Array  # how far a unit of each parameter can move a row's linear predictor
    size: float  # of the objective, against which rounding is judged
    ridge: Array  # half of this times each squared parameter is subtracted
    lasso: Array  # this times each absolute parameter is subtracted
    floor: float = -math.inf  # a start below this is given up at once
    # For a log-likelihood, minus what one case can lose. A value above it proves that there is no maximum.
    ceiling: float | None = None
    # Of a step from some parameters. Halving would also shorten it in the directions that are sound.
    is_wild: Callable[[Array, Array], bool] = lambda step, parameters: False

    @property
    def ceiling_if_unpenalised(self) -> float | None:
        """None where there surely is a maximum."""
        return None if self.ridge.any() or self.lasso.any() else self.ceiling

    def penalty(self, parameters: Array) -> float:
        return float(self.ridge @ parameters**2 / 2 + self.lasso @ np.abs(parameters))


@dataclass(frozen=True)
class Maximum:
    parameters: Array
    value: float  # without the penalty
    information: Array  # with the ridge
    iterations: int


class NoMaximumError(Exception):
    """The objective keeps rising along `direction`."""

    def __init__(self, direction: Array) -> None:
        self.direction = direction


class NotConvergedError(Exception):
    pass


@np.errstate(all="ignore")  # a wild step overflows, and is then refused
def maximise(
    objective: Objective, start: Array, tolerance: float, most_iterations: int, borrowed: Array | None = None
) -> Maximum:
    """Stop when no parameter's step moves any linear predictor by `tolerance`.

    `borrowed` is information from a sample or a like fit. It spares computing the real one for as
    long as the steps shrink quickly, but never decides convergence.
    """
    parameters, point = start, objective.evaluate(start, borrowed is None)
    if not point.value >= objective.floor:
        raise NotConvergedError("the starting values were useless")
    last_shift, has_outlier = math.inf, False
    least_gain = 1e-16 if objective.lasso.any() else 1e-20
    for iteration in range(1, most_iterations + 1):
        information = point.information if point.information is not None else borrowed
        assert information is not None
        step = _step(objective, parameters, point.gradient, information)
        shift = float(np.max(np.abs(step) * objective.reach))
        gain = abs(float(step @ information @ step)) / objective.size
        if not math.isfinite(shift + gain + point.value):
            raise NotConvergedError(_SINGULAR)
        noise = _noise(objective, parameters, point, information)
        if point.information is not None:
            if (ceiling := objective.ceiling_if_unpenalised) is not None:
                is_drifting = (gain < 1e-5 and shift > max(0.01, 0.7 * last_shift)) or (gain < _FLAT and shift > 1e-3)
                allowed_loss = math.inf if gain < _FLAT else -ceiling / 100
                if point.value > ceiling or (
                    is_drifting and _escapes(objective, parameters, point, step, allowed_loss)
                ):
                    raise NoMaximumError(step)
                has_outlier |= is_drifting
            if shift < tolerance or gain < max(least_gain, noise**2):
                if ceiling is not None and is_singular(information):  # one long step made some rows certain
                    raise NotConvergedError(_SINGULAR) if has_outlier else NoMaximumError(null_direction(information))
                with_ridge = information + np.diag(objective.ridge)
                return Maximum(parameters + step, point.value_after(step), with_ridge, iteration)
        contraction = shift / last_shift if iteration > 1 else 0.05
        exact = point.information is not None or contraction > 0.25 or shift * contraction < tolerance / 1.5
        reached, following = _climb(objective, parameters, point, step, exact, max(1e-12, noise))
        if not exact:
            borrowed = _corrected(information, reached - parameters, point.gradient - following.gradient)
        parameters, point, last_shift = reached, following, shift
    raise NotConvergedError(f"the estimates were still moving after {most_iterations} iterations")


def _corrected(information: Array, step: Array, fall: Array) -> Array:
    """By BFGS, so that it accounts for the fall in the gradient along the step."""
    expected = information @ step
    if not (step @ fall > 0 and step @ expected > 0):
        return information
    return information + np.outer(fall, fall) / (step @ fall) - np.outer(expected, expected) / (step @ expected)


def _noise(objective: Objective, parameters: Array, point: Point, information: Array) -> float:
    """As a share of the objective. Near-collinear columns have large parameters that cancel."""
    cancelling = math.sqrt(abs(float(parameters**2 @ np.diag(information))) / objective.size)
    return max(1e-15 * cancelling, point.noise / objective.size)


def _escapes(objective: Objective, parameters: Array, point: Point, step: Array, allowed_loss: float) -> bool:
    """An outlier drifts to certainty as separated rows do, but then the other rows still fix every parameter."""
    far = objective.evaluate(parameters + _FAR * step, True)
    assert far.information is not None
    return not far.value < point.value - allowed_loss and is_singular(far.information)


def _climb(
    objective: Objective, start: Array, point: Point, step: Array, exact: bool, noise: float
) -> tuple[Array, Point]:
    """Halve the step until the objective rises."""
    floor = point.value - objective.penalty(start) - noise * (objective.size + abs(point.value))
    for halvings in range(_MOST_HALVINGS):
        parameters = start + step / 2**halvings
        trial = objective.evaluate(parameters, exact)
        if trial.value - objective.penalty(parameters) >= floor:
            return parameters, trial
    raise NotConvergedError("no step improved the likelihood")


def _step(objective: Objective, parameters: Array, gradient: Array, information: Array) -> Array:
    curvature = information + np.diag(objective.ridge)
    diagonal, slope = np.diag(curvature), gradient - objective.ridge * parameters
    damping = _LASSO_DAMPING if objective.lasso.any() else _DAMPING
    curvature += np.diag(np.where(diagonal > 0, damping * diagonal, 1.0))
    try:
        if objective.lasso.any():
            return lasso(curvature, slope + curvature @ parameters, objective.lasso, parameters) - parameters
        extra = 1.0
        while objective.is_wild(step := solve(curvature, slope), parameters):  # Levenberg's damping
            curvature += extra * np.eye(len(step))
            extra *= 4
        return step
    except np.linalg.LinAlgError as error:
        raise NotConvergedError(str(error).lower()) from None
