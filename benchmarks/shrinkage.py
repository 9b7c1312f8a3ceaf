"""Races for ridge and the lasso, along a path of priors."""

from functools import partial
from typing import Any

import numpy as np
from glum import GeneralizedLinearRegressor
from sklearn import linear_model

import mlcore
from benchmarks.races import GLUM, coefficients, simulate
from benchmarks.timing import Peer, Race
from mlcore import priors


def ridge(model: str, n: int, d: int, count: int) -> Race:
    """Normal priors with scales from 0.01 to 1."""
    X, y = simulate(model, n, d)
    scales = np.geomspace(1, 0.01, count)[::-1]

    def least_squares(solver: str, _: float) -> np.ndarray:
        every = linear_model.Ridge(alpha=scales**-2, solver=solver)
        every.fit(X, np.tile(y[:, None], count))  # a copy of y for each penalty
        return np.column_stack([every.intercept_, np.atleast_2d(every.coef_)])

    peers: dict[str, Peer] = {"glum": partial(glum, model, X, y, scales**-2, 0)}
    if model == "gaussian":
        for solver in "cholesky", "svd":
            peers[f"scikit-learn {solver}"] = partial(least_squares, solver)
        exact = least_squares("svd", 0)
    else:
        for solver in "newton-cholesky", "newton-cg", "lbfgs":
            peers[f"scikit-learn {solver}"] = partial(warm, X, y, scales**-2, 0, solver)
        exact = peers["scikit-learn newton-cholesky"](1e-13)
    return Race(partial(ours, model, X, y, priors.Normal, scales), peers, exact)


def lasso(model: str, n: int, d: int, count: int) -> Race:
    """Laplace priors, from the one that keeps no slope to 1,000 times wider, or 10."""
    X, y = simulate(model, n, d)
    widest = 1000 if n > d else 10
    scales = np.geomspace(widest, 1, count)[::-1]
    scales = scales / np.abs(X.T @ (y - y.mean())).max() / 1.001
    alphas = 1 / (n * scales)

    def on_centred(find_slopes: Any, tol: float) -> np.ndarray:
        centre, mean = X.mean(axis=0), y.mean()
        slopes = find_slopes(np.subtract(X, centre, order="F"), y - mean, tol)
        return np.column_stack([mean - centre @ slopes, slopes.T])

    def descent(X: np.ndarray, y: np.ndarray, tol: float) -> np.ndarray:
        sums = {"precompute": X.T @ X, "Xy": y @ X} if n > d else {"precompute": False}
        return linear_model.lasso_path(
            X, y, alphas=alphas, tol=tol, max_iter=10**5, check_input=False, **sums
        )[1]

    def lars(X: np.ndarray, y: np.ndarray, _: float) -> np.ndarray:
        knots, _, slopes = linear_model.lars_path(
            X, y, Gram="auto", method="lasso", alpha_min=alphas[-1]
        )
        return np.array([np.interp(-alphas, -knots, each) for each in slopes])

    peers: dict[str, Peer] = {"glum": partial(glum, model, X, y, 1 / scales, 1)}
    if model == "gaussian":
        peers["scikit-learn lasso_path"] = partial(on_centred, descent)
        peers["scikit-learn lars_path"] = partial(on_centred, lars)
        exact = on_centred(descent, 1e-14)
    else:
        for solver in "newton-cd-gram", "newton-cd":
            peers[f"scikit-learn {solver}"] = partial(warm, X, y, 1 / scales, 1, solver)
        exact = peers["glum"](1e-11)
    return Race(partial(ours, model, X, y, priors.Laplace, scales), peers, exact)


def ours(model: str, X: Any, y: Any, kind: type, scales: np.ndarray) -> np.ndarray:
    """A row of coefficients for each scale, from the call that a user would make."""
    module, known = getattr(mlcore, model), {"sigma": 1} if model == "gaussian" else {}
    return module.path(X, y, [kind(scale) for scale in scales], **known)


def glum(
    model: str, X: Any, y: Any, penalties: np.ndarray, l1_ratio: int, tol: float
) -> np.ndarray:
    """The same from glum, which divides the loss by n."""
    fitted = GeneralizedLinearRegressor(
        family=GLUM[model],
        l1_ratio=l1_ratio,
        alpha_search=True,
        alpha=(penalties / len(y)).tolist(),
        gradient_tol=tol,
    ).fit(X, y)
    return np.column_stack([fitted.intercept_path_, fitted.coef_path_])


def warm(
    X: Any, y: Any, alphas: np.ndarray, l1_ratio: int, solver: str, tol: float
) -> np.ndarray:
    """The same from scikit-learn's logistic fits, each started from the last."""
    one = linear_model.LogisticRegression(
        l1_ratio=l1_ratio, solver=solver, tol=tol, warm_start=True, max_iter=10_000
    )
    return np.array([coefficients(one.set_params(alpha=a), X, y) for a in alphas])
