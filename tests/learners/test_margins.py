import numpy as np
import pandas as pd
import pytest
from simulated import customers, metric
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC, SVR

import sqlmine
from sqlmine.models.examples import Block
from sqlmine.models.learners import hinge
from sqlmine.models.learners.perceptron import _Learner

PEERS = {
    "linear": {"kernel": "linear"},
    "polynomial": {"kernel": "poly", "degree": 2, "gamma": 1 / 4, "coef0": 1},
    "rbf": {"gamma": 1 / 4},
}


@pytest.mark.parametrize("kernel", PEERS)
def test_margins_and_probabilities_match_scikit_learn(fit, training, fresh, encode, kernel):
    peer = SVC(C=2, tol=1e-9, **PEERS[kernel]).fit(encode(training), training["bought"])
    calibrated = CalibratedClassifierCV(FrozenEstimator(peer)).fit(encode(training), training["bought"])
    model = fit("svm", training, "bought", kernel=kernel, margin_cost=2)
    scored = model.score(fresh)
    np.testing.assert_allclose(scored["margin"], peer.decision_function(encode(fresh)), atol=5e-4)
    np.testing.assert_allclose(scored["probability"], calibrated.predict_proba(encode(fresh))[:, 1], atol=2e-4)
    assert model.result("margins")["support_vectors"][0] == pytest.approx(peer.n_support_.sum(), abs=1)
    assert kernel == "linear" or len(model.stored.fitted.points[0]) == pytest.approx(peer.n_support_.sum(), abs=1)


@pytest.mark.parametrize("kernel", PEERS)
def test_amounts_match_scikit_learn(fit, training, fresh, encode, kernel):
    centre, scale = training["spend"].mean(), training["spend"].std(ddof=0)
    peer = SVR(C=2, epsilon=0.3, tol=1e-9, **PEERS[kernel]).fit(encode(training), (training["spend"] - centre) / scale)
    model = fit("svm", training, "spend", kernel=kernel, margin_cost=2, epsilon=0.3)
    found = (model.score(fresh)["prediction"] - centre) / scale
    np.testing.assert_allclose(found, peer.predict(encode(fresh)), atol=5e-4)
    assert model.result("margins")["support_vectors"][0] == pytest.approx(len(peer.support_), abs=2)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_with_every_amount_within_epsilon_the_prediction_is_a_constant_that_keeps_them_so(fit, training, kernel):
    scored = fit("svm", training, "spend", kernel=kernel, epsilon=10).score(training)
    assert np.ptp(scored["prediction"]) < 1e-6
    assert (scored["prediction"] - training["spend"]).abs().max() <= 10 * training["spend"].std()


def test_epsilon_is_refused_for_classes(fit, training):
    with pytest.raises(sqlmine.OptionError, match="needs an interval target"):
        fit("svm", training, "bought", epsilon=0.2)


def test_a_wide_margin_matches_scikit_learn(fit):
    x = np.random.default_rng(0).normal(size=(150, 14))
    rows = pd.DataFrame(x).add_prefix("x").assign(y=x[:, :5].sum(axis=1) > 0.5, g=np.resize([*"abc"], 150))
    features = np.column_stack([(x - x.mean(axis=0)) / x.std(axis=0, ddof=1), pd.get_dummies(rows["g"])])
    expected = SVC(kernel="linear", tol=1e-9).fit(features, rows["y"]).decision_function(features)
    np.testing.assert_allclose(fit("svm", rows, "y", event=True).score(rows)["margin"], expected, atol=2e-3)


def test_each_level_is_set_against_the_rest(fit, training, fresh, encode):
    model, shares = fit("svm", training, "tier", kernel="rbf"), []
    for level, slope, intercept in (
        model.result("margins").sort_values("equation")[["equation", "slope", "intercept"]].values
    ):
        peer = SVC(tol=1e-9, **PEERS["rbf"]).fit(encode(training), training["tier"] == level)
        shares.append(1 / (1 + np.exp(-slope * peer.decision_function(encode(fresh)) - intercept)))
    np.testing.assert_allclose(model.score(fresh)[["p_low", "p_mid", "p_top"]].T, shares / sum(shares), atol=5e-4)


def test_landmarks_are_announced_and_come_close(fit, training, fresh, encode):
    with pytest.warns(sqlmine.SqlmineWarning, match="120 landmark rows, drawn from 300"):
        model = fit("svm", training, "bought", kernel="rbf", landmarks=120)
    exact = SVC(**PEERS["rbf"]).fit(encode(training), training["bought"]).decision_function(encode(fresh))
    assert np.abs(model.score(fresh)["margin"] - exact).mean() < 0.03


