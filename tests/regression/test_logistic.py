import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from regression.tools import CDFS, TARGETS, by, cautions, design, fit, metrics, probabilities, values
from scipy import optimize, special, stats
from sklearn.linear_model import LogisticRegression
from statsmodels.tools.numdiff import approx_fprime, approx_hess

from sqlmine.core.plan import Plan
from sqlmine.models import passes
from sqlmine.models.regression import likelihood
from sqlmine.models.regression.fitted import Contribution, Regression
from sqlmine.prep.encoding import NumberEncoding
from sqlmine.sqlgen import literal, render, sql

LINKS = {"logit": sm.families.links.Logit, "probit": sm.families.links.Probit, "cloglog": sm.families.links.CLogLog}


def glm(y, x, link="logit", method="IRLS"):
    return sm.GLM(y, x, sm.families.Binomial(LINKS[link]())).fit(method=method, tol=1e-13)


@pytest.mark.parametrize("link", LINKS)
def test_binary_models_match_statsmodels(warehouse, data, link):
    model, x = fit(warehouse, data, "event", link=link, all_tests=True), design(data)
    want, null = glm(data.event, x, link), glm(data.event, x[:, :1], link)
    limits = want.conf_int()
    columns = {"estimate": want.params, "std_error": want.bse, "statistic": want.tvalues**2, "p_value": want.pvalues}
    for column, expected in (columns | {"lower": limits[0], "upper": limits[1]}).items():
        assert values(model, "coefficients", column) == approx(expected.tolist(), rel=1e-5)
    odds = np.exp(want.params[1:]).tolist() if link == "logit" else [None] * 5
    assert values(model, "coefficients", "odds_ratio")[1:] == approx(odds)
    assert by(model, "effects", "input", "statistic")["g"] == approx(
        want.wald_test(np.eye(6)[4:], scalar=True).statistic, rel=1e-5
    )
    assert by(model, "effects", "input", "lr_statistic")["g"] == approx(
        2 * (want.llf - glm(data.event, x[:, :4], link).llf)
    )
    assert by(model, "tests", "test", "statistic") == approx(
        {
            "likelihood_ratio": 2 * (want.llf - null.llf),
            "score": null.model.score_test(null.params, exog_extra=x[:, 1:], observed=False)[0].item(),
            "wald": want.wald_test(np.eye(6)[1:], scalar=True).statistic,
        },
        rel=1e-5,
    )
    assert (metrics(model)["aic"], metrics(model)["sbc"]) == approx((want.aic, want.bic_llf))
    assert model.score(data).probability.to_numpy() == approx(want.fittedvalues.to_numpy(), abs=1e-7)


def test_observed_information(warehouse, data):
    model = fit(warehouse, data, "event", link="probit", information="observed")
    want = sm.Probit(data.event, design(data)).fit(disp=0)
    assert values(model, "coefficients", "std_error") == approx(want.bse.tolist(), rel=1e-6)


def test_odds_ratios_and_their_limits_do_not_depend_on_the_coding(warehouse, data):
    want = glm(data.event, np.c_[design(data, "ab"), data.g == "p", data.g == "q"])
    for coding in ("glm", "deviation"):
        table = fit(warehouse, data, "event", inputs="a,b,g", coding=coding).result("coefficients")[1:]
        assert table[["odds_ratio", "odds_ratio_lower", "odds_ratio_upper"]].to_numpy() == approx(
            np.exp(np.c_[want.params, want.conf_int()][1:]), rel=1e-6
        )


@pytest.mark.parametrize("link", LINKS)
def test_ordinal_models_maximise_the_cumulative_likelihood(warehouse, data, link):
    data["b"] = data.b / 10 - 5
    model = fit(warehouse, data, "grade", inputs="a,b", link=link, information="observed")
    x, codes = design(data, "ab"), 3 - data.grade.to_numpy()

    def chances(separate):
        return np.diff(CDFS[link](x @ separate.reshape(3, 3)), prepend=0, append=1)

    def log_likelihood(separate):
        return np.log(chances(separate)[np.arange(400), codes]).sum()

    def parallel(shared):
        return np.r_[shared[:3], shared[3:].repeat(3)]

    found = np.array(values(model, "coefficients", "estimate"))
    assert approx_fprime(found, lambda b: log_likelihood(parallel(b)), centered=True) == approx(0, abs=1e-5)
    covariance = np.linalg.inv(-approx_hess(found, lambda b: log_likelihood(parallel(b))))
    assert values(model, "coefficients", "std_error") == approx(np.sqrt(np.diag(covariance)), rel=1e-4)
    assert values(model, "coefficients", "equation") == ["3", "2", "1", None, None]
    assert probabilities(model, data) == approx(chances(parallel(found)), abs=1e-12)
    gradient = approx_fprime(parallel(found), log_likelihood, centered=True)
    score = gradient @ np.linalg.solve(-approx_hess(parallel(found), log_likelihood), gradient)
    [test] = [row for row in model.results["tests"] if row["test"] == "proportional_odds"]
    assert (test["df"], test["statistic"], test["p_value"]) == approx((4, score, stats.chi2.sf(score, 4)), rel=1e-3)


