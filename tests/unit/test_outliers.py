"""One huge value, such as a code for "missing", must not drown the other rows."""

from contextlib import suppress

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

import mlcore
from mlcore import gaussian, inference, logistic, poisson, separation, softmax
from mlcore.priors import Normal
from tests.unit.oracles import precise_fit, sample

pytestmark = pytest.mark.filterwarnings("error")


def assert_near(found, exact, share):
    assert np.abs(found - exact).max() < share * np.abs(exact).max()


@pytest.mark.parametrize("shape", [(3, 8), (6, 11), (6, 6), (30, 4)])
@pytest.mark.parametrize(("kind", "size"), [("f8", 1e8), ("f8", 1e14), ("f4", 1e8)])
def test_ridge_sees_past_a_huge_row(shape, kind, size):
    for rng in map(np.random.default_rng, range(3)):
        X, y = sample("gaussian", rng, *shape)
        X[1] *= size
        X = X.astype(kind)
        coef = gaussian.fit(X, y, prior=Normal(2), sigma=1).coef
        assert_near(coef, precise_fit("gaussian", X, y, coef, ridge=1 / 4)[0], 1e-9)


@pytest.mark.parametrize(("kind", "size"), [("f8", 1e15), ("f4", 1e9)])
def test_a_row_of_missing_codes_does_not_make_the_columns_dependent(kind, size):
    X, y = sample("gaussian", np.random.default_rng(0), n=40, d=3)
    X[7] = size
    X = X.astype(kind)
    coef = gaussian.fit(X, y).coef
    assert_near(coef, precise_fit("gaussian", X, y, coef)[0], 1e-9)
    with pytest.raises(mlcore.NotUniqueError, match="'x1' and 'x4'"):
        gaussian.fit(np.column_stack([X, X[:, 0]]), y)


@pytest.mark.parametrize("seed", range(6))
def test_a_well_fitted_outlier_leaves_correlated_columns_their_digits(seed):
    rng = np.random.default_rng(seed)
    X, y = sample("logistic", rng, n=60, d=3)
    X += 3000 * rng.normal(size=(60, 1))
    without = logistic.fit(X, y).coef
    outlier = X[0].copy()
    outlier[1] = 1e16 * np.sign(without[2])
    assert_near(logistic.fit([*X, outlier], [*y, 1]).coef, without, 1e-9)


def test_a_creeping_outlier_does_not_pass_for_convergence():
    fitted = 0
    for rng in map(np.random.default_rng, range(12)):
        X, y = sample("poisson", rng, n=6, d=11)
        X += 1000 * rng.normal(size=(6, 1))
        without = poisson.fit(X, y, prior=Normal(1e5)).coef
        outlier = 1e12 * X[0] * -np.sign(X[0] @ without[1:])
        with suppress(mlcore.ConvergenceError):  # some peaks are too flat for float64
            found = poisson.fit([*X, outlier], [*y, 0], prior=Normal(1e5)).coef
            assert_near(found, without, 1e-6)
            fitted += 1
    assert fitted >= 6


def test_heavy_tails_need_no_search_for_separation(monkeypatch):
    rng = np.random.default_rng(0)
    X = np.exp(4 * rng.normal(size=(150, 2)))
    y = rng.logistic(size=150) < X @ [1, -1]
    with monkeypatch.context() as patch:
        patch.delattr(separation, "require_overlap")
        result = logistic.fit(X, y)
    exact = precise_fit("logistic", X, y, result.coef)
    assert_allclose([result.coef, result.se], exact, rtol=1e-7)

    marks_only_events = y * X[:, 0] * (np.arange(150) % 3 == 0)
    with pytest.raises(mlcore.SeparationError, match="quasi-complete"):
        logistic.fit(np.column_stack([X, marks_only_events]), y)


def test_a_heavy_tail_does_not_hide_a_column_that_differs_only_by_rounding():
    for rng in map(np.random.default_rng, range(10)):
        amounts = rng.lognormal(0, 3, 400)
        X = np.column_stack([amounts, np.diff(amounts.cumsum(), prepend=0)])
        with pytest.raises(mlcore.NotUniqueError):
            gaussian.fit(X, rng.normal(size=400))


def test_standard_errors_that_rounding_would_spoil_are_refused():
    def fit(far):
        rng = np.random.default_rng(0)
        x = rng.normal(size=30)
        y = (rng.logistic(size=30) < 2 * x) * rng.integers(1, 3, 30)
        x[:2], y[:2] = (far, far / 3), (1, 2)
        return softmax.fit(x, y)

    assert_allclose(fit(1e4).se[:, 1], 0.9735, rtol=1e-3)  # its limit, from mpmath
    spoilt = fit(1e8)
    assert_allclose(spoilt.coef, fit(1e6).coef, atol=1e-4)
    assert "too nearly singular" in repr(spoilt)
    for ask in lambda: spoilt.se, lambda: inference.sandwich_cov(spoilt):
        with pytest.raises(mlcore.NotDefinedError, match="outliers"):
            ask()


def test_ridge_sees_past_a_large_row_when_no_intercept_takes_up_an_offset():
    X, y = sample("gaussian", np.random.default_rng(0), n=6, d=6)
    X += 1e10
    X[0] *= 1e5
    coef = gaussian.fit(X, y, prior=Normal(1), sigma=1, intercept=False).coef
    with mpmath.workdps(80):
        A = mpmath.matrix(X.tolist())
        exact = mpmath.lu_solve(
            A.T * A + mpmath.eye(6), A.T * mpmath.matrix(y.tolist())
        )
    assert_near(coef, np.array(list(exact), float), 1e-3)
