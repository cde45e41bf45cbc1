"""A second model that learns from the predictions of several others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from pydantic import Field

from sqlmine.compose.ensembles.members import (
    Ensemble,
    FittedEnsemble,
    Member,
    MemberRow,
    Members,
    kind_of,
    member_results,
)
from sqlmine.core import progress
from sqlmine.core.frame import Frame, Role
from sqlmine.core.plan import Plan
from sqlmine.core.results import merge
from sqlmine.core.scoring import read_frame
from sqlmine.core.spec import AnyFitted, Fitted, Scores, Spec
from sqlmine.core.variables import Variable, raw
from sqlmine.models.regression import Linear, Logistic
from sqlmine.models.tree import Tree
from sqlmine.prep.folds import folds
from sqlmine.sqlgen import Expr, literal, sql, union_all

_SOFTENING = 1e-3  # keeps the log-odds of a member that is certain within about 7
_OF_THE_COMBINER = ("coefficients", "effects", "warnings")  # the results that are passed on


def _predictions(members: Sequence[Fitted], plan: Plan, columns: Mapping[str, Expr]) -> list[Expr]:
    """Each member's prediction, or its log-odds of each level against the last."""
    values = []
    for scores in (member.score(plan, columns) for member in members):
        if scores.prediction is not None:
            values.append(scores.prediction)
        for p in scores.probabilities[:-1]:
            log_odds = sql("ln(($p + $soft) / ($last + $soft))", p=p, last=scores.probabilities[-1], soft=_SOFTENING)
            values.append(plan.define("log_odds", "log_odds", log_odds))
    return values


class Stack(FittedEnsemble):
    names: tuple[str, ...]  # of the members' predictions, as the combiner knows them
    combiner: AnyFitted

    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        predictions = dict(zip(self.names, _predictions(self.members, plan, columns), strict=True))
        return replace(self.combiner.score(plan, predictions), extras={}, details={})


class Stacking(Ensemble):
    """A model of several models' out-of-fold predictions."""

    kind = "stacking"
    target_levels = ("binary", "ordinal", "nominal", "interval")

    members: Members = Field(
        (), title="--member MODEL", description="A model to stack; repeat it. By default a regression and a tree."
    )
    combiner: Member | None = Field(None, description="The model of their predictions. By default a regression.")
    stacking_folds: int = Field(5, ge=2, le=100, description="The folds that give the out-of-fold predictions.")
    in_sample: bool = Field(False, description="Combine predictions of the rows that the members were fitted on.")

    @property
    def parts(self) -> Sequence[tuple[Spec, int]]:
        times = 1 if self.in_sample else 1 + self.stacking_folds
        return [*((member, times) for member in self.members), *([(self.combiner, 1)] if self.combiner else [])]

    @property
    def fills_gaps(self) -> bool:
        """The default members include a regression. The combiner meets no gaps."""
        return not self.members or any(member.fills_gaps for member in self.members)

    def fit(self, frame: Frame) -> Fitted:
        regression = Linear if frame.target.is_interval else Logistic
        specs = [self.shaped(member) for member in self.members or (regression(), Tree())]
        levels = [f" {level}" for level in frame.target.levels[:-1]] if len(frame.target.levels) > 2 else [""]
        names = [f"{at} {kind_of(spec)}{level}" for at, spec in enumerate(specs, start=1) for level in levels]
        with frame.engine.scratch_scope():
            members = [spec.fit(frame) for spec in specs]
            parts = [_predicted(members, frame, Role.VALIDATE, Role.VALIDATE)] * (Role.VALIDATE in frame.roles)
            if self.in_sample:
                parts.append(_predicted(members, frame, Role.TRAIN, Role.TRAIN))
            for number, fold in enumerate(() if self.in_sample else folds(frame, self.stacking_folds), start=1):
                progress(f"Stacking: fold {number} of {self.stacking_folds}")
                with frame.engine.scratch_scope():
                    partial = [spec.fit(fold) for spec in specs]
                parts.append(_predicted(partial, fold, Role.TEST, Role.TRAIN))
            combiner = (self.combiner or regression()).fit(_frame_of(frame, parts, names))
        rows = (MemberRow(at, kind_of(spec), None) for at, spec in enumerate(specs, start=1))
        combined = {name: records for name, records in combiner.results.items() if name in _OF_THE_COMBINER}
        results = merge(member_results(members, rows), combined)
        return Stack(members=tuple(members), names=tuple(names), combiner=combiner, results=results)


def _predicted(members: Sequence[Fitted], frame: Frame, role: Role, as_role: Role) -> Expr:
    plan = Plan()
    needed = [*dict.fromkeys(name for member in members for name in member.inputs), *frame.policy.cost_columns]
    columns = read_frame(plan, frame, needed)
    values = [*_predictions(members, plan, columns), *(columns[name] for name in frame.policy.cost_columns)]
    parts = {
        "outcome": frame.outcome,
        "weight": frame.weight,
        "identity": frame.identity,
        "role": literal(int(as_role)),
    }
    outputs = {f"c{at}": value for at, value in enumerate(values)} | {n: plan.read(n, x) for n, x in parts.items()}
    return sql("FROM $rows", rows=frame.engine.scratch(plan.query(frame.relation, outputs, frame.filter(role))))


def _frame_of(frame: Frame, parts: list[Expr], names: Sequence[str]) -> Frame:
    """The members' predictions as inputs, with the costs that a combiner's own choices may need."""
    variables = [
        Variable(name=name, level="interval", storage="number") for name in (*names, *frame.policy.cost_columns)
    ]
    return replace(
        frame,
        relation=frame.engine.scratch(sql("FROM $rows AS predicted", rows=union_all(parts))),
        inputs=tuple(variables[: len(names)]),
        carried=tuple(variables[len(names) :]),
        columns={variable.name: raw(f"c{at}") for at, variable in enumerate(variables)},
        outcome=raw("outcome"),
        weight=raw("weight") if frame.is_weighted else frame.weight,
        identity=raw("identity"),
        role=raw("role"),
        roles=frame.roles - {Role.TEST},
        condition=None,
    )