def test_nominal_models_match_statsmodels(warehouse, data):
    model = fit(warehouse, data, "kind")
    want = sm.MNLogit(data.kind, design(data)).fit(disp=0)
    assert values(model, "coefficients", "equation")[:2] == ["z", "y"]
    for column, expected in {"estimate": want.params, "std_error": want.bse}.items():
        assert values(model, "coefficients", column) == approx(np.ravel(expected.to_numpy()[:, ::-1]), rel=1e-6)
    assert values(model, "coefficients", "odds_ratio")[2:] == approx(np.exp(want.params.to_numpy()[1:, ::-1]).ravel())
    assert by(model, "effects", "input", "df") == {"a": 2, "b": 2, "noise": 2, "g": 4}
    assert metrics(model)["aic"] == approx(want.aic)
    assert probabilities(model, data) == approx(want.predict()[:, ::-1])


def scores_of(con, link, intercepts, slopes, ordinal=False, **row):
    model = Regression(
        link=link,
        ordinal=ordinal,
        numbers=[NumberEncoding(name=name, fill=0, had_gaps=False, has_indicator=False) for name in row],
        intercepts=intercepts,
        equations=[[Contribution(numbers=[n], weights=[w]) for n, w in zip(row, ws, strict=True)] for ws in slopes],
    )
    plan = Plan()
    scores = model.score(plan, {name: plan.read(name, literal(float(value))) for name, value in row.items()})
    outputs = {f"p{at}": p for at, p in enumerate(scores.probabilities)}
    return con.execute(render(plan.query(sql("SELECT 1"), outputs))).fetchone()


def test_worked_figures_come_out_of_the_scoring_sql(con):
    ordinal = con, "logit", [-2.8840, 0.2133], [[-0.0231, -0.00498, 0.2252]], True
    nominal = con, "logit", [1.5946, -0.1186], [[-0.0324, -0.0134, 0.2186], [-0.0228, -0.00449, 0.2240]]
    assert scores_of(*ordinal, age=50, cred=670, nprvio=2) == approx((0.00098174, 0.02031030, 0.97870796), abs=5e-9)
    assert scores_of(*ordinal, age=50, cred=670, nprvio=3) == approx((0.00122940, 0.02529778, 0.97347282), abs=5e-9)
    assert scores_of(*nominal, age=50, cred=670, nprvio=2) == approx((0.00018631, 0.02147640, 0.97833729), abs=5e-9)


@pytest.mark.parametrize("link", LINKS)
def test_scoring_sql_holds_far_into_the_tails(con, link):
    for eta in (-1e6, -800, -40, -20, -7.5, -1, 0, 3, 7.5, 800, 1e6):
        assert scores_of(con, link, [0], [[1]], x=eta)[0] == approx(CDFS[link](eta), rel=1e-7, abs=1e-300)
    assert scores_of(con, "logit", [0, 0], [[1], [0]], x=800) == (1, 0, 0)


@pytest.mark.parametrize("separated", [False, True])
def test_firth_maximises_the_penalised_likelihood(warehouse, data, separated):
    data = data[:60].assign(event=(data.a > 0.2) * 1 if separated else data.event)
    model, x = fit(warehouse, data, "event", inputs="a,noise", firth=True), design(data, ["a", "noise"])

    def information(b):
        return x.T * special.expit(x @ b) * special.expit(-x @ b) @ x

    def plain(b):
        return special.log_expit((2 * data.event - 1) * (x @ b)).sum()

    want = optimize.minimize(lambda b: -plain(b) - np.linalg.slogdet(information(b))[1] / 2, np.zeros(3), jac="3-point")
    assert values(model, "coefficients", "estimate") == approx(want.x, rel=1e-3, abs=1e-4)
    errors = np.sqrt(np.diag(np.linalg.inv(information(want.x))))
    assert values(model, "coefficients", "std_error") == approx(errors, rel=1e-3)
    assert metrics(model)["log_likelihood"] == approx(plain(want.x), rel=1e-3)
    assert not cautions(model, "separation")


def test_firth_adds_a_half_to_each_cell_of_a_table(warehouse):
    data = pd.DataFrame({"g": list("ppq"), "event": [0, 1, 0], "n": [6, 3, 4]})
    scored = fit(warehouse, data, "event", frequency="n", firth=True).score(data)
    assert scored.probability.tolist() == approx([3.5 / 10, 3.5 / 10, 0.5 / 5])


@pytest.mark.parametrize(("l1", "l2"), [(0, 20), (12, 0), (12, 20)])
def test_penalties_match_scikit_learn(warehouse, data, l1, l2):
    model, x = fit(warehouse, data, "event", l1=l1, l2=l2), design(data)[:, 1:]
    peer = LogisticRegression(C=1 / (l1 + l2), l1_ratio=l1 / (l1 + l2), solver="saga", tol=1e-11, max_iter=10**4)
    expected = peer.fit(stats.zscore(x, ddof=1), data.event).coef_[0] / x.std(axis=0, ddof=1)
    assert values(model, "coefficients", "estimate")[1:] == approx(expected, abs=1e-6)
    assert (0 in expected) == (None in values(model, "coefficients", "std_error")) == bool(l1)


