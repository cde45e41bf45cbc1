import math

import numpy as np
import pytest
from pytest import approx
from regression.tools import CDFS
from scipy import special, stats

from sqlmine.models.regression.families import Cumulative, GeneralizedLogit
from sqlmine.models.regression.links import LINKS
from sqlmine.numerics.lasso import lasso
from sqlmine.numerics.linalg import Basis, is_singular, quadratic_form
from sqlmine.numerics.newton import Objective, Point, maximise
from sqlmine.numerics.tails import chi_square_log_tail, critical_value, f_log_tail

FAMILIES = {"nominal": GeneralizedLogit()} | {name: Cumulative(link) for name, link in LINKS.items()}


@pytest.mark.parametrize("df", [1, 2, 7, 300])
def test_tails_match_scipy(df):
    for x in (1e-6, 0.3, df, df + 2.5, 3 * df + 40):
        assert chi_square_log_tail(x, df) == approx(stats.chi2.logsf(x, df), rel=1e-9)
        for residual_df in (1, 4.5, 10_000):
            assert f_log_tail(x / df, df, residual_df) == approx(stats.f.logsf(x / df, df, residual_df), rel=1e-7)
    assert critical_value(0.9, df) == approx(stats.t.ppf(0.95, df), rel=1e-9)


def test_tails_go_on_where_probabilities_underflow():
    assert chi_square_log_tail(1e6, 2) == approx(-5e5)
    assert chi_square_log_tail(9e4, 1) == approx(math.log(2) + special.log_ndtr(-300))
    assert f_log_tail(1e5, 2, 1e4) == approx(-5e3 * math.log1p(20))


@pytest.mark.parametrize("name", LINKS)
def test_a_link_is_its_distribution(name):
    link, cdf, eta = LINKS[name], CDFS[name], np.linspace(-5, 2.5, 16)
    tails, step = link.tails(eta), 1e-5
    assert np.exp(tails.log_below) == approx(cdf(eta), rel=1e-12)
    assert np.exp(tails.log_above) == approx(1 - cdf(eta), rel=1e-9)
    assert np.exp(tails.log_density) == approx((cdf(eta + step) - cdf(eta - step)) / (2 * step), rel=1e-5)
    assert link.quantile(cdf(0.7)) == approx(0.7)
    with np.errstate(divide="ignore"):
        assert np.isfinite(link.tails(np.array([-800.0, 800.0]))).all()


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("cuts", [1, 3])
def test_derivatives_match_finite_differences(name, cuts):
    family, draw = FAMILIES[name], np.random.default_rng(0)
    eta, y = np.sort(draw.uniform(-3, 2, (cuts, 40)), axis=0), draw.integers(cuts + 1, size=40)
    at = family.derivatives(eta, y, "observed")
    for j, step in enumerate(1e-6 * np.eye(cuts)[:, :, None]):
        up, down = family.derivatives(eta + step, y, None), family.derivatives(eta - step, y, None)
        assert at.score[j] == approx((up.log_likelihood - down.log_likelihood) / 2e-6, rel=1e-5, abs=1e-7)
        for k in range(j, cuts):
            curvature = at.curvature.get((j, k), np.zeros(40))
            assert curvature == approx((down.score[k] - up.score[k]) / 2e-6, rel=1e-4, abs=1e-7)


@pytest.mark.parametrize("name", FAMILIES)
def test_expected_information_is_the_mean_of_the_observed(name):
    family, eta = FAMILIES[name], np.array([[-1.0], [0.2], [0.9]]).repeat(4, axis=1)
    observed = family.derivatives(eta, np.arange(4), "observed")
    chances = np.exp(observed.log_likelihood)
    assert chances.sum() == approx(1)
    for pair, expected in family.derivatives(eta, np.arange(4), "expected").curvature.items():
        assert expected == approx(chances @ observed.curvature[pair])


def test_dependence_is_found_at_any_scale():
    x = np.random.default_rng(0).normal(size=(50, 4))
    x[:, 2] = x[:, 0] - x[:, 1]
    x *= [1e-20, 1, 1e20, 1e5]
    assert Basis(x.T @ x).extend(range(4)) == [0, 1, 3]
    assert is_singular(x.T @ x) and not is_singular(x[:, 1:].T @ x[:, 1:])
    assert quadratic_form(x.T @ x, x.T @ x[:, 1]) == approx(x[:, 1] @ x[:, 1])


@pytest.mark.parametrize("seed", range(20))
def test_the_lasso_meets_its_optimality_conditions(seed):
    draw = np.random.default_rng(seed)
    x = draw.normal(size=(12, 1)) + draw.normal(size=(12, 8)) * 10.0 ** -(seed % 4)
    linear, weights = x.T @ draw.normal(size=12), draw.uniform(0, 1, 8) * 10.0 ** -(seed % 3)
    best = lasso(x.T @ x, linear, weights, draw.normal(size=8))
    pull = linear - x.T @ x @ best
    assert pull[best != 0] == approx((weights * np.sign(best))[best != 0], abs=1e-8)
    assert (np.abs(pull) <= weights + 1e-8).all()


def test_borrowed_information_learns_from_the_gradients():
    true, asked = np.diag([1.0, 2.0, 3.0]), []

    def evaluate(parameters, with_information):
        asked.append(with_information)
        apart = parameters - 1
        return Point(-apart @ true @ apart / 2, -true @ apart, true if with_information else None)

    objective = Objective(evaluate, np.ones(3), 1.0, np.zeros(3), np.zeros(3))
    maximum = maximise(objective, np.zeros(3), 1e-6, 50, borrowed=np.diag([1.2, 2.0, 3.0]))
    assert maximum.parameters == approx(np.ones(3))
    assert maximum.information == approx(true)
    assert len(asked) <= 6  # steps that fall short by a sixth each would take nine
