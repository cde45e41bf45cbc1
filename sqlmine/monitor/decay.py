"""Whether the model still does on new outcomes what it did on its validation rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from sqlmine.assess.assessment import metrics_of
from sqlmine.assess.ranking import gains
from sqlmine.assess.scored import scored_rows
from sqlmine.core.frame import Frame
from sqlmine.core.results import Record, Results, tabulate
from sqlmine.core.spec import Fitted
from sqlmine.core.summary import totals
from sqlmine.monitor.checks import Check, Limits, status

_TOP = 0.1


@dataclass(frozen=True)
class _Performance:
    metrics: dict[str, float | None]
    lift: float | None  # of the top tenth
    calibration: float | None  # actual over predicted
    predicted: float  # the mean score

    @classmethod
    def of(cls, metrics: list[Record], bins: list[Record]) -> Self:
        predicted = sum(row["predicted"] * row["n"] for row in bins)
        return cls(
            {row["metric"]: row["value"] for row in metrics},
            next(row["cumulative_lift"] for row in bins if row["depth"] >= _TOP - 1e-9),
            sum(row["total"] for row in bins) / predicted if predicted else None,
            predicted / sum(row["n"] for row in bins),
        )


def decay(fitted: Fitted, frame: Frame, stored: Results, limits: Limits) -> Iterator[Check]:
    """All of the frame's rows are in the training role. Its policy has priors only if they should weight it."""
    role = "validate" if any(row["data_role"] == "validate" for row in stored["gains"]) else "train"
    metrics, bins = ([row for row in stored[name] if row["data_role"] == role] for name in ("metrics", "gains"))
    scored = frame.engine.scratch(scored_rows(fitted, frame))
    found = tabulate([*metrics_of(frame, scored), *gains(frame.engine, scored, len(bins))])
    then, now = _Performance.of(metrics, bins), _Performance.of(found["metrics"], found["gains"])
    # Three standard errors, roughly, of a ratio that rests on so many of the rarer outcome as the model expects.
    expected = 1.0 if frame.target.is_interval else min(now.predicted, 1 - now.predicted)
    noise = 3 / math.sqrt(max(totals(frame).rows * expected, 1e-9))

    fit = "r_squared" if frame.target.is_interval else "auc"
    yield _not_below(fit, then.metrics[fit], now.metrics[fit], limits.max_auc_drop, noise * 0.3)
    if _is_ratio_meaningful(frame, bins):
        lift = then.lift or 0
        yield _not_below("lift", then.lift, now.lift, limits.max_decay * lift, noise * math.sqrt(lift / _TOP) / 2)
    if now.calibration is not None and _is_ratio_meaningful(frame, bins):
        excess = abs(now.calibration - 1) - limits.max_decay
        verdict = status(excess, noise * (1 + noise / 3) - limits.max_decay)  # a small count is skewed
        yield Check("calibration", None, then.calibration, now.calibration, limits.max_decay, verdict)
    if frame.policy.decisions:
        name, sign = frame.policy.measure, frame.policy.sign
        was, best = then.metrics.get(name), then.metrics.get(f"best_{name}")
        yield _not_below(
            name, was, now.metrics.get(name), limits.max_decay * abs(was or 0), noise * abs(best or 0) / 2, sign
        )


def _is_ratio_meaningful(frame: Frame, bins: list[Record]) -> bool:
    """Totals of an amount that can be negative may lie near 0 by accident."""
    return not frame.target.is_interval or all(row["response"] >= 0 for row in bins)


def _not_below(
    check: str, then: float | None, now: float | None, allowed: float, noise: float, sign: float = 1
) -> Check:
    """With `sign` -1, not above."""
    if then is None or now is None:
        return Check(check, None, then, now, None, "unknown")
    return Check(check, None, then, now, then - sign * allowed, status(sign * (then - now) - allowed, noise - allowed))
