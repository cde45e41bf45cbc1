import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from simulated import INPUTS, customers, metric
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

import sqlmine
from sqlmine.core.plan import Plan
from sqlmine.core.scoring import read_source
from sqlmine.sqlgen import sql

ROWS = customers(400)
FULL = ROWS.dropna()
STUMP = {"kind": "tree", "split": "gini", "max_depth": 1, "subtree": "largest", "leaf_size": 1}


def member_scores(model, rows):
    """Each member's own prediction or event probability."""
    plan = Plan()
    columns = read_source(plan, model.stored.inputs)
    scores = [member.score(plan, columns) for member in model.stored.fitted.members]
    outputs = {str(at): s.probabilities[0] if s.probabilities else s.prediction for at, s in enumerate(scores)}
    with model.engine.job():
        return model.engine.dataframe(sql("FROM $rows", rows=plan.query(model.engine.adopt(rows), outputs)))


def test_a_bag_is_the_mean_of_members_that_vary_as_the_bootstrap_should(warehouse):
    model = warehouse.fit("bagging", ROWS, target="spend", inputs="x", base="linear", rounds=40, partition="none")
    assert np.allclose(model.score(ROWS)["prediction"], member_scores(model, ROWS).mean(axis=1))
    slopes = [member.equations[0][0].weights[0] for member in model.stored.fitted.members]
    plain = warehouse.fit("linear", ROWS, target="spend", inputs="x", partition="none").result("coefficients").iloc[1]
    assert np.std(slopes) == pytest.approx(plain["std_error"], rel=0.35)
    assert np.mean(slopes) == pytest.approx(plain["estimate"], abs=plain["std_error"] / 2)


def test_a_tied_vote_goes_to_the_event_in_the_view_and_the_assessment(warehouse):
    options = {"base": "logistic", "rounds": 10, "vote": "majority", "partition": "none"}
    model = warehouse.fit("bagging", ROWS.assign(y=np.resize([0, 1], 400)), target="y", inputs="x,z", **options)
    scored = model.score(ROWS.assign(y=np.resize([0, 1], 400)))
    assert np.allclose(scored["probability"], (member_scores(model, ROWS) >= 0.5).mean(axis=1))
    assert set(scored.loc[scored["probability"] == 0.5, "prediction"]) == {"1"}
    assert metric(model, "misclassification") == pytest.approx((scored["prediction"] != scored["y"].astype(str)).mean())


def test_a_class_of_one_row_survives_every_bootstrap(warehouse):
    rows = ROWS[:40].assign(y=[1] + [0] * 39)
    model = warehouse.fit("bagging", rows, target="y", inputs="x", base="logistic", partition="none")
    assert model.score(rows)["probability"].between(0, 1, inclusive="neither").all()


@pytest.mark.parametrize("target", ["bought", "tier"])
def test_boosting_matches_adaboost(warehouse, target):
    model = warehouse.fit("boosting", FULL, target=target, inputs="x,z", base=STUMP, rounds=5, partition="none")
    peer = AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), n_estimators=5).fit(FULL[["x", "z"]], FULL[target])
    members, scored = model.result("members"), model.score(FULL)
    assert np.allclose(members["error"], peer.estimator_errors_)
    assert np.allclose(members["vote"], peer.estimator_weights_)
    hits = [np.eye(len(peer.classes_))[tree.predict_proba(FULL[["x", "z"]].to_numpy()).argmax(axis=1)] for tree in peer]
    expected = softmax(np.tensordot(peer.estimator_weights_, hits, axes=1), axis=1)
    assert np.allclose(scored[[f"p_{level}" for level in peer.classes_]], expected)


def test_boosting_stops_at_a_perfect_member_and_refuses_a_useless_one(warehouse):
    rows = pd.DataFrame({"x": range(20), "y": [0] * 10 + [1] * 10, "same": [0, 1] * 10})
    model = warehouse.fit("boosting", rows, target="y", inputs="x", partition="none")
    assert len(model.result("members")) == 1
    assert model.score(rows)["probability"].between(0.01, 0.99).all()
    with pytest.raises(sqlmine.FitError, match="no better than chance"):
        warehouse.fit("boosting", rows, target="y", inputs="same", partition="none")


