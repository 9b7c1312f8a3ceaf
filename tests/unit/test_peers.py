"""Agreement with statsmodels and scikit-learn on ordinary data."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso, LogisticRegression

import mlcore
from mlcore import gaussian, inference, logistic, softmax
from mlcore.priors import Laplace, Normal
from tests.unit.oracles import sample, with_ones

PEERS = {"logistic": sm.Logit, "poisson": sm.Poisson, "softmax": sm.MNLogit}


def peer_fit(model, design, y, **options):
    if model == "gaussian":
        return sm.OLS(y, design).fit(**options)
    return PEERS[model](y, design).fit(disp=0, tol=1e-12, **options)


@pytest.mark.parametrize("model", [*PEERS, "gaussian"])
@pytest.mark.parametrize("shape", [(60, 1), (300, 6), (30_000, 9)])
@pytest.mark.parametrize("intercept", [True, False])
def test_fits_match_statsmodels(model, shape, intercept):
    X, y = sample(model, np.random.default_rng(shape), *shape)
    ours = getattr(mlcore, model).fit(X, y, intercept=intercept)
    theirs = peer_fit(model, with_ones(X) if intercept else X, y)
    assert_allclose(ours.coef, theirs.params.T, rtol=1e-9)
    assert_allclose(ours.se, theirs.bse.T, rtol=1e-7)
    assert_allclose(ours.log_likelihood, theirs.llf, rtol=1e-12)
    assert_allclose(ours.predict(X), theirs.predict(), rtol=1e-8)
    assert_allclose(ours.confint(0.9, method="wald"), theirs.conf_int(0.1), rtol=1e-6)
    assert_allclose(ours.p_values, theirs.pvalues.T, rtol=1e-5, atol=1e-300)
    # statsmodels does not count σ as a parameter.
    assert_allclose(ours.aic, theirs.aic + 2 * (model == "gaussian"))
    assert_allclose(ours.bic, theirs.bic + np.log(len(y)) * (model == "gaussian"))


@pytest.mark.parametrize("model", ["logistic", "poisson", "gaussian"])
def test_sandwiches_match_statsmodels(model):
    rng = np.random.default_rng(0)
    (X, y), groups = sample(model, rng), rng.integers(0, 12, 80)
    times = rng.integers(0, 3, 80)
    name = "frequencies" if model == "gaussian" else "weights"
    ours = getattr(mlcore, model).fit(X, y, **{name: times})
    design, y = with_ones(X).repeat(times, axis=0), y.repeat(times)
    plain = peer_fit(model, design, y, cov_type="HC0")
    assert_allclose(inference.sandwich_cov(ours), plain.cov_params(), rtol=1e-6)
    options = {"groups": groups.repeat(times), "use_correction": False}
    grouped = peer_fit(model, design, y, cov_type="cluster", cov_kwds=options)
    assert_allclose(
        inference.sandwich_cov(ours, groups=groups), grouped.cov_params(), 1e-6
    )


def test_the_likelihood_ratio_test_matches_statsmodels():
    X, y = sample("gaussian", np.random.default_rng(0))
    small, large = gaussian.fit(X[:, 0], y, intercept=False), gaussian.fit(X, y)
    full, reduced = sm.OLS(y, with_ones(X)).fit(), sm.OLS(y, X[:, 0]).fit()
    statistic, df, p_value = inference.likelihood_ratio_test(small, large)
    assert_allclose(statistic, full.compare_lr_test(reduced)[0])
    assert_allclose([p_value, df], full.compare_f_test(reduced)[1:])


@pytest.mark.parametrize("module", [logistic, softmax])
def test_a_normal_prior_is_scikit_learns_default_with_alpha_its_precision(module):
    X, y = sample(module.__name__.split(".")[1], np.random.default_rng(0))
    theirs = LogisticRegression(
        alpha=1 / 0.09, solver="newton-cholesky", tol=1e-12
    ).fit(X, y)
    want = theirs.predict_proba(X)[:, 1 if module is logistic else slice(None)]
    assert_allclose(module.fit(X, y, prior=Normal(0.3)).predict(X), want, rtol=1e-7)


def test_a_laplace_prior_is_scikit_learns_lasso():
    X, y = sample("gaussian", np.random.default_rng(0), d=10)
    theirs = Lasso(alpha=2**2 / (80 * 0.4), tol=1e-14).fit(X, y)
    ours = gaussian.fit(X, y, prior=Laplace(0.4), sigma=2)
    assert 0 < np.count_nonzero(theirs.coef_) < 10
    assert_allclose(ours.coef, [theirs.intercept_, *theirs.coef_], rtol=1e-8)
