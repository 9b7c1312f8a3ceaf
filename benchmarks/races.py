"""The work that is timed, and the best way to ask each peer to do it."""

from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from firthmodels import FirthLogisticRegression
from glum import GeneralizedLinearRegressor
from sklearn import linear_model

import mlcore
from benchmarks.timing import Peer, Race
from mlcore import logistic, priors

STATSMODELS = {"logistic": sm.Logit, "poisson": sm.Poisson, "softmax": sm.MNLogit}
GLUM = {"logistic": "binomial", "poisson": "poisson", "gaussian": "normal"}


def simulate(model: str, n: int, d: int) -> tuple[Any, Any]:
    """Features whose neighbours have correlation 0.7, and outcomes from the model."""
    rng = np.random.default_rng([n, d])
    lags = np.abs(np.subtract.outer(np.arange(d), np.arange(d)))
    X = rng.normal(size=(n, d)) @ np.linalg.cholesky(0.7**lags).T
    scores = X @ rng.normal(size=(d, 3)) / np.sqrt(d)
    z = scores[:, 0] + 0.2
    y = {
        "logistic": 1.0 * (rng.logistic(size=n) < z),
        "poisson": 1.0 * rng.poisson(np.exp(np.minimum(z / 2, 20))),
        "gaussian": z + rng.normal(size=n),
        "softmax": np.argmax(scores + rng.gumbel(size=(n, 3)), axis=1),
    }[model]
    return X, y


def with_ones(X: Any) -> np.ndarray:
    """The design matrix. Peers that need one are given it ready made."""
    return np.column_stack([np.ones(len(X)), X])


def coefficients(estimator: Any, X: Any, y: Any) -> np.ndarray:
    """Fit in scikit-learn's style, and lay the answer out as mlcore does."""
    estimator.fit(X, y)
    coef = np.column_stack([estimator.intercept_, np.atleast_2d(estimator.coef_)])
    return coef[0] if len(coef) == 1 else coef[1:] - coef[0]


def with_errors(fit: Any) -> np.ndarray:
    """The coefficients, once the standard errors have been computed too."""
    return fit.coef + 0 * fit.se


def with_its_errors(fitted: Any) -> np.ndarray:
    """The same for a statsmodels result."""
    return np.asarray(fitted.params).T + 0 * np.asarray(fitted.bse).T


def plain(model: str, n: int, d: int) -> Race:
    """One maximum likelihood fit. Only statsmodels also gives standard errors."""
    X, y = simulate(model, n, d)
    design = with_ones(X)

    def scikit_learn(solver: str, tol: float) -> np.ndarray:
        options = {"solver": solver, "tol": tol, "max_iter": 1000}
        if model == "poisson":
            return coefficients(linear_model.PoissonRegressor(alpha=0, **options), X, y)
        return coefficients(linear_model.LogisticRegression(alpha=0, **options), X, y)

    def statsmodels(tol: float) -> np.ndarray:
        fitted = STATSMODELS[model](y, design, check_rank=False).fit(tol=tol, disp=0)
        return with_its_errors(fitted)

    def glum(tol: float) -> np.ndarray:
        options = {"family": GLUM[model], "alpha": 0, "gradient_tol": tol}
        return coefficients(GeneralizedLinearRegressor(**options), X, y)

    peers: dict[str, Peer] = {}
    if model == "gaussian":
        exact = np.linalg.lstsq(design, y, rcond=None)[0]
        ridge = linear_model.Ridge(alpha=0, solver="cholesky")
        ordinary = linear_model.LinearRegression()
        peers["scikit-learn cholesky"] = lambda _: coefficients(ridge, X, y)
        peers["scikit-learn lstsq"] = lambda _: coefficients(ordinary, X, y)
        peers["statsmodels"] = lambda _: with_its_errors(sm.OLS(y, design).fit())
    else:
        exact = scikit_learn("newton-cholesky", 1e-13)
        solvers = ["newton-cholesky", "lbfgs"] + ["newton-cg"] * (model != "poisson")
        peers = {f"scikit-learn {s}": partial(scikit_learn, s) for s in solvers}
        peers["statsmodels"] = statsmodels
    if model in GLUM:
        peers["glum"] = glum
    return Race(lambda: with_errors(getattr(mlcore, model).fit(X, y)), peers, exact)


def refits(replicates: int, n: int, d: int) -> Race:
    """Many simulated data sets with the same features."""
    X, y = simulate("logistic", n, d)
    p, design = logistic.fit(X, y).predict(X), with_ones(X)
    Y = 1.0 * (np.random.default_rng(0).random((replicates, n)) < p)

    def statsmodels(tol: float) -> np.ndarray:
        models = (sm.Logit(y, design, check_rank=False) for y in Y)
        return np.array([with_its_errors(each.fit(tol=tol, disp=0)) for each in models])

    def scikit_learn(tol: float) -> np.ndarray:
        one = linear_model.LogisticRegression(
            alpha=0, solver="newton-cholesky", tol=tol
        )
        return np.array([coefficients(one, X, y) for y in Y])

    peers: dict[str, Peer] = {"statsmodels": statsmodels, "scikit-learn": scikit_learn}
    return Race(lambda: logistic.fit_many(X, Y).coef, peers, statsmodels(1e-12))


def firth(n: int, d: int) -> Race:
    """Firth's estimate, with its standard errors."""
    X, y = simulate("logistic", n, d)

    def firthmodels(tol: float) -> np.ndarray:
        options: dict[str, Any] = {"gtol": tol, "xtol": tol, "max_iter": 200}
        return coefficients(FirthLogisticRegression(**options), X, y)

    def ours() -> np.ndarray:
        return with_errors(logistic.fit(X, y, prior=priors.Jeffreys()))

    return Race(ours, {"firthmodels": firthmodels}, firthmodels(1e-10))