def test_stacking_learns_from_leave_one_out_predictions(warehouse):
    rows = FULL[:12]
    options = {"members": ["linear"], "stacking_folds": 12, "partition": "none"}
    model = warehouse.fit("stacking", rows, target="spend", inputs="x", **options)
    x, y = rows[["x"]].to_numpy(), rows["spend"].to_numpy()
    left_out = [LinearRegression().fit(np.delete(x, at, 0), np.delete(y, at)).predict(x[[at]]) for at in range(12)]
    expected = LinearRegression().fit(left_out, y).predict(LinearRegression().fit(x, y).predict(x)[:, None])
    assert np.allclose(model.score(rows)["prediction"], expected)


def test_only_out_of_fold_stacking_sees_through_an_overfitted_member(warehouse):
    memoriser = STUMP | {"max_depth": 12, "split": "variance"}
    options = {"target": "spend", "inputs": INPUTS, "members": ["linear", memoriser], "stacking_folds": 3}
    honest, fooled = (warehouse.fit("stacking", ROWS, in_sample=flag, **options) for flag in (False, True))
    assert metric(honest, "rmse", "test") < 0.85 * metric(fooled, "rmse", "test")


def test_members_can_be_pipelines_and_ensembles_from_the_command_line(cli):
    ROWS.to_csv("rows.csv", index=False)
    piped = "{kind: logistic, prepare: [{kind: transform, method: max-normal}]}"
    members = ["--member", piped, "--member", "{kind: bagging, base: naive-bayes, rounds: 2}", "--stacking-folds=2"]
    decisions = ["--decision", "mail: 1=2, 0=-1", "--decision", "skip: 1=0, 0=0"]
    screen = cli("fit", "stacking", "rows.csv", "--target=bought", "--inputs=x,z,g", *members, *decisions).stdout
    assert "2 bagging" in screen
    assert '"method": "max-normal"' in cli("versions", "--format=csv").stdout.replace('""', '"')


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("bagging", {"base": "kmeans"}, "must predict"),
        ("bagging", {"base": {"kind": "tree", "max_dept": 2}}, "max_depth"),
        ("boosting", {"base": "linear"}, "No target suits"),
        ("bagging", {"rounds": 100, "base": {"kind": "bagging", "base": "tree", "rounds": 100}}, "limit is 2,000"),
        ("bagging", {"rounds": 100_000}, "2000|2,000"),
    ],
)
def test_impossible_ensembles_are_refused_before_any_work(warehouse, kind, options, message):
    with pytest.raises(sqlmine.OptionError, match=message):
        warehouse.fit(kind, "no such table", target="bought", **options)


def test_a_bag_is_shrunk_towards_the_training_shares_and_is_never_certain(warehouse):
    model = warehouse.fit("bagging", ROWS, target="bought", inputs="x,z", rounds=3, partition="none")
    members, found = member_scores(model, ROWS), model.score(ROWS)["probability"]
    share = (ROWS["bought"].astype(str) == model.stored.layout.target.levels[0]).mean()
    assert (members.sum(axis=1) == 0).any()
    assert np.allclose(found, (members.sum(axis=1) + 0.5 * share) / 3.5)
    assert found.between(0, 1, inclusive="neither").all()


@pytest.mark.parametrize(
    ("kind", "options", "fills"),
    [
        ("pca", {}, True),
        ("stacking", {"in_sample": True}, True),
        ("stacking", {"in_sample": True, "members": [STUMP], "combiner": "logistic"}, False),
        ("bagging", {"rounds": 1, "base": {"kind": "logistic", "prepare": [{"kind": "pool"}]}}, True),
        ("bagging", {"rounds": 1, "base": {"kind": "logistic", "impute": "none"}}, False),
        ("boosting", {"rounds": 1}, False),
    ],
)
def test_impute_none_gets_a_warning_where_gaps_are_filled_anyway(warehouse, recwarn, kind, options, fills):
    warehouse.fit(kind, ROWS, target="bought", inputs=INPUTS, impute="none", **options)
    assert any("despite --impute none" in str(one.message) for one in recwarn) == fills
