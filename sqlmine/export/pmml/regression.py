"""A regression as a RegressionModel."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from sqlmine.core.plan import Plan
from sqlmine.core.spec import Scores
from sqlmine.export.pmml.elements import FieldName, Native, categories, element
from sqlmine.models.regression.fitted import Contribution, Regression
from sqlmine.prep.encoding import is_missing
from sqlmine.sqlgen import Expr, case


class _Predictor(NamedTuple):
    field: Expr
    coefficient: float
    category: str | None = None

    def written(self, field: FieldName) -> Element:
        tag = "NumericPredictor" if self.category is None else "CategoricalPredictor"
        return element(tag, name=field(self.field), value=self.category, coefficient=self.coefficient)


class NativeRegression(Native):
    tag = "RegressionModel"

    def __init__(self, model: Regression, levels: Sequence[str]) -> None:
        super().__init__(levels, model.inputs)
        self._model = model
        self._fields: dict[str, Expr] = {}
        self._equations: list[list[_Predictor]] = []

    @property
    def is_ordinal(self) -> bool:
        return self._model.ordinal and len(self.levels) > 2

    def score(self, plan: Plan, columns: Mapping[str, Expr]) -> Scores:
        model = self._model
        self._equations = [
            [predictor for part in equation for predictor in self._predictors(plan, columns, part)]
            for equation in model.equations
        ]
        outputs = self.predict(plan)
        if model.baseline and model.inputs:
            gaps = plan.define("gaps", "incomplete", model.has_gaps(columns))
            outputs = [case([(gaps, usual)], own) for usual, own in zip(model.baseline, outputs, strict=True)]
        return self.scores(outputs, {})

    def _predictors(self, plan: Plan, columns: Mapping[str, Expr], part: Contribution) -> Iterator[_Predictor]:
        def field(name: str, value: Expr) -> Expr:
            if name not in self._fields:  # equations share their fields
                self._fields[name] = self.read(plan, name, value)
            return self._fields[name]

        name, *others = names = part.numbers + part.classes
        x = columns[name]
        if others:  # an interaction is one derived field, with its weights inside
            alone = {"link": None, "intercepts": (0.0,), "equations": ((part,),), "baseline": None}
            value = self._model.model_copy(update=alone).score(plan, columns).prediction
            assert value is not None
            yield _Predictor(self.read(plan, " by ".join(names), value), 1.0)
        elif part.numbers:
            [number] = (one for one in self._model.numbers if one.name == name)
            yield _Predictor(field(f"{name} filled", number.value(x)), part.weights[0])
            if part.if_missing:
                yield _Predictor(field(f"{name} missing", case([(is_missing(x), 1.0)], 0.0)), part.if_missing)
        else:
            [classes] = (one for one in self._model.classes if one.name == name)
            labels: list[str] = []
            for label in (*classes.labels, "(unseen)"):
                labels.append(label + "_" * (max(map(len, labels)) if label in labels else 0))
            category = field(f"{name} category", classes.choose(x, labels, classes.is_pooled(x), labels[-1]))
            usual = sum(share * weight for share, weight in zip(classes.shares, part.weights, strict=True))
            yield from (_Predictor(category, *pair) for pair in zip((*part.weights, usual), labels, strict=True))

    def attributes(self) -> dict[str, object]:
        is_nominal = len(self.levels) > 2 and not self.is_ordinal
        return {"normalizationMethod": "softmax" if is_nominal else self._model.link}

    def body(self, field: FieldName) -> list[Element]:
        """The last level has no equation of its own. The schema wants numbers before categories."""
        intercepts = self._model.intercepts
        equations = self._equations * (len(intercepts) // len(self._equations))
        tables = [*zip(intercepts, equations, strict=True), (0.0, [])]
        return [
            element(
                "RegressionTable",
                (one.written(field) for one in sorted(predictors, key=lambda one: one.category is not None)),
                intercept=intercept,
                targetCategory=level,
            )
            for level, (intercept, predictors) in zip(categories(self.levels), tables, strict=False)
        ]
