"""Preparation steps before any model, or published alone."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import cast

from pydantic import Field

from sqlmine.core.frame import Frame
from sqlmine.core.plan import Plan
from sqlmine.core.results import merge
from sqlmine.core.spec import AnyFitted, Fitted, Scores, Spec
from sqlmine.core.variables import Measurement
from sqlmine.decide.formulas import corrected
from sqlmine.errors import DataError, OptionError
from sqlmine.sqlgen import Expr
from sqlmine.steps import Steps
from sqlmine.steps.chain import fit_steps, needed, replay
from sqlmine.steps.derivation import Derivation

_VIEW_COLUMNS = ("warnings", "model_version", "data_role")


class _Replayed(Fitted):
    derivations: tuple[AnyFitted, ...]
    reads: tuple[str, ...]

    @property
    def inputs(self) -> tuple[str, ...]:
        return self.reads

    def replay(self, plan: Plan, columns: Mapping[str, Expr]) -> tuple[dict[str, Expr], dict[str, str]]:
        return replay(plan, cast(tuple[Derivation, ...], self.derivations), columns)


class Piped(_Replayed):
    """A model with the steps that it uses, and no others."""

    model: AnyFitted
    factors: tuple[tuple[float, ...], ...] = ()  # that undo each balancing

    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        prepared, originals = self.replay(plan, columns)
        with plan.blaming(originals):
            scores = self.model.score(plan, prepared)
        for factors in self.factors:
            scores = replace(scores, probabilities=corrected(plan, scores.probabilities, factors))
        return scores


class PreparedColumns(_Replayed):
    outputs: tuple[str, ...]

    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        prepared, _ = self.replay(plan, columns)
        return Scores(extras={name: prepared[name] for name in self.outputs})


class _WithSteps(Spec):
    prepare: Steps = Field((), description="The preparation steps, in order.")

    @property
    def reads_other_rows(self) -> bool:
        return any(step.reads_other_rows for step in self.prepare)

    def carried(self, columns: Collection[str]) -> list[str]:
        return [name for step in self.prepare for name in step.carried(columns)]


class Pipeline(_WithSteps):
    """Steps, then a model of what they leave."""

    model: Spec

    @property
    def supported_levels(self) -> tuple[Measurement, ...]:
        return self.model.supported_levels

    @property
    def reads_other_rows(self) -> bool:
        return super().reads_other_rows or self.model.reads_other_rows

    @property
    def fills_gaps(self) -> bool:
        return self.model.fills_gaps

    def carried(self, columns: Collection[str]) -> list[str]:
        return [*super().carried(columns), *self.model.carried(columns)]

    def fit(self, frame: Frame) -> Fitted:
        chain = fit_steps(frame, self.prepare, self.model.carried(frame.columns))
        model = self.model.fit(chain.frame)
        derivations, reads = needed(chain.derivations, model.inputs)
        return Piped(
            derivations=tuple(derivations),
            reads=tuple(reads),
            model=model,
            factors=chain.factors,
            results=merge(chain.results, model.results),
        )


class Prepare(_WithSteps):
    """Steps without a model: the view has the columns that they make."""

    kind = "prepare"
    target_levels = ()

    def fit(self, frame: Frame) -> Fitted:
        if not self.prepare:
            raise OptionError('Give the steps with --prepare, as in "{kind: transform, method: log}".', "prepare")
        chain = fit_steps(frame, self.prepare, for_model=False)
        made = {variable.name for derivation in chain.derivations for variable in derivation.makes}
        outputs = [variable.name for variable in chain.frame.inputs if variable.name in made]
        if clash := [name for name in outputs if name.casefold() in _VIEW_COLUMNS]:
            raise DataError(f"The view has a column {clash[0]!r} of its own. Rename the data's, or --exclude it.")
        derivations, reads = needed(chain.derivations, outputs)
        return PreparedColumns(
            derivations=tuple(derivations), reads=tuple(reads), outputs=tuple(outputs), results=chain.results
        )


def with_steps(model: Spec, steps: Steps) -> Spec:
    return (
        model.model_copy(update={"prepare": steps})
        if isinstance(model, Prepare)
        else Pipeline(prepare=steps, model=model)
    )
