import duckdb
import numpy as np
import pandas as pd
import pytest
from simulated import INPUTS, create, customers, metric
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss
from sklearn.tree import DecisionTreeRegressor

import sqlmine
from sqlmine.models.gradient_boosting import GradientBoosting

KIND, NUMBERS = "gradient-boosting", ["a", "b", "c"]
PEER = {"max_iter": 8, "min_samples_leaf": 10, "l2_regularization": 1.0, "early_stopping": False}


@pytest.mark.parametrize(("depth", "leaves"), [(3, 256), (10, 7)])
def test_amounts_match_scikit_learn(fit, coarse, depth, leaves):
    model = fit(KIND, coarse, "amount", NUMBERS, trees=8, max_depth=depth, max_leaves=leaves)
    peer = HistGradientBoostingRegressor(max_depth=depth, max_leaf_nodes=leaves, **PEER)
    expected = peer.fit(coarse[NUMBERS], coarse["amount"]).predict(coarse[NUMBERS])
    assert np.allclose(model.score(coarse)["prediction"], expected, atol=1e-5)


def test_events_match_scikit_learn(fit, coarse):
    model = fit(KIND, coarse, "event", NUMBERS, trees=8, max_depth=3)
    peer = HistGradientBoostingClassifier(max_depth=3, **PEER).fit(coarse[NUMBERS], coarse["event"])
    assert np.allclose(model.score(coarse)["probability"], peer.predict_proba(coarse[NUMBERS])[:, 1], atol=1e-5)


def test_levels_are_grouped_as_well_as_they_can_be(fit, coarse):
    model = fit(KIND, coarse, "amount", ["g"], trees=1, max_depth=2, learning_rate=1, l2=1e-6)
    means = coarse.groupby("g")["amount"].transform("mean").to_frame()
    expected = DecisionTreeRegressor(max_depth=2).fit(means, coarse["amount"]).predict(means)
    assert np.allclose(model.score(coarse)["prediction"], expected, atol=1e-6)


def test_more_levels_than_a_word_has_bits(fit):
    draw = np.random.default_rng(2)
    rows = pd.DataFrame({"g": [f"level {at}" for at in range(149)] * 4 + [None] * 4})
    rows["y"] = rows["g"].map({level: draw.normal() for level in rows["g"].unique()}).fillna(0.3)
    model = fit(KIND, rows, "y", ["g"], trees=1, max_depth=3, learning_rate=1, l2=1e-6, max_levels=200, leaf_size=1)
    expected = DecisionTreeRegressor(max_depth=3).fit(rows[["y"]], rows["y"]).predict(rows[["y"]])
    assert np.allclose(model.score(rows)["prediction"], expected, atol=1e-5)


def test_a_softmax_step_by_hand(fit):
    rows = pd.DataFrame({"g": list("a" * 30 + "b" * 30), "y": list("u" * 20 + "v" * 20 + "w" * 20)})
    model = fit(KIND, rows, "y", ["g"], trees=1, learning_rate=1)
    odds = np.exp((np.array([20, 10, 0]) - 10) / (30 * (1 / 3) * (2 / 3) * 1.5 + 1))
    assert np.allclose(model.score(rows).loc[0, ["p_u", "p_v", "p_w"]].astype(float), odds / odds.sum())


def test_a_gap_alone_can_be_the_split_and_new_gaps_join_the_larger_side(fit):
    rows = pd.DataFrame({"x": [*np.linspace(0, 1, 60), *[None] * 40], "y": [0.5] * 60 + [9.5] * 40})
    stump = {"trees": 1, "max_depth": 1, "learning_rate": 1, "l2": 1e-6, "target_level": "interval"}
    new = pd.DataFrame({"x": [-5, 50, None]})
    assert np.allclose(fit(KIND, rows, "y", ["x"], **stump).score(new)["prediction"], [0.5, 0.5, 9.5])
    scored = fit(KIND, rows.fillna(2), "y", ["x"], **stump).score(new)
    assert np.allclose(scored["prediction"], [0.5, 9.5, 0.5])
    assert scored["warnings"][2] == "x: missing"


