"""PMML is scored by JPMML, the reference evaluator, on the rows that `verify` would use."""

import shutil
from importlib.util import find_spec
from xml.etree.ElementTree import fromstring

import pandas as pd
import pytest
from servers import require

from sqlmine import PCA, DataError, Linear, Logistic, Tree
from sqlmine.export.probes import awkward_rows
from sqlmine.sqlgen import sql, table

pytestmark = pytest.mark.xdist_group("pmml")  # they share one Java process

GRADES = ["low ${{", "O'k", "high"]
PRIORS = {"priors": {1: 0.1, 0: 0.9}, "decisions": {"mail": {1: 6, 0: -1}, "<skip>": {1: 0, 0: 0}}}
STEPS = [
    {"kind": "derive", "columns": {"ratio": '"Income" / "order"', "both": "owner AND answer = 'yes'"}},
    {"kind": "tree", "max_depth": 2},
    {"kind": "balance", "method": "downsample"},
]
MODELS = {
    "logit": (Logistic(max_levels=9), "bought", {}),
    "probit with priors": (Logistic(link="probit"), "bought", PRIORS),
    "no imputation": (Logistic(link="cloglog", impute="none"), "bought", {}),
    "nominal": (Logistic(), "grade", {}),
    "a prior of 0": (Logistic(), "grade", {"priors": dict(zip(GRADES, (0, 1, 3), strict=True))}),
    "ordinal": (Logistic(), "grade", {"order": GRADES}),
    "ordinal with priors": (Logistic(), "grade", {"order": GRADES, "priors": dict.fromkeys(GRADES, 1)}),
    "interactions": (Linear(interactions=["order*owner", "answer*owner"]), "amount", {}),
    "logged": (Linear(), "amount", {"log_target": True}),
    "tree": (Tree(max_branches=3, max_levels=9), "bought", PRIORS),
    "surrogates": (Tree(surrogates=2), "grade", {}),
    "regression tree": (Tree(subtree=6), "amount", {}),
    "prepared": (Logistic(), "bought", {"prepare": STEPS}),
    "transformed": (Linear(), "amount", {"prepare": [{"kind": "transform", "method": "max-normal"}]}),
}


@pytest.fixture(scope="module")
def evaluator():
    require(find_spec("jpmml_evaluator") and shutil.which("java"), "jpmml-evaluator or Java")
    from jpmml_evaluator import make_evaluator

    return lambda document: make_evaluator(document.encode())


def rows_to_try(model, people):
    variables, (plan, scores) = model.stored.inputs, model.stored.plan()
    usual = people.head(100).astype(object).where(people.notna(), None).to_dict("records")
    with model.engine.job():
        awkward = awkward_rows(model.engine, plan.query(table("source"), scores), variables, usual)
        return model.engine.records(sql("SELECT * FROM $rows", rows=awkward)) + usual


@pytest.mark.parametrize("name", MODELS)
def test_an_independent_evaluator_gives_the_models_scores(fit, people, evaluator, name):
    spec, target, options = MODELS[name]
    model = fit(spec, target, name=f"pmml {name}", **options)
    inputs = [variable.name for variable in model.stored.inputs]
    rows = pd.DataFrame(rows_to_try(model, people), dtype=object)[inputs]
    found = evaluator(model.pmml()).evaluateAll(rows)
    assert "errors" not in found, found["errors"].dropna().iloc[0]
    expected = model.score(rows).drop(columns=[*inputs, "warnings", "model_version"])
    for column, values in [*expected.items(), (target, expected["prediction"])]:
        wanted = pytest.approx(list(values), rel=1e-9, abs=1e-9) if values.dtype.kind == "f" else list(values)
        assert list(found[column]) == wanted, column


def test_a_plain_regression_is_a_regression_model_with_the_fits_coefficients(fit):
    model = fit(Linear(), "amount", name="line", inputs=["order"])
    [equation] = fromstring(model.pmml()).findall("{*}RegressionModel/{*}RegressionTable")
    written = [float(equation.get("intercept")), float(equation[0].get("coefficient"))]
    assert written == list(model.result("coefficients")["estimate"])


def test_what_pmml_cannot_say_is_refused(fit, warehouse, people):
    with pytest.raises(DataError, match="regressions and trees"):
        fit(PCA(), None, name="components", inputs=["Income", "order"]).pmml()
    with pytest.raises(DataError, match="XML cannot hold"):
        warehouse.fit(Linear(), people.replace("yes", "y\x01"), target="amount", inputs="answer").pmml()
    dated = fit(Linear(), "amount", name="dated", inputs="order", prepare=[{"kind": "date-parts", "inputs": "seen"}])
    with pytest.raises(DataError, match="exactly for PMML"):
        dated.pmml()
