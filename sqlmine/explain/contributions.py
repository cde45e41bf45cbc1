"""A score as a base plus one part for each input, on the scale where the model is additive."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import singledispatch

import numpy as np

from sqlmine.compose.log_target import Unlogged
from sqlmine.compose.pipeline import Piped
from sqlmine.core.plan import Plan
from sqlmine.core.spec import Fitted
from sqlmine.decide.decided import Decided
from sqlmine.errors import OptionError
from sqlmine.models.regression.fitted import Contribution, Regression, Terms
from sqlmine.models.tree.fitted import DecisionTree
from sqlmine.models.tree.nodes import by_leaf
from sqlmine.sqlgen import Expr, case, product, sql, total
from sqlmine.steps.derivation import ModelColumns

Columns = Mapping[str, Expr]
Factors = Sequence[float] | None  # by which priors and balancing multiply each class's probability


@dataclass(frozen=True)
class Parts:
    base: float
    by_input: dict[str, Expr]


def _summed(base: float, parts: Iterable[tuple[str, Expr]]) -> Parts:
    grouped = defaultdict(list)
    for name, part in parts:
        grouped[name].append(part)
    return Parts(base, {name: total(own) for name, own in grouped.items()})


@singledispatch
def contributions(model: Fitted, plan: Plan, columns: Columns, factors: Factors) -> Parts:
    raise OptionError("Reasons are for regressions and trees, whose scores are sums.")


@contributions.register
def _regression(model: Regression, plan: Plan, columns: Columns, factors: Factors) -> Parts:
    """Of the first linear predictor, against a row with each number at its fill and each class at its mean."""
    terms, base, parts = Terms(model, plan, columns), model.intercepts[0], list[tuple[str, Expr]]()
    gaps = model.has_gaps(columns) if model.baseline else None
    for effect in model.equations[0]:
        usual, inputs = _usual(model, effect), dict.fromkeys((*effect.numbers, *effect.classes))
        part = sql("($own - $usual) / $inputs", own=terms.of(effect), usual=usual, inputs=len(inputs))
        part = part if gaps is None else case([(gaps, None)], part)  # such a row is not scored by its inputs
        base += usual
        parts += [(name, part) for name in inputs]
    if factors and factors[0] and factors[-1] and model.link == "logit" and not model.ordinal:
        base += math.log(factors[0] / factors[-1])
    return _summed(base, parts)


def _usual(model: Regression, effect: Contribution) -> float:
    shares, fills = {c.name: c.shares for c in model.classes}, {n.name: n.fill for n in model.numbers}
    weights = np.array(effect.weights)
    for name in effect.classes:
        weights = shares[name] @ weights.reshape(len(shares[name]), -1)
    return float(weights[0]) * math.prod(fills[name] for name in effect.numbers)


@contributions.register
def _tree(model: DecisionTree, plan: Plan, columns: Columns, factors: Factors) -> Parts:
    """Each split on the row's path gets the change that it makes in the mean or the event's probability."""
    weighted = np.array(model.predictions) * (factors or 1.0)
    values = weighted[:, 0] / np.maximum(weighted.sum(axis=1), 1e-300) if factors else weighted[:, 0]
    nodes, leaves = model.shape.nodes, model.shape.leaves()
    changes: dict[str, list[float]] = defaultdict(lambda: [0.0] * len(leaves))
    for position, at in enumerate(leaves):
        while (parent := nodes[at].parent) is not None and (split := nodes[parent].split):
            changes[split.rule.input][position] += values[at] - values[parent]
            at = parent
    leaf = model.score(plan, columns).extras["leaf"]
    return Parts(float(values[0]), {name: by_leaf(leaf, figures) for name, figures in changes.items()})


@contributions.register
def _decided(model: Decided, plan: Plan, columns: Columns, factors: Factors) -> Parts:
    learned = [
        factor for factor, share in zip(model.policy.class_factors(model.shares), model.shares, strict=True) if share
    ]
    return contributions(model.model, plan, columns, learned)


@contributions.register
def _unlogged(model: Unlogged, plan: Plan, columns: Columns, factors: Factors) -> Parts:
    return contributions(model.model, plan, columns, factors)


@contributions.register
def _piped(model: Piped, plan: Plan, columns: Columns, factors: Factors) -> Parts:
    """A column made from several, such as a component, keeps its own name, unless it is a tree's node."""
    prepared, originals = model.replay(plan, columns)
    every = [*model.factors, *([factors] if factors else [])]
    with plan.blaming(originals):
        found = contributions(model.model, plan, prepared, np.prod(every, axis=0).tolist() if every else None)
    parts = list(found.by_input.items())
    for step in reversed(model.derivations):
        if isinstance(step, ModelColumns) and isinstance(step.model, DecisionTree) and step.model.inputs:
            shares, nodes = _path_shares(step.model, plan, prepared), {variable.name for variable in step.makes}
            whole = plan.define("nodes", "node", total(x for name, x in parts if originals.get(name, name) in nodes))
            parts = [(name, x) for name, x in parts if originals.get(name, name) not in nodes]
            parts += [(name, product([whole, share])) for name, share in shares.items()]
    return _summed(found.base, ((originals.get(name, name), part) for name, part in parts))


def _path_shares(tree: DecisionTree, plan: Plan, columns: Columns) -> dict[str, Expr]:
    """Each input's share of how far the splits on the row's path moved the tree's own prediction."""
    moves = contributions(tree, plan, columns, None).by_input
    sizes = {name: plan.define("moves", "move", sql("abs($x) + 1e-100", x=x)) for name, x in moves.items()}
    whole = plan.define("paths", "path", total(sizes.values()))
    return {name: sql("$size / $whole", size=size, whole=whole) for name, size in sizes.items()}
