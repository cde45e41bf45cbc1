"""The search on bins, which large tables get."""

import numpy as np
import pandas as pd
import pytest
from simulated import INPUTS, customers

from sqlmine.engine import DuckDB


def shaped(kind, rows=6000):
    draw = np.random.default_rng(3)
    z = draw.normal(size=rows)
    x = {
        "even": z,
        "skewed": np.exp(0.7 * z),
        "outlier": np.where(np.arange(rows) == 0, 1e12, z),
        "mostly zero": np.maximum(z, 0) ** 8,
    }[kind]
    return pd.DataFrame({"x": np.where(draw.random(rows) < 0.05, np.nan, x), "y": (z > 0.4).astype(int)})


@pytest.mark.parametrize("kind", ["even", "skewed", "outlier", "mostly zero"])
def test_bins_are_fine_whatever_the_distribution(grow, kind):
    rows = shaped(kind)
    model = grow(rows, exact_rows=0, max_depth=1)
    present = rows.dropna()
    assert (model.score(present)["prediction"].astype(int) != present["y"]).mean() < 0.01
    counted = " | ".join(map(str, model.score(rows)["leaf"].value_counts().sort_index()))
    assert model.results["splits"][0]["sizes"] == counted
    assert "binned" in [row["code"] for row in model.results["warnings"]]


@pytest.mark.parametrize(
    ("y", "options"), [("bought", {}), ("tier", {"max_branches": 3}), ("spend", {"surrogates": 1})]
)
def test_few_values_give_the_exact_tree(grow, y, options):
    rows = customers(1500).round({"x": 1, "z": 1}).rename(columns={y: "y"})
    rows["w"] = np.random.default_rng(0).choice([0.3, 1.1], len(rows))
    options = {"inputs": INPUTS, "frequency": "w", "max_depth": 3, "leaf_size": 5, **options}
    exact, binned = (grow(rows, exact_rows=limit, **options).result("rules") for limit in (10_000, 0))
    pd.testing.assert_frame_equal(exact[["rule", "n", "response"]], binned[["rule", "n", "response"]])


@pytest.mark.parametrize("exact_rows", [0, 10_000])
@pytest.mark.parametrize(
    ("y", "options"),
    [
        ("bought", {"max_levels": 4, "category_size": 30}),
        ("bought", {"missing": "closest", "ordinal": "g: c,never,a,b", "max_branches": 3}),
        ("tier", {"missing": "largest", "branch_per_level": True}),
    ],
)
def test_the_counts_of_the_search_are_those_of_the_scored_rows(grow, y, options, exact_rows):
    rows, draw = customers(900).rename(columns={y: "y"}), np.random.default_rng(1)
    levels = draw.choice([*"pqrstu", None], len(rows), p=[0.3, 0.3, 0.2, 0.05, 0.03, 0.02, 0.1])
    rows["many"] = np.where((rows["x"] > 0.5) & (levels == "p"), "t", levels)
    model = grow(rows, inputs=["z", "g", "many"], exact_rows=exact_rows, max_depth=4, leaf_size=5, **options)
    scored, event = model.score(rows), model.stored.layout.target.levels[0]
    found = (rows["y"].astype(str) == event).groupby(scored["leaf"].to_numpy()).agg(["size", "mean"])
    np.testing.assert_allclose(model.result("rules")[["n", "response"]], found)
    assert {"z", "g", "many"} <= set(model.result("nodes")["input"])


def test_the_rounding_of_frequencies_makes_no_missing_rows(grow):
    for seed in range(4):
        draw = np.random.default_rng(seed)
        x, weights = draw.normal(size=(2, 1500)).round(1), np.append(100 * draw.lognormal(size=1499), 1e-12)
        rows = {"x": x[0], "z": x[1], "y": (x.sum(0) + draw.logistic(size=1500) > -1) * 1, "w": weights}
        models = (grow(rows, frequency="w", max_depth=3, exact_rows=limit) for limit in (10**9, 0))
        exact, binned = ([n.split and n.split.missing for n in model.stored.fitted.shape.nodes] for model in models)
        assert exact == binned


def test_more_inputs_than_one_statement_counts(grow):
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 55))).add_prefix("x")
    assert grow(rows.assign(y=(rows["x53"] > 0) * 1), exact_rows=0).results["nodes"][0]["input"] == "x53"


@pytest.mark.parametrize("exact_rows", [100_000, 0])
def test_order_threads_and_frequencies_change_nothing(grow, con, exact_rows):
    rows = customers(2000).rename(columns={"spend": "y"})
    rows = rows.assign(x=np.exp(rows["x"]), w=1 + rows["id"] % 3)
    options = {"inputs": INPUTS, "exact_rows": exact_rows, "split": "f", "max_depth": 4, "leaf_size": 5}
    weighted = grow(rows, frequency="w", **options).result("rules")
    con.execute("SET threads = 1")
    repeated = grow(rows.loc[rows.index.repeat(rows["w"])].sample(frac=1, random_state=0), **options).result("rules")
    pd.testing.assert_frame_equal(weighted[["rule", "n", "response"]], repeated[["rule", "n", "response"]])


@pytest.mark.parametrize("kind", ["tree", "forest", "gradient-boosting"])
def test_codes_of_one_byte_give_the_same_model(warehouse, monkeypatch, caplog, kind):
    rows = customers(2000).assign(skewed=lambda rows: np.exp(rows["x"]), many=lambda rows: rows["id"] % 300)
    options = {"exact_rows": 0} if kind == "tree" else {"trees": 2}
    options |= {"inputs": [*INPUTS, "skewed", "many"], "nominal": "many", "max_levels": 280, "max_depth": 3}
    caplog.set_level("DEBUG", "sqlmine.sql")
    found = []
    for spare in (1, 0):
        caplog.clear()
        monkeypatch.setattr("sqlmine.engine.duckdb._SPARE_MEMORY", spare)
        found.append(warehouse.fit(kind, rows, target="bought", key="id", **options).score(rows))
        assert ('AS UTINYINT) AS "outcome"' in caplog.text) == (not spare)
    pd.testing.assert_frame_equal(*(scores.filter(["probability"]) for scores in found), check_exact=True)
    assert found[0]["probability"].nunique() > 1


def test_lists_of_bins_never_pass_through_the_window_that_numbers_keyless_rows(warehouse, con, monkeypatch):
    plans, create = [], DuckDB._create_scratch

    def explained(engine, name, query):
        plans.append(con.execute(f"EXPLAIN {engine.native(query)}").fetchall()[0][1])
        create(engine, name, query)

    monkeypatch.setattr(DuckDB, "_create_scratch", explained)
    warehouse.fit("forest", shaped("skewed"), target="y", partition="none", trees=1, max_depth=1)
    coding = next(plan for plan in plans if "Cross Product" in plan)
    assert coding.index("Cross Product") < coding.index("Window")