@pytest.mark.parametrize("target", TARGETS)
def test_a_frequency_is_that_many_rows(warehouse, data, target):
    options = {"select": "stepwise", "criterion": "sbc"}
    counted = fit(warehouse, data, target, frequency="n", **options)
    repeated = fit(warehouse, data.loc[data.index.repeat(data.n)], target, **options)
    for result in ("coefficients", "steps", "tests"):
        pd.testing.assert_frame_equal(*(m.result(result).drop(columns="version") for m in (counted, repeated)))


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("amount", {"select": "stepwise", "criterion": "cross-validation-error"}),
        ("event", {"select": "stepwise", "frequency": "n"}),
        ("event", {"link": "cloglog", "l1": 3, "l2": 2}),
        ("event", {"firth": True}),
        ("grade", {"link": "probit", "select": "backward"}),
        ("kind", {"interactions": "a*g"}),
    ],
)
def test_streaming_from_a_sampled_start_gives_the_same_fit(warehouse, data, monkeypatch, target, options):
    data = pd.concat([data] * 12, ignore_index=True).assign(noise=np.random.default_rng(5).normal(size=4800))
    data.loc[::7, "b"] = np.nan
    kept = fit(warehouse, data, target, **options)
    monkeypatch.setattr(passes, "KEPT_BYTES", 0)
    monkeypatch.setattr(passes, "_BATCH_CELLS", 0)
    monkeypatch.setattr(likelihood, "_PILOT_ROWS", 600)
    streamed = fit(warehouse, data, target, **options)
    for column, tolerance in {"estimate": 1e-6, "std_error": 1e-4}.items():
        found, expected = (np.array(values(model, "coefficients", column), float) for model in (streamed, kept))
        assert found == approx(expected, rel=tolerance, abs=1e-7, nan_ok=True)
    assert values(streamed, "steps", "statistic")[1:] == approx(values(kept, "steps", "statistic")[1:], rel=2e-3)
    assert values(streamed, "steps", "aic") == approx(values(kept, "steps", "aic"), rel=1e-8)


def test_a_sample_favours_a_rare_event_and_still_stands_for_all_rows(warehouse, data, monkeypatch):
    data = pd.concat([data] * 100, ignore_index=True)
    data["event"] *= data.index < 400
    samples, read = [], passes.Passes._kept.func
    monkeypatch.setattr(likelihood, "_PILOT_ROWS", 4000)
    monkeypatch.setattr(passes.Passes, "_kept", property(lambda self: samples.append(read(self)) or samples[-1]))
    found = values(fit(warehouse, data, "event"), "coefficients", "estimate")
    assert found == approx(sm.Logit(data.event, design(data)).fit(disp=False).params.to_numpy(), abs=1e-6)
    y, weight = (np.concatenate([getattr(batch, part) for batch in samples[0]]) for part in ("y", "weight"))
    assert (y == 0).sum() == data.event.sum()
    assert [weight[y == 0].sum(), weight.sum()] == approx([data.event.sum() / 10, 4000], rel=0.1)


def test_a_sample_that_misses_an_outlier_does_not_derail_the_fit(warehouse, data, monkeypatch):
    data = pd.concat([data] * 10, ignore_index=True)
    data.loc[0, ["a", "event"]] = 500, 0
    expected = values(fit(warehouse, data, "event", link="cloglog"), "coefficients", "estimate")
    monkeypatch.setattr(likelihood, "_PILOT_ROWS", 200)
    assert values(fit(warehouse, data, "event", link="cloglog"), "coefficients", "estimate") == approx(expected)


def test_cross_validation_refits_the_preparation_in_each_fold(warehouse, data):
    data = data[:12].assign(a=data.a.mask(data.index % 4 == 0))
    errors = []
    for held_out in data.index:
        rest = data.drop(held_out)
        x = np.c_[design(data.fillna({"a": rest.a.median()}), "a"), data.a.isna()]
        errors.append(data.amount[held_out] - sm.OLS(rest.amount, x[rest.index]).fit().predict(x)[held_out])
    found = metrics(fit(warehouse, data, "amount", inputs="a", folds=12), "cross-validation")
    assert (found["n"], found["mae"]) == approx((12, np.abs(errors).mean()))


def test_folds_are_stratified_and_repeat_the_selection(warehouse, data):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 40))).add_prefix("x")
    data = noise.assign(event=[1, 0, 0] * 30)
    model = fit(warehouse, data, "event", inputs=list(noise), select="forward", entry=0.2, max_steps=8, folds=3)
    assert metrics(model)["auc"] > 0.8 and metrics(model, "cross-validation")["auc"] < 0.65
    folds = model.result("folds").pivot(index="fold", columns="metric", values="value")
    assert folds.n.tolist() == [30] * 3
    assert folds.accuracy.tolist() == approx(((folds.sensitivity + 2 * folds.specificity) / 3).tolist())
    assert metrics(model, "cross-validation")["log_loss"] == approx(folds.log_loss.mean())
