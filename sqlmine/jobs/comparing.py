"""Rank models that were assessed on the same rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlmine.compose.cross_validation import CROSS_VALIDATION
from sqlmine.core.frame import Role
from sqlmine.core.policy import Policy
from sqlmine.core.results import Results, result
from sqlmine.core.variables import Variable
from sqlmine.errors import DataError, OptionError, listing, suggestion
from sqlmine.store.version import Version

# The metrics that can rank, and whether more is better.
HIGHER_IS_BETTER = {
    **dict.fromkeys(("profit", "auc", "gini", "ks", "accuracy", "r_squared", "f1"), True),
    **dict.fromkeys(("sensitivity", "specificity", "precision", "npv"), True),
    **dict.fromkeys(("loss", "log_loss", "ase", "mse", "rmse", "mae", "mape", "misclassification"), False),
    **dict.fromkeys(("false_negative_rate", "false_positive_rate"), False),
}
_OF_AMOUNTS = ("ase", "mse", "rmse", "mae", "mape", "r_squared")
_OF_CLASSES = ("log_loss", "ase", "misclassification", "accuracy", "auc", "gini", "ks")
_BESIDE = ("auc", "log_loss", "misclassification", "rmse", "r_squared")
_DECIDING = {
    Role.VALIDATE.label: "validation rows",
    CROSS_VALIDATION: "held-out folds",
    Role.TRAIN.label: "training rows (there are no validation rows)",
}


@result("comparison")
class Standing(NamedTuple):
    """The rivals of a flow's champion by data role. Only the role marked `decides` ranked them."""

    rank: int
    rival: str
    kind: str
    data_role: str
    decides: bool
    metric: str
    value: float | None
    auc: float | None
    log_loss: float | None
    misclassification: float | None
    rmse: float | None
    r_squared: float | None
    weighted: bool
    reason: str | None


@dataclass(frozen=True)
class Rival:
    label: str
    version: Version
    results: Results

    def figures(self, role: str) -> Mapping[str, float | None]:
        return {row["metric"]: row["value"] for row in self.results["metrics"] if row["data_role"] == role}


def check_metric(metric: str | None) -> None:
    if metric is not None and metric not in HIGHER_IS_BETTER:
        raise OptionError(f"Models cannot be ranked by {metric!r}. {suggestion(metric, HIGHER_IS_BETTER)}", "metric")


def check_metric_suits(metric: str | None, target: Variable, policy: Policy) -> None:
    others = HIGHER_IS_BETTER.keys() - {*_OF_AMOUNTS, *_OF_CLASSES, "profit", "loss"}
    suited = _OF_AMOUNTS if target.is_interval else (*_OF_CLASSES, *sorted(others) * (target.level == "binary"))
    if metric not in (None, *suited, *[policy.measure] * bool(policy.decisions)):
        raise OptionError(f"These models will have no {metric}. Choose from {listing(suited, most=20)}.")


def compare(rivals: Sequence[Rival], metric: str | None = None) -> list[Standing]:
    """The best first. Validation rows decide, else cross-validation, else training rows; test rows never do."""
    check_metric(metric)
    _check_comparable(rivals)
    first = rivals[0].version
    role = next(role for role in _DECIDING if all(rival.figures(role) for rival in rivals))
    error = "ase" if first.layout.target.is_interval else "log_loss"
    same_decisions = all(rival.version.policy == first.policy for rival in rivals)
    metric = metric or (first.policy.measure if first.policy.decisions and same_decisions else error)
    if metric in ("profit", "loss") and not same_decisions:
        raise DataError(
            f"The models have different decisions, so their {metric} cannot rank them. Align them with `decide`."
        )
    if lacking := [rival.label for rival in rivals if rival.figures(role).get(metric) is None]:
        raise DataError(f"{listing(lacking)} has no {metric} on {_DECIDING[role]}. Rank by another --metric.")

    def badness(rival: Rival, name: str) -> float:
        value = float(rival.figures(role)[name] or 0)
        return float(f"{-value if HIGHER_IS_BETTER[name] else value:.10g}")  # rounding must not break a tie

    ranked = sorted(
        rivals, key=lambda rival: (badness(rival, metric), badness(rival, error), len(rival.version.inputs))
    )
    roles = dict.fromkeys(row["data_role"] for rival in rivals for row in rival.results["metrics"])
    return [
        Standing(
            rank,
            rival.label,
            rival.version.kind,
            shown,
            shown == role,
            metric,
            rival.figures(shown).get(metric),
            **{name: rival.figures(shown).get(name) for name in _BESIDE},
            weighted=first.policy.priors is not None,
            reason=_reason(ranked, role, metric, error) if rank == 1 and shown == role else None,
        )
        for rank, rival in enumerate(ranked, start=1)
        for shown in roles
        if rival.figures(shown)
    ]


def _check_comparable(rivals: Sequence[Rival]) -> None:
    if unassessed := [rival.label for rival in rivals if "gains" not in rival.results]:
        raise DataError(f"{listing(unassessed)} has no target, so there is nothing to rank it by.")
    first = rivals[0]
    for rival in rivals[1:]:
        pair, one, other = f"{first.label!r} and {rival.label!r}", first.version, rival.version
        if one.layout.target != other.layout.target:
            raise DataError(f"{pair} have different targets, target levels or events, so they cannot be ranked.")
        if one.assessed_rows != other.assessed_rows:
            raise DataError(
                f"{pair} were assessed on different rows, so they cannot be ranked. "
                "Refit them on the same data with the same --key, --partition and --seed, or in one flow."
            )
        if one.policy.priors != other.policy.priors:
            raise DataError(f"{pair} were assessed under different priors. Align them with `decide`.")


def _reason(ranked: Sequence[Rival], role: str, metric: str, error: str) -> str:
    if len(ranked) == 1:
        return f"{ranked[0].label} is the only model with a target."
    (winner, best), (second, next_best) = ((r.label, float(r.figures(role)[metric] or 0)) for r in ranked[:2])
    rows = _DECIDING[role]
    if math.isclose(best, next_best, rel_tol=1e-9):
        fallback = "" if metric == error else f"the lower {error}, then to "
        return f"{winner} ties with {second} in {metric} on {rows}; ties go to {fallback}fewer inputs."
    extreme = "highest" if HIGHER_IS_BETTER[metric] else "lowest"
    digits = next(n for n in range(4, 12) if f"{best:.{n}g}" != f"{next_best:.{n}g}")
    shown, beaten = (f"{float(f'{value:.{digits}g}'):,.12g}" for value in (best, next_best))
    return f"{winner} has the {extreme} {metric} on {rows}: {shown}, against {beaten} for {second}."
