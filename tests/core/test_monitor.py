import numpy as np
import pandas as pd
import pytest
from simulated import INPUTS, customers
from sklearn.metrics import roc_auc_score

import sqlmine

OLD, NEW = customers(2000), customers(2000, seed=1)
DECISIONS = {"mail": {1: 2, 0: -1}, "skip": {1: 0, 0: 0}}


@pytest.fixture(scope="module")
def model():
    with sqlmine.connect(":memory:") as warehouse:
        yield warehouse.fit("logistic", OLD, target="bought", inputs=INPUTS, decisions=DECISIONS, partition="none")


def breaches(report):
    return {(row.check, row.input) for row in report.fillna({"input": ""}).itertuples() if row.status == "breach"}


def figure(report, check, name=""):
    return report.fillna({"input": ""}).set_index(["check", "input"]).loc[(check, name), "value"]


def test_like_data_passes_and_its_figures_are_right(model):
    report, scored = model.monitor(NEW), model.score(NEW)
    assert set(report["status"]) == {"ok"}
    assert figure(report, "auc") == pytest.approx(roc_auc_score(NEW["bought"], scored["probability"]))
    assert figure(report, "calibration") == pytest.approx(NEW["bought"].mean() / scored["probability"].mean())
    assert figure(report, "profit") == pytest.approx(((scored["decision"] == "mail") * (3 * NEW["bought"] - 1)).mean())
    assert figure(report, "missing", "z") == pytest.approx(NEW["z"].isna().mean())


def test_psi_matches_deciles_by_hand(model):
    shifted = NEW.assign(x=(NEW["x"] + 0.7).clip(upper=3))
    edges = [-np.inf, *np.sort(OLD["x"])[199::200]]
    shares = pd.cut(shifted["x"], edges).value_counts(normalize=True)
    report = model.monitor(shifted[INPUTS])
    assert figure(report, "psi", "x") == pytest.approx(((shares - 0.1) * np.log(shares / 0.1)).sum())
    assert ("psi", "x") in breaches(report)
    assert report.iloc[-1][["check", "status"]].tolist() == ["performance", "unknown"]


@pytest.mark.parametrize(
    ("change", "breach"),
    [
        ({"g": lambda d: d["g"].where(d["id"] % 20 > 0, "new")}, ("unseen level", "g")),
        ({"z": lambda d: d["z"].where(d["id"] % 4 > 0)}, ("missing", "z")),
        ({"bought": NEW["bought"].to_numpy()[::-1]}, ("auc", "")),
        ({"bought": NEW["bought"].to_numpy()[::-1]}, ("lift", "")),
        ({"bought": lambda d: d["bought"] * (d["id"] % 2)}, ("calibration", "")),
        ({"bought": 0}, ("calibration", "")),
        ({"x": lambda d: d["x"].where(d["x"] < 1.3, 100)}, ("psi", "x")),
        ({"bought": lambda d: d["bought"] * (d["id"] % 2)}, ("profit", "")),
    ],
)
def test_each_check_can_fail(model, change, breach):
    assert breach in breaches(model.monitor(NEW.assign(**change)))


@pytest.mark.parametrize("seed", range(5))
def test_a_few_like_rows_raise_no_alarm(model, seed):
    assert not breaches(model.monitor(customers(1 + 8 * seed, seed + 10)))


def test_an_unknown_outcome_is_named(model):
    with pytest.raises(sqlmine.DataError, match="'bought' holds '2'"):
        model.monitor(NEW.assign(bought=NEW["bought"] + 1))


def test_oversampled_data_is_weighted_by_the_priors_on_request(warehouse):
    model = warehouse.fit("logistic", OLD, target="bought", inputs=INPUTS, priors={1: 0.05, 0: 0.95})
    assert ("calibration", "") in breaches(model.monitor(NEW))
    assert not breaches(model.monitor(NEW, oversampled=True))


def test_a_breach_exits_one_and_no_outcomes_are_said(cli):
    OLD.to_csv("old.csv", index=False)
    cli("fit", "linear", "old.csv", "--target=spend", "--inputs=x,g", "--name=m")
    assert "Performance is unknown" in cli("monitor", "m", "SELECT x, g FROM old").stderr
    assert "psi of x" in cli("monitor", "m", "SELECT x + 2 AS x, g FROM old", code=1).stderr
    cli("monitor", "m", "SELECT x + 2 AS x, g FROM old", "--max-psi=100")


@pytest.mark.parametrize("shape", ["an outlier", "a heavy tail"])
def test_skewed_scores_keep_their_ten_bins(warehouse, shape):
    x = np.random.default_rng(0).normal(size=1000)
    x = np.append(x[1:], 1e9) if shape == "an outlier" else np.exp(6 * x)
    model = warehouse.fit("linear", pd.DataFrame({"x": x, "y": 2 * x}), target="y", partition="none")
    np.testing.assert_allclose(model.result("baseline").query("input == '(score)'")["share"], [0.1] * 10, atol=0.011)
    assert ("psi", "(score)") in breaches(model.monitor(pd.DataFrame({"x": x[x > np.median(x)]})))