@pytest.mark.parametrize("target", ["bought", "tier"])
def test_early_stopping_keeps_the_best_validated_trees(fit, target):
    rows = customers(400).assign(role=["train", "validate"] * 200)
    model = fit(KIND, rows, target, INPUTS, partition_column="role", learning_rate=0.5, patience=3, max_depth=3)
    history = model.result("boosted_trees")
    kept, held_out = history["kept"].sum(), model.score(rows[rows["role"] == "validate"])
    assert len(history) == kept + 3 < 100
    assert kept == history["validation_loss"].argmin() + 1
    shares = held_out[[f"p_{level}" for level in sorted(rows[target].unique())]]
    assert history["validation_loss"].min() == pytest.approx(log_loss(held_out[target], shares))


def test_samples_are_unbiased_and_keep_rare_events(fit):
    rows = customers(20_000).assign(rare=lambda rows: (rows["spend"] > 16).astype(int))
    model = fit(KIND, rows, "rare", INPUTS, trees=12, max_depth=2, learning_rate=0.3, sample_rows=1000, l2=20)
    assert model.score(rows)["probability"].mean() == pytest.approx(rows["rare"].mean(), rel=0.15)
    assert metric(model, "auc") > 0.95


def test_the_values_of_a_sampled_tree_are_of_all_the_rows(fit, coarse):
    model = fit(KIND, coarse, "amount", NUMBERS, trees=1, max_depth=2, learning_rate=1, l2=1e-6, sample_rows=200)
    leaf = model.score(coarse)["prediction"]
    assert leaf.nunique() == 4
    assert np.allclose(leaf, coarse["amount"].groupby(leaf).transform("mean"), atol=1e-6)


def test_screening_comes_to_the_inputs_that_the_first_trees_had_no_use_for(fit):
    draw = np.random.default_rng(3)
    rows = pd.DataFrame(draw.integers(2, size=(2000, 10)) + 0.5).add_prefix("x")
    rows["y"] = rows[["x0", "x1", "x2", "x9"]] @ [8, 6, 4, 1] + draw.normal(scale=0.1, size=len(rows))
    options = {"trees": 16, "max_depth": 1, "learning_rate": 1, "inputs_per_tree": 4}
    model = fit(KIND, rows, "y", list(rows.columns[:-1]), **options)
    assert list(model.result("boosted_trees")["inputs_tried"][:5]) == [10, 10, 10, 4, 4]
    assert metric(model, "rmse") < 0.11


def test_only_many_rows_for_each_tree_raise_the_learning_rate():
    assert [GradientBoosting().rate(rows) for rows in (50, 10**5, 2 * 10**6, 10**9)] == [0.1, 0.1, 0.18, 0.3]
    assert GradientBoosting(trees=1000).rate(10**6) == GradientBoosting(learning_rate=0.1).rate(10**9) == 0.1


@pytest.mark.parametrize("kind", [KIND, "forest"])
def test_threads_and_row_order_change_no_bit_of_a_large_sampled_fit(kind):
    rows, trees = customers(130_000).assign(n=lambda rows: 0.1 + rows["id"] % 7 / 3), []
    for threads, ordered in ((1, rows), (4, rows[::-1])):
        with duckdb.connect(config={"threads": threads}) as con:
            create(con, "cases", ordered)
            options = {"trees": 2, "max_depth": 3, "sample_rows": 20_000, "frequency": "n", "partition": "none"}
            model = sqlmine.connect(con).fit(
                data="cases", name="m", model=kind, target="spend", inputs=INPUTS, **options
            )
            trees.append(model.stored.fitted.trees)
    assert len(trees[0]) == 2
    assert trees[0] == trees[1]


@pytest.mark.parametrize("kind", [KIND, "forest"])
def test_with_nothing_to_split_the_model_is_the_mean(fit, coarse, kind):
    model = fit(kind, coarse, "event", NUMBERS, leaf_size=5000)
    assert "no_inputs" in set(model.result("warnings")["code"])
    assert np.allclose(model.score(coarse)["probability"], coarse["event"].mean())


@pytest.mark.parametrize("kind", [KIND, "forest"])
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_scale_of_an_amount_changes_nothing(fit, coarse, kind, scale):
    rows = coarse.assign(id=range(len(coarse)), scaled=coarse["amount"] * scale)
    one, other = (fit(kind, rows, y, NUMBERS, trees=2, max_depth=3, key="id") for y in ("amount", "scaled"))
    assert np.allclose(one.score(rows)["prediction"], other.score(rows)["prediction"] / scale, atol=1e-6)
