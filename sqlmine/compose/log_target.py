"""Fit any model to the logarithm of an amount, and predict the amount itself."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from sqlmine.assess.assessment import assess
from sqlmine.assess.scored import scored_rows
from sqlmine.core.frame import Frame, Role
from sqlmine.core.plan import Plan
from sqlmine.core.results import VIEWS, merge
from sqlmine.core.spec import AnyFitted, Fitted, Scores, Spec
from sqlmine.core.summary import outcome_range
from sqlmine.errors import OptionError
from sqlmine.sqlgen import Expr, case, sql
from sqlmine.sqlgen.maths import bounded_exp

_KEPT = ("ase", "rmse", "mae", "r_squared")

VIEWS["log_gains"] = replace(VIEWS["gains"], name="log_gains", description="A logged target's gains on the log scale.")


class Unlogged(Fitted):
    model: AnyFitted
    shift: float
    # The training mean of exp(residual). Without it, predictions would be medians, and totals too low.
    smearing: float
    ceiling: float  # since exp turns one extreme input into an absurd prediction

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.model.inputs

    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        logged = self.model.score(plan, columns)
        assert logged.prediction is not None
        amount = sql(
            "$smearing * $x - $shift",
            smearing=self.smearing,
            x=bounded_exp(logged.prediction),
            shift=self.shift,
        )
        extras = {"log_prediction": logged.prediction, **logged.extras}
        amount = plan.define("amounts", "amount", amount)
        is_beyond = sql("$amount > $ceiling", amount=amount, ceiling=self.ceiling)
        plan.flag(is_beyond, "prediction: held at twice the largest training amount")
        return Scores(prediction=plan.define("held", "held", case([(is_beyond, self.ceiling)], amount)), extras=extras)


class LogTarget(Spec):
    """ln(y + 1 - min(0, training minimum))."""

    model: Spec

    def carried(self, columns: Collection[str]) -> list[str]:
        return self.model.carried(columns)

    @property
    def reads_other_rows(self) -> bool:
        return self.model.reads_other_rows

    def fit(self, frame: Frame) -> Fitted:
        if not frame.target.is_interval:
            raise OptionError(f"--log-target needs an interval target, and {frame.target.name!r} has classes.")
        least, largest = outcome_range(frame)
        shift = 1 - min(0.0, least)
        shifted = sql("$y + $shift", y=frame.outcome, shift=shift)
        logged = replace(frame.where(sql("$y > 0", y=shifted)), outcome=sql("ln($y)", y=shifted))
        model = self.model.fit(logged)
        smearing = "SELECT sum(weight * exp(outcome - score)) / sum(weight) FROM $scored AS scored"
        on_log_scale = assess(model, logged)
        metrics = [
            {**row, "metric": f"log_{row['metric']}"} for row in on_log_scale["metrics"] if row["metric"] in _KEPT
        ]
        return Unlogged(
            model=model,
            shift=shift,
            ceiling=2 * (largest + shift) - shift,
            smearing=frame.engine.value(sql(smearing, scored=scored_rows(model, logged, Role.TRAIN))),
            results=merge(model.results, {"metrics": metrics, "log_gains": on_log_scale["gains"]}),
        )
