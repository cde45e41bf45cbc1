import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

from sqlmine import DataError


@pytest.mark.parametrize(("method", "size"), [("downsample", 30), ("bootstrap", 300), ("both", 140)])
def test_classes_come_out_equal_and_probabilities_are_corrected_back(fit, method, size):
    data = pd.DataFrame({"y": ["a"] * 300 + ["b"] * 90 + ["c"] * 30})
    model = fit(data, {"kind": "balance", "method": method}, model="logistic", target="y")
    assert model.result("balance").balanced_n.tolist() == [size] * 3
    assert_allclose(model.result("coefficients").estimate, 0, atol=1e-9)
    assert_allclose(model.score(data)[["p_a", "p_b", "p_c"]].iloc[0], data.y.value_counts(normalize=True))


def test_priors_apply_after_the_correction(fit, data):
    options = {"target": "bought", "priors": {1: 0.02, 0: 0.98}, "partition": "60/20/20"}
    model = fit(data[["bought"]], {"kind": "balance"}, model="logistic", **options)
    assert_allclose(model.score(data).probability, 0.02)


def test_the_bootstrap_draws_with_replacement(fit):
    data = pd.DataFrame({"row": np.arange(200.0), "y": np.arange(200) < 20})
    steps = [
        {"kind": "balance", "method": "bootstrap"},
        {"kind": "derive", "columns": {"n": "count(*) OVER (PARTITION BY row)"}},
    ]
    copies = [fit(data, *steps, target="y", nominal="row", seed=seed).score(data).n for seed in (1, 1, 2)]
    assert copies[0].equals(copies[1]) and not copies[0].equals(copies[2])
    assert copies[0][20:].eq(1).all() and copies[0][:20].sum() == 180 and 1.5 < copies[0][:20].std() < 5


def test_frequencies_are_reweighted(fit, data):
    data["n"] = 2
    model = fit(
        data, {"kind": "balance", "method": "both"}, model="logistic", target="bought", inputs="x", frequency="n"
    )
    weights = compute_sample_weight("balanced", data.bought)
    theirs = LogisticRegression(C=np.inf, tol=1e-10).fit(data[["x"]], data.bought, weights)
    odds = np.exp(theirs.decision_function(data[["x"]])) * data.bought.mean() / (1 - data.bought.mean())
    assert_allclose(model.score(data).probability, odds / (1 + odds), atol=1e-6)


def test_an_amount_cannot_be_balanced(fit, data):
    with pytest.raises(DataError, match="interval target"):
        fit(data, {"kind": "balance"}, model="linear", target="spend")


def test_early_stopping_judges_validation_rows_in_the_balanced_mix(fit, data):
    data["role"] = np.where(data.id % 3, "train", "validate")
    options = {"target": "bought", "inputs": "x", "partition_column": "role", "trees": 1, "learning_rate": 1}
    model = fit(data, {"kind": "balance"}, model="gradient-boosting", **options)
    assert model.result("metrics").query("data_role == 'validate' and metric == 'n'").value.item() == 134
    held, rate = data.query("role == 'validate'"), data.query("role == 'train'").bought.mean()
    odds = model.score(held).eval("p_1 / p_0").to_numpy() * (1 - rate) / rate
    losses, weights = np.log1p(np.where(held.bought, 1 / odds, odds)), np.where(held.bought, 1 / rate, 1 / (1 - rate))
    assert_allclose(model.result("boosted_trees").validation_loss, np.average(losses, weights=weights))