def test_a_kernel_is_calibrated_on_validation_rows(fit):
    model = fit("svm", customers(600), "bought", kernel="rbf", gamma=20, margin_cost=100, partition="50/25/25")
    assert metric(model, "misclassification") < 0.02
    assert metric(model, "log_loss", "test") < 0.7


def test_a_rare_event_is_ranked_although_no_margin_is_positive(fit):
    draw = np.random.default_rng(0)
    x = draw.normal(size=3000)
    rows = pd.DataFrame({"x": x, "z": draw.normal(size=len(x)), "y": x + draw.logistic(size=len(x)) > 4})
    scored = fit("svm", rows, "y").score(rows)
    assert scored["margin"].max() < 0
    assert roc_auc_score(rows["y"], scored["probability"]) > roc_auc_score(rows["y"], x) - 0.01
    assert scored["probability"].mean() == pytest.approx(rows["y"].mean(), abs=1e-3)


@pytest.mark.parametrize("kernel", PEERS)
@pytest.mark.parametrize("cost", [1e3, 1e6])
def test_a_hard_margin_matches_scikit_learn(fit, training, encode, kernel, cost):
    rows = training.assign(bought=training["x"] > 0)
    peer = SVC(C=cost, tol=1e-7, **PEERS[kernel]).fit(encode(rows), rows["bought"])
    scored = fit("svm", rows, "bought", kernel=kernel, margin_cost=cost, event=True).score(rows)
    np.testing.assert_allclose(scored["margin"], peer.decision_function(encode(rows)), rtol=2e-3, atol=5e-3)


def test_an_option_of_another_kernel_is_refused():
    with pytest.raises(sqlmine.OptionError, match="rbf kernel has no --degree"):
        sqlmine.SVM(kernel="rbf", degree=3)


def test_the_perceptron_follows_its_rule_row_by_row():
    draw = np.random.default_rng(0)
    x, frequencies = draw.normal(size=(400, 3)), draw.integers(1, 4, 400) * 1.0
    y = (x[:, 0] + draw.normal(size=400) / 20 < 0).astype(int)
    learner, weights, history = _Learner(0, 4, 0.5), np.zeros(4), []
    for _ in range(2):
        learner.visit(Block(x, y, frequencies))
        for row, is_event, frequency in zip(np.column_stack([x, np.ones(400)]), y == 0, frequencies, strict=True):
            sign = 1 if is_event else -1
            weights = weights + 0.5 * frequency * sign * row * (sign * row @ weights <= 0)
            history.append(weights)
    np.testing.assert_allclose([learner.weights, learner.mean_weights], [weights, np.mean(history, axis=0)])


def test_the_perceptron_stops_at_a_pass_without_mistakes(fit, training):
    rows = training[abs(training["x"] - 0.3) > 0.1].assign(bought=lambda rows: rows["x"] > 0.3)
    model = fit("perceptron", rows, "bought")
    errors = model.result("epochs")["training_error"]
    assert list(errors == 0) == [False] * (len(errors) - 1) + [True]
    assert list(model.score(rows)["margin"] > 0) == list(rows["bought"])
    assert 0 < model.score(rows)["probability"].min() < 0.1


def test_the_perceptron_says_when_it_averages(fit, training):
    with pytest.warns(sqlmine.SqlmineWarning, match="mean over all passes"):
        model = fit("perceptron", training, "bought", epochs=20)
    assert metric(model, "auc") > metric(fit("logistic", training, "bought"), "auc") - 0.01


def test_damping_spares_the_svm_passes_over_rare_levels_and_keeps_its_solution(warehouse, monkeypatch):
    draw, passes, evaluate = np.random.default_rng(0), [], hinge._evaluate
    monkeypatch.setattr(hinge, "_evaluate", lambda *given: passes.append(1) or evaluate(*given))
    x, shop = draw.normal(size=20_000), np.where(draw.random(20_000) < 0.02, draw.integers(1, 40, 20_000), 0)
    rows = pd.DataFrame({"x": x, "shop": shop.astype(str), "y": (x / 2 + draw.logistic(size=20_000) > 2) * 1})
    damped, damped_passes = warehouse.fit("svm", rows, target="y", partition="none"), len(passes)
    monkeypatch.setattr(hinge, "_is_wild", lambda *given: False)
    plain = warehouse.fit("svm", rows, target="y", partition="none")
    assert damped_passes < len(passes) - damped_passes
    assert damped.result("margins")["objective"][0] == pytest.approx(plain.result("margins")["objective"][0])
