"""One version of a model: everything that scoring needs, as a JSON document."""

import json
from datetime import datetime
from typing import Any, Self

from pydantic import Field, ValidationError

from sqlmine.core.kinds import KINDS
from sqlmine.core.plan import Plan
from sqlmine.core.policy import Policy
from sqlmine.core.scoring import read_source, score_columns
from sqlmine.core.spec import AnyFitted
from sqlmine.core.variables import Variable
from sqlmine.data.files import Reading
from sqlmine.data.source import Origin
from sqlmine.decide.decided import Decided
from sqlmine.errors import WarehouseError
from sqlmine.options import Frozen
from sqlmine.prep.layout import Layout
from sqlmine.sqlgen import Expr, literal

FORMAT = 1


def damaged(label: str, cause: str) -> WarehouseError:
    return WarehouseError(f"The stored model {label} is damaged ({cause}). Use another version, or refit.")


class Version(Frozen):
    format: int = FORMAT
    name: str
    number: int
    created_at: datetime
    kind: str
    options: dict[str, Any]  # as they were given
    origin: Origin
    tables: tuple[str, ...]  # behind the origin; sqlmine never replaces them
    fingerprint: str  # of the whole data
    assessed_rows: str  # equal for two versions whose rows, outcomes, frequencies and roles are
    layout: Layout
    inputs: tuple[Variable, ...]
    fitted: AnyFitted
    rivals: tuple[str, ...] = ()  # the versions that a flow's champion was chosen from
    reading: Reading = Field(default_factory=Reading)  # of the fitted file, for those to be scored

    @property
    def label(self) -> str:
        return f"{self.name}@{self.number}"

    @property
    def policy(self) -> Policy:
        return self.fitted.policy if isinstance(self.fitted, Decided) else Policy()

    @property
    def predicts(self) -> bool:
        """A kind that predicts nothing may still have had a target, for its steps."""
        return bool(KINDS[self.kind].target_levels)

    def to_json(self) -> str:
        return self.model_dump_json()

    @classmethod
    def from_json(cls, document: str, label: str) -> Self:
        try:
            stored = json.loads(document)
            if (written := stored["format"]) > FORMAT:
                raise WarehouseError(
                    f"The model {label} is in format {written}, and this sqlmine reads up to {FORMAT}. Upgrade sqlmine."
                )
            return cls.model_validate(stored)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else "it is not a model's JSON"
            raise damaged(label, cause) from None

    def plan(self, reasons: int = 0, *, details: bool = False) -> tuple[Plan, dict[str, Expr]]:
        """The plan from raw columns, and its score columns."""
        plan = Plan()
        inputs = read_source(plan, self.inputs)
        try:
            scores = self.fitted.score(plan, inputs)
            columns = score_columns(scores, self.layout.target) | dict(scores.details if details else {})
        except Exception as error:  # a fresh fit has been scored already, in its assessment
            raise damaged(self.label, "its parts do not fit together") from error
        warnings = plan.warnings()  # before the reasons, which score the row again
        if reasons:
            from sqlmine.explain.reasons import reason_columns  # which imports every kind that has them

            columns |= reason_columns(plan, self.fitted, inputs, reasons)
        return plan, {**columns, "warnings": warnings, "model_version": literal(self.number)}

    def scoring(self, source: Expr, reasons: int = 0, *, in_order: bool = False) -> Expr:
        """The scores of any relation that has the inputs, followed by its own columns."""
        plan, columns = self.plan(reasons)
        return plan.query_beside_source(source, columns, in_order=in_order)

    def scoring_with_roles(self) -> Expr:
        """The scores of the fitted data, with each row's data role."""
        plan, columns = self.plan()
        role = plan.read("data_role", self.layout.data_role())
        return plan.query_beside_source(self.origin.relation(), {**columns, "data_role": role})
