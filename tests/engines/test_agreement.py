"""The same commands give the same results on every engine."""

from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from simulated import INPUTS, customers

import sqlmine
from sqlmine.models.passes import summing

DATA = customers(400).assign(
    code=lambda rows: np.resize([1e-5, 2.5e-4, 0.5, 3, 12345678.5], len(rows)),
    day=lambda rows: pd.Timestamp("2024-01-01") + pd.to_timedelta(rows["id"], unit="D"),
    h=lambda rows: np.resize(list("pqrstuv"), len(rows)),
)


def assert_same(one, other, tolerance=1e-7):
    one, other = (rows.astype(object).where(rows.notna(), None) for rows in (one, other))
    pd.testing.assert_frame_equal(one, other, check_dtype=False, rtol=tolerance, atol=1e-8)


def assert_same_models(name, here, there, key="id"):
    assert_same(*(w.query(f"SELECT * FROM {name}_scored ORDER BY {key}") for w in (here, there)), tolerance=0)
    models = here.model(name), there.model(name)
    assert models[0].results.keys() == models[1].results.keys()
    for result in models[0].results:
        assert_same(*(model.result(result) for model in models), tolerance=1e-6)


def test_the_mail_response_flow(warehouse, server, demo_folder):
    with sqlmine.connect(demo_folder / "warehouse.duckdb", read_only=True) as demo:
        pilot = demo.query("FROM pilot WHERE customer_id <= 2500")
    for place in (warehouse, server):
        place.load(pilot, "pilot")
        place.run(files("sqlmine.examples") / "mail_response.yml", report=False)
    for name in ("mail_response", *(f"mail_response_{model}" for model in ("raw", "normalised", "leaves"))):
        assert_same_models(name, warehouse, server, key="customer_id")
    assert {"steps", "step_nodes", "decisions"} <= set(server.model("mail_response_leaves").results)
    gains = "SELECT * FROM sqlmine.gains WHERE model = 'mail_response' ORDER BY data_role, bin"
    assert_same(warehouse.query(gains), server.query(gains))


FITS = {
    "codes": {"model": "linear", "target": "spend", "inputs": ["x", "code"], "nominal": ["code"]},
    "binned": {"model": "tree", "target": "spend", "max_depth": 2, "exact_rows": 0, "inputs": [*INPUTS, "skewed"]},
}
FITS_ON_POSTGRES = {
    "multiway": {"model": "tree", "target": "tier", "max_depth": 2, "max_branches": 3, "inputs": [*INPUTS, "h"]},
    "surrogates": {"model": "tree", "target": "bought", "max_depth": 2, "surrogates": 2, "missing": "closest"},
    "cloglog": {"model": "logistic", "target": "tier", "order": "low,mid,top", "link": "cloglog"},
    "firth": {"model": "logistic", "target": "bought", "firth": True, "coding": "deviation"},
    "left_out": {"model": "linear", "target": "spend", "select": "forward", "criterion": "cross-validation-error"},
    "folds": {"model": "logistic", "target": "bought", "folds": 2, "l1": 2},
    "separated": {"model": "logistic", "target": "bought", "inputs": ["x", "twin"]},
    "series": {
        "model": "linear",
        "target": "spend",
        "prepare": [
            {"kind": "impute", "method": "interpolate", "order_by": "day", "inputs": ["z"]},
            {"kind": "lag", "inputs": ["x"], "order_by": "day", "within": ["g"]},
            {"kind": "date-parts", "inputs": ["day"]},
            {"kind": "derive", "columns": {"ratio": "x / (z - z)", "gap": "x - median(x) OVER (PARTITION BY g)"}},
            {"kind": "filter", "where": "x < 2"},
        ],
    },
}


def compare(name, options, here, there):
    for place in (here, there):
        place.load(DATA.assign(twin=DATA["bought"].astype(str), skewed=3 ** (DATA["x"] + DATA["id"] % 2)), "wide")
        place.fit(data="wide", name=name, key="id", **{"inputs": INPUTS} | options)
    assert_same_models(name, here, there)


@pytest.mark.parametrize("name", FITS)
def test_fits(name, warehouse, server):
    compare(name, FITS[name], warehouse, server)


@pytest.mark.parametrize("name", FITS_ON_POSTGRES)
def test_further_options(name, warehouse, postgres):
    compare(name, FITS_ON_POSTGRES[name], warehouse, postgres)


def test_sums_of_dummies_by_grouping(warehouse, server, monkeypatch):
    monkeypatch.setattr(summing, "_FEWEST_GROUPED", 1)
    options = {"model": "linear", "target": "spend", "inputs": [*INPUTS, "h"], "interactions": ["g*h", "x*g"]}
    compare("grouped", options, warehouse, server)


def test_exploring(warehouse, server):
    found = []
    for place in (warehouse, server):
        place.load(DATA, "explored")
        profile = place.profile("explored", target="bought")
        table = place.crosstab("explored", rows="g", columns="tier", margins=True, chi_square=True)
        medians = place.crosstab("explored", rows="flag", values="z", aggregate="median,sd,distinct")
        test, density = pd.DataFrame([table.attrs.pop("chi_square")]), place.density("explored", x="x", points=20)
        found.append([*map(profile.result, ("columns", "levels", "correlations")), table, medians, test, density])
    for here, there in zip(*found, strict=True):
        assert_same(here, there)


def test_the_life_of_a_model(warehouse, postgres):
    """From a file to a new decision, a rollback and monitoring."""
    DATA.to_csv("pilot.csv", index=False)
    found = []
    for place in (warehouse, postgres):
        first = place.fit("logistic", "pilot.csv", target="bought", inputs=INPUTS, key="id", name="Life")
        first.score_as("SELECT id, x, z, g, flag FROM pilot WHERE x > 0", "chosen", reasons=2)
        first.decide(decisions={"mail": {1: 3, 0: -1}, "skip": {1: 0, 0: 0}})
        decided = place.query("SELECT * FROM chosen ORDER BY id")
        place.promote("life", 1).score_to_file("pilot", "scores.csv")
        deciles, checks = first.result("gains", bins=10), first.monitor("pilot")
        found.append(
            [decided, place.query("SELECT * FROM chosen ORDER BY id"), pd.read_csv("scores.csv"), deciles, checks]
        )
        assert "decision" in decided
        assert "the view chosen" in place.drop("life")
    for here, there in zip(*found, strict=True):
        assert_same(here, there)


def test_a_saved_model_is_published_on_another_engine(warehouse, server, cli):
    model = warehouse.fit("tree", DATA, target="tier", inputs=[*INPUTS, "code"], nominal=["code"], name="moved")
    model.save("moved.json")
    server.load(DATA, "explored")
    published = server.publish("moved.json")
    published.score_as("explored", "moved_scores")
    expected = model.score(DATA)[["id", "prediction", "p_top", "leaf", "warnings"]]
    assert_same(server.query(f"SELECT {', '.join(expected)} FROM moved_scores ORDER BY id"), expected, tolerance=0)
    assert_same(published.result("gains"), model.result("gains"))
    with pytest.raises(sqlmine.DataError, match=r"published from .*moved\.json"):
        published.result("gains", bins=5)
