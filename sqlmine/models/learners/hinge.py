"""The SVM's objective, |w|^2 / 2 + cost * the sum of hinges max(0, offset - sign * f), minimised by passes over blocks.

Newton's method needs curvature, so the hinge's corner is rounded, and then sharpened step by step.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sqlmine.errors import FitError
from sqlmine.models.examples import Block, Blocks
from sqlmine.models.learners.activations import Sigmoid, Softplus
from sqlmine.models.learners.margins import margin_of
from sqlmine.models.passes import cross_products
from sqlmine.numerics import Array, Mask, newton

_ON_THE_MARGIN = 1e-3
_SHARPENING = 4
_ROUGH = 0.1  # a corner wider than this only finds a start, for which one block will do
_WIDE = 0.02  # a corner that still leaves the objective within about 1e-4 of its minimum
_FLAT = 30  # corner widths from the margin, where the curvature is 1e-13 of its peak


# From outcomes to the signs and offsets, with a row for each of the hinges that an example has.
Hinges = Callable[[NDArray[Any]], tuple[Array, Array]]


def against_the_rest(level: int) -> Hinges:
    return lambda y: (np.where(y == level, 1.0, -1.0)[None], np.ones(1))


def within(epsilon: float, centre: float, scale: float) -> Hinges:
    """On both sides of an amount's z-score."""
    signs = np.array([[1.0], [-1.0]])
    return lambda y: (signs, signs * (y - centre) / scale - epsilon)


def _shortfalls(block: Block, hinges: Hinges, weights: Array) -> Array:
    """They are positive inside the margin."""
    signs, offsets = hinges(block.y)
    return offsets - signs * margin_of(block.x, weights)


def are_supports(block: Block, hinges: Hinges, weights: Array) -> Mask:
    """Whether each row is on or inside the margin."""
    return np.asarray(_shortfalls(block, hinges, weights).max(axis=0) > -_ON_THE_MARGIN)


def supports_and_loss(blocks: Blocks, hinges: Hinges, weights: Array) -> tuple[float, float]:
    supports = loss = 0.0
    for block in blocks:
        supports += float(block.weight @ are_supports(block, hinges, weights))
        loss += float(block.weight @ np.maximum(_shortfalls(block, hinges, weights), 0).sum(axis=0))
    return supports, loss


def minimise_hinge(blocks: Blocks, hinges: Hinges, cost: float, *, exactly: bool) -> Array:
    """The weights, with the bias last. Many rows smooth the objective themselves, so their corner stays wider."""
    first, examples = blocks[0], blocks.examples
    size, narrowest = first.x.shape[1] + 1, float(np.clip(examples.count * 1e-8, 1e-6 if exactly else _WIDE, _WIDE))
    faint = np.full(size, 1e-300)  # tells the solver that a minimum exists; the real penalty is in the objective
    solutions, width = [np.zeros(size)], 1.0
    while width * _SHARPENING > narrowest:
        rows, scale = ([first], examples.weight / first.weight.sum()) if width > _ROUGH else (blocks, 1.0)
        evaluate = partial(_evaluate, rows, hinges, cost * scale, width)
        objective = newton.Objective(
            evaluate,
            np.ones(size),
            min(cost * examples.weight, 1.0),
            faint,
            np.zeros(size),
            is_wild=partial(_is_wild, width),
        )
        # The solution is nearly linear in the width.
        start = solutions[-1] + (solutions[-1] - solutions[-2]) / _SHARPENING if width < 0.02 else solutions[-1]
        try:
            solutions.append(newton.maximise(objective, start, width / 20, 500).parameters)
        except newton.NotConvergedError as error:
            raise FitError(f"The SVM did not converge: {error}. Lower --margin-cost or --degree.") from None
        width /= _SHARPENING
    return solutions[-1]


def _is_wild(width: float, step: Array, weights: Array) -> bool:
    """A rare level has no curvature while its rows are all far from the margin."""
    return bool(np.abs(step[:-1]).max(initial=0) > max(5 * width, np.abs(weights[:-1]).max(initial=0) / 2))


def _evaluate(
    blocks: Iterable[Block], hinges: Hinges, cost: float, width: float, weights: Array, _: bool
) -> newton.Point:
    """Negated, since the solver maximises."""
    penalised, pulled = np.append(np.ones(len(weights) - 1), 0.0), 0.0
    loss, gradient, curvature = float(penalised @ weights**2) / 2, -penalised * weights, np.diag(penalised)
    for block in blocks:
        depth, costs = _shortfalls(block, hinges, weights) / width, cost * block.weight
        inside, apart = Sigmoid().apply(depth), np.abs(depth).min(axis=0)
        # The curvature falls as exp(-apart). A step can do without rows where it is slight, beside the penalty's too.
        near = apart < np.minimum(apart.min() + 6 + np.log1p(costs / width), _FLAT)
        pull = costs * (hinges(block.y)[0] * inside * (depth > -_FLAT)).sum(axis=0)
        loss += width * float(costs @ Softplus().apply(depth).sum(axis=0))
        pulled += float(np.abs(pull).sum())
        gradient += np.append(pull @ block.x, pull.sum())
        bend = costs * (inside * (1 - inside)).sum(axis=0) / width
        curvature += cross_products(np.vstack([block.x[near].T, np.ones(near.sum())]), bend[near])
    # With no row near the margin the bias has no curvature. This bounds its step, and ignores rounding.
    curvature[-1, -1] += abs(gradient[-1]) / 10 + 1e-12 * pulled / width + 1e-30
    return newton.Point(-loss, gradient, curvature)
