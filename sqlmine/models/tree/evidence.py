"""What the rows of each role say about each node, were it a leaf. Training rows give the predictions."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from sqlmine.assess.scored import assessment_weight
from sqlmine.core.frame import Frame, Role
from sqlmine.core.plan import Plan
from sqlmine.core.summary import totals
from sqlmine.core.variables import raw
from sqlmine.decide.formulas import choose, costs_of, payoffs
from sqlmine.models.tree.growth import Growth
from sqlmine.numerics import Array
from sqlmine.sqlgen import Expr, Value, literal, lookup, named, sql, statement

_TOP_SHARE = 0.25


class Evidence:
    """Arrays have a row for each node. An error is the node's part of the role's mean, so leaves add up."""

    def __init__(self, frame: Frame, growth: Growth, held_out: Role = Role.VALIDATE) -> None:
        self.frame, self.shape = frame, (shape := growth.shape)
        self.roles = [role for role in (Role.TRAIN, held_out) if role in frame.roles]
        self._leaf = shape.leaf_number({one.name: one.value(frame.columns[one.name]) for one in growth.inputs})
        self._centre = totals(frame).mean
        leaves, unread = shape.leaves(), self.roles
        sums = np.zeros((3, len(Role), len(shape.nodes), len(frame.target.levels) or 1))
        if counts := growth.leaf_counts():
            sums[0, Role.TRAIN, leaves], unread = counts, self.roles[1:]
        for role, leaf, at, *figures in self._leaf_totals(unread) if unread else ():
            sums[:, role, leaves[leaf - 1], at] = figures
        for at in range(len(shape.nodes) - 1, 0, -1):
            sums[:, :, shape.nodes[at].parent] += sums[:, :, at]
        self._weights, self._sums, self._squares = sums

    def sizes(self, role: Role = Role.TRAIN) -> Array:
        return np.asarray(self._weights[role].sum(axis=1))

    def figures(self, role: Role = Role.TRAIN) -> Array:
        """The mean, or each class's share; NaN in a node that has no rows."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self._totals[role] / self.sizes(role)[:, None])

    def squared_errors(self, role: Role) -> Array:
        """Summed, and without priors."""
        if not self.frame.target.is_interval:
            return _class_squared_errors(self._weights[role], self.figures())
        n, offset = self.sizes(role), self.figures()[:, 0] - self._centre
        deviations = self._sums[role, :, 0] - n * self._centre
        return np.asarray(np.maximum(self._squares[role, :, 0] - 2 * offset * deviations + n * offset**2, 0))

    def errors(self, role: Role) -> dict[str, Array]:
        """By measure, as the assessment would find them. Less is better, so profit is negated."""
        if self.frame.target.is_interval:
            return {"ase": self.squared_errors(role) / self.sizes(role)[0]}
        shares = self._weighted(role) / self._weighted(role)[0].sum()
        right = shares[np.arange(len(shares)), self._posteriors.argmax(axis=1)]
        errors = {
            "ase": _class_squared_errors(shares, self._posteriors) / shares.shape[1],
            "misclassification": shares.sum(axis=1) - right,
        }
        return errors | ({"profit": -self._profits[role]} if self.frame.policy.decisions else {})

    def lift(self, leaves: Sequence[int], role: Role) -> float:
        """Of the quarter of the rows that these leaves score highest. Tied rows share their outcomes."""
        if self.frame.target.is_interval:
            scores, weights, outcomes = self.figures()[:, 0], self.sizes(role), self._sums[role, :, 0]
        else:
            scores, weights, outcomes = self._posteriors[:, 0], self._weighted(role).sum(1), self._weighted(role)[:, 0]
        ranks = np.unique(-scores[leaves], return_inverse=True)[1] + 1
        depths, found = (np.bincount(ranks, values[leaves]).cumsum() for values in (weights, outcomes))
        top = np.interp(_TOP_SHARE * depths[-1], depths, found)
        return float(top / _TOP_SHARE / found[-1]) if found[-1] else 1.0

    @property
    def _totals(self) -> Array:
        return np.asarray(self._sums if self.frame.target.is_interval else self._weights)

    def _weighted(self, role: Role) -> Array:
        return np.asarray(self._weights[role] * self.frame.policy.class_factors(self._weights[role, 0].tolist()))

    @cached_property
    def _posteriors(self) -> Array:
        weights = self._weighted(Role.TRAIN)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @cached_property
    def _profits(self) -> Array:
        """By role. Costs may differ from row to row, and so may the decision within a node."""
        frame, policy, plan = self.frame, self.frame.policy, Plan()
        aliases = {name: f"cost{at}" for at, name in enumerate(policy.cost_columns)}
        values = {alias: frame.columns[name] for name, alias in aliases.items()}
        rows = self._rows({"actual": frame.outcome, "weight": assessment_weight(frame), **values}, self.roles)
        read = {name: plan.read(name, raw(name)) for name in ("role", "node", "weight", "actual", *values)}
        costs = costs_of(policy, {name: read[alias] for name, alias in aliases.items()})
        posteriors = [plan.read("p", raw(f"p{at}")) for at in range(len(frame.target.levels))]
        matrix = [decision.payoffs for decision in policy.decisions]
        choice, _ = choose(plan, policy, posteriors, matrix, costs)
        outputs = {**read, "profit": lookup(choice, enumerate(payoffs(read["actual"], matrix, costs)))}
        decided = plan.query(statement("tree/node_rows", rows=rows, nodes=self._nodes()), outputs)
        profits, weights = np.zeros((2, len(Role), len(self.shape.nodes)))
        for role, node, profit, weight in frame.engine.rows(statement("tree/node_profits", rows=decided)):
            profits[role, node], weights[role, node] = profit, weight
        return np.asarray(profits / np.where(weights[:, :1] > 0, weights[:, :1], 1))

    def _leaf_totals(self, roles: Sequence[Role]) -> list[tuple[Any, ...]]:
        frame = self.frame
        stratum = literal(0) if frame.target.is_interval else frame.outcome
        rows = self._rows({"stratum": stratum, "outcome": frame.outcome, "weight": frame.weight}, roles)
        return frame.engine.rows(statement("tree/leaf_totals", rows=rows, centre=self._centre))

    def _nodes(self) -> Expr:
        numbers = {leaf: number for number, leaf in enumerate(self.shape.leaves(), start=1)}
        below = [self.shape.leaves(at) for at in range(len(self.shape.nodes))]
        columns = {
            "node": list(range(len(below))),
            "first_leaf": [numbers[leaves[0]] for leaves in below],
            "last_leaf": [numbers[leaves[-1]] for leaves in below],
            **{f"p{at}": shares for at, shares in enumerate(self._posteriors.T.tolist())},
        }
        return sql("SELECT $all", all=named({name: sql("unnest([$x])", x=x) for name, x in columns.items()}))

    def _rows(self, values: Mapping[str, Value], roles: Sequence[Role]) -> Expr:
        frame = self.frame
        wanted = sql("$role IN ($roles)", role=frame.role, roles=[int(role) for role in roles])
        selected = named({"role": frame.role, "leaf": self._leaf, **values})
        return frame.select(selected, role=None, where=None if frame.roles == set(roles) else wanted)


def _class_squared_errors(weights: Array, probabilities: Array) -> Array:
    squares = (probabilities**2).sum(axis=1, keepdims=True)
    return np.asarray((weights * (squares - 2 * probabilities + 1)).sum(axis=1))
