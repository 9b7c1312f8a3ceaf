"""Each shortcut that is taken for speed must leave the answer as it was."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import mlcore
from mlcore import gaussian, logistic
from mlcore.priors import Jeffreys, Laplace, Normal
from tests.unit.oracles import precise_fit, sample, with_ones

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("noise", [1e3, 1, 0.1, 0.03, 1e-2, 1e-4])
@pytest.mark.parametrize("gap", [1, 0.1, 0.03, 1e-2])
def test_the_normal_equations_keep_twelve_digits(noise, gap):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 1)) + gap * rng.normal(size=(60, 3))
    y = 5 + X @ [1, -2, 3] + noise * rng.normal(size=60)
    result = gaussian.fit(X, y)
    coef, unscaled = precise_fit("gaussian", X, y, result.coef)
    rss = ((y - with_ones(X) @ coef) ** 2).sum()
    assert_allclose(result.coef, coef, rtol=1e-12)
    assert_allclose(result.se, unscaled * np.sqrt(rss / 56), rtol=1e-10)
    assert_allclose(result.se**2, result.cov.diagonal(), rtol=1e-14)


@pytest.mark.parametrize("model", ["logistic", "poisson", "softmax"])
@pytest.mark.parametrize("shape", [(3000, 25), (40_000, 8)])
def test_the_trace_goes_downhill_on_old_hessians(model, shape):
    X, y = sample(model, np.random.default_rng(1), *shape)
    result = getattr(mlcore, model).fit(np.exp(X / 2), y)
    objective = np.array([step.objective for step in result.trace])
    assert (np.diff(objective) < 1e-12 * objective[0]).all()
    assert result.trace[-1].coef.tolist() == result.coef.tolist()


@pytest.mark.parametrize("outlier", [-1e12, -1e10, 1e10, 1e12])
def test_an_outlier_cannot_make_the_lasso_stop_early(outlier):
    # The outlier's curvature vanishes once it is fitted, but not from an old Hessian.
    scales = np.geomspace(0.01, 1, 6)
    for rng in map(np.random.default_rng, range(4)):
        X, y = sample("logistic", rng, n=3000, d=20)
        X[0, :2] = outlier, 1000
        rows = logistic.path(X, y, map(Laplace, scales))
        for coef, scale in zip(rows, scales, strict=True):
            z, w = with_ones(X) @ coef, coef[1:]
            residual = np.where(y == 1, expit(-z), -expit(z))
            excess = np.abs(X.T @ residual - np.sign(w) / scale) - (w == 0) / scale
            assert (excess < 1e-5 * np.abs(residual) @ np.abs(X)).all()


@pytest.mark.parametrize("model", ["logistic", "gaussian"])
def test_a_path_hands_nothing_misleading_from_one_prior_to_the_next(model):
    X, y = sample(model, np.random.default_rng(0), n=1500, d=40)
    module, known = getattr(mlcore, model), {"sigma": 1} if model == "gaussian" else {}
    priors = [Normal(1e-8), Laplace(1), None, Laplace(1e-8), Laplace(1), Normal(1)]
    alone = [module.fit(X, y, prior=prior, **known).coef for prior in priors]
    assert_allclose(module.path(X, y, priors, **known), alone, rtol=1e-7, atol=1e-9)


@pytest.mark.parametrize(
    ("n", "d", "events"),
    [(5000, 1, 0), (5000, 5, 0), (5000, 5, 2), (3000, 10, 15), (500, 30, 3)],
)
def test_firth_converges_briskly_with_few_events_in_many_rows(n, d, events):
    X, _ = sample("logistic", np.random.default_rng(0), n, d)
    y = np.arange(n) < events
    result, design = logistic.fit(X, y, prior=Jeffreys()), with_ones(X)
    p = expit(design @ result.coef)
    inverse = np.linalg.inv(design.T * (p * (1 - p)) @ design)
    leverage = p * (1 - p) * (design @ inverse * design).sum(axis=1)
    assert np.abs(design.T @ (y - p + leverage * (0.5 - p))).max() < 1e-6
    assert_allclose(result.se**2, inverse.diagonal(), rtol=1e-9)
    assert len(result.trace) < 30


@pytest.mark.parametrize("far", [1e3, 1e5])
def test_firths_second_start_gets_past_a_distant_outlier(far):
    # With the outliers fitted, the rest are two groups of 20: add a half to each count.
    x, y = [-1] * 20 + [1] * 20 + [-far, far], [0] * 20 + [1] * 20 + [0, 1]
    result = logistic.fit(x, y, prior=Jeffreys())
    assert_allclose(result.coef, [0, np.log(20.5 / 0.5)], atol=1e-9)
    assert_allclose(result.se**2, 1 / (40 * 20.5 * 0.5 / 21**2))


@pytest.mark.parametrize("shape", [(3000, 2), (4000, 20)])
def test_replicates_need_not_be_alike(shape):
    rng = np.random.default_rng(0)
    X, _ = sample("logistic", rng, *shape)
    slopes = np.repeat([6, -6, 0], 15)[:, None]
    Y = rng.logistic(size=(45, len(X))) < slopes * X[:, 0]
    weights = rng.integers(0, 3, Y.shape) * 10.0 ** rng.integers(-3, 4, (45, 1))
    many = logistic.fit_many(X, Y, weights=weights)
    alone = [logistic.fit(X, y, weights=w) for y, w in zip(Y, weights, strict=True)]
    for name in "coef", "se", "log_likelihood":
        want = [getattr(one, name) for one in alone]
        assert_allclose(getattr(many, name), want, rtol=1e-7)


@pytest.mark.parametrize(
    ("module", "prior"),
    [
        (logistic, None),
        (logistic, Jeffreys()),
        (logistic, Laplace(1)),
        (gaussian, None),
    ],
)
def test_a_tall_fit_needs_little_more_memory_than_one_copy_of_x(module, prior):
    X, y = sample("logistic", np.random.default_rng(0), n=300_000, d=20)
    module.fit(X[:200], y[:200], prior=prior)  # imports are not part of the cost
    tracemalloc.start()
    module.fit(X, y, prior=prior)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * X.nbytes


@pytest.mark.parametrize("offset", [0, 1e8, 1e14])
def test_a_line_is_exact_however_coarsely_its_offset_rounds_it(offset):
    x = np.arange(5.0)
    assert gaussian.fit(x, offset + 0.1 * x).sigma == 0


@pytest.mark.parametrize("model", ["logistic", "poisson", "gaussian", "softmax"])
@pytest.mark.parametrize("intercept", [True, False])
def test_wide_ridge_equals_the_same_data_made_tall(model, intercept):
    rng = np.random.default_rng(0)
    X, y = sample(model, rng, n=15, d=40)
    X, weights = 50 + X * rng.uniform(0.2, 5, 40), rng.integers(3, 6, 15)
    options = {"prior": Normal(0.7), "intercept": intercept}
    options |= {"sigma": 2} if model == "gaussian" else {}
    fit = getattr(mlcore, model).fit
    wide = fit(
        X,
        y,
        **{"frequencies" if model == "gaussian" else "weights": weights},
        **options,
    )
    tall = fit(X.repeat(weights, axis=0), y.repeat(weights), **options)
    assert_allclose(wide.coef, tall.coef, rtol=1e-7, atol=1e-10)
    assert_allclose(wide.predict(X + 0.1), tall.predict(X + 0.1), rtol=1e-7)
    assert_allclose(wide.log_likelihood, tall.log_likelihood, rtol=1e-9)
    assert_allclose(wide.trace[-1].objective, tall.trace[-1].objective, rtol=1e-9)


@pytest.mark.parametrize("shape", [(30, 4), (6, 10)])
@pytest.mark.parametrize("decades", [1, 3, 8])
@pytest.mark.parametrize("units", [0, 3])
def test_a_ridge_path_keeps_its_digits_under_every_prior(shape, decades, units):
    rng = np.random.default_rng(0)
    X, y = sample("gaussian", rng, *shape)
    X *= np.logspace(-units, units, shape[1])
    scales = rng.permutation(np.logspace(-decades, decades, 70))  # over one block
    rows = gaussian.path(X, y, map(Normal, scales), sigma=1)
    for i in scales.argmin(), scales.argmax(), 0, 69:
        exact, _ = precise_fit("gaussian", X, y, rows[i], ridge=scales[i] ** -2)
        assert_allclose(rows[i], exact, rtol=1e-8)


@pytest.mark.parametrize("gap", [1, 0.01])
def test_the_gaussian_lasso_is_as_good_from_two_sums_as_from_the_rows(gap):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 1)) + gap * rng.normal(size=(200, 8))
    y = X @ rng.normal(size=8) + gap * rng.normal(size=200)
    priors = [Laplace(scale) for scale in np.geomspace(1e-3, 1e9, 20)]
    sums = gaussian.path(X, y, priors, sigma=1)
    rows = gaussian.path(X, y, [*priors, None], sigma=1)[:-1]  # mixed, so one by one
    assert_allclose(sums, rows, rtol=1e-8)


@pytest.mark.parametrize("model", ["logistic", "poisson", "gaussian"])
def test_no_slope_survives_at_exactly_the_scale_where_the_first_enters(model):
    known = {"sigma": 1} if model == "gaussian" else {}
    for rng in map(np.random.default_rng, range(20)):
        X, y = sample(model, rng)
        first = 1 / np.abs(X.T @ (y - y.mean())).max()
        priors = [Laplace(first * times) for times in (1, 1.001, 100)]
        rows = getattr(mlcore, model).path(X, y, priors, **known)
        assert np.count_nonzero(rows[:2, 1:], axis=1).tolist() == [0, 1]


@pytest.mark.parametrize("rows", [[0, 0, 1, 2, 1, 3, 0], [2, 2, 2], [1]])
def test_wide_ridge_takes_repeated_rows_with_their_own_outcomes(rows):
    X, y = sample("gaussian", np.random.default_rng(0), n=7, d=10)
    X, y = X[rows], y[: len(rows)]
    coef = gaussian.fit(X, y, prior=Normal(1e6), sigma=1).coef
    exact, _ = precise_fit("gaussian", X, y, coef, ridge=1e-12)
    assert_allclose(coef, exact, rtol=1e-9, atol=1e-12)
