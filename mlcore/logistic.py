"""Logistic regression: P(Y = 1) = sigmoid(b + wᵀx). See lesson 3.

Throughout, ``X`` has a row for each observation and no column of ones, ``y`` holds 0s
and 1s, ``theta`` is (b, w), and ``weights`` says how often each row occurred. With
``intercept=False``, b is fixed at 0 and left out of theta.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcore import (
    inputs,
    losses,
    paths,
    replicates,
    sufficiency,
    surface,
    tables,
)
from mlcore.design import design_columns
from mlcore.model import Model, total
from mlcore.priors import Jeffreys, Laplace, Normal, Prior
from mlcore.replicates import Replicates
from mlcore.results import Fit


class _Logistic(Model):
    """Labels are kept as signs 1 − 2y, which makes the loss softplus(sign × z)."""

    name = "Logistic"
    priors = (Normal, Laplace, Jeffreys)

    def loss(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return losses.softplus_unchecked(y * z)

    def derivatives(self, y: np.ndarray, z: np.ndarray) -> tuple[Any, Any]:
        # The odds of the outcome that did not occur, held short of overflow. Neither
        # probability is found by subtracting from 1, so both keep their digits.
        odds = np.exp(np.minimum(y * z, 700.0))
        both = 1.0 + odds
        wrong = odds / both
        return y * wrong, wrong / both

    def mean(self, z: np.ndarray) -> np.ndarray:
        return losses.sigmoid(z)

    def best_constant(self, y: np.ndarray, weights: np.ndarray | None) -> Any:
        return np.log(total(1.0 - y, weights) / total(1.0 + y, weights))

    def gains(self, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
        return -y[:, None] * rows


_MODEL = _Logistic()


def _signs(y: ArrayLike) -> np.ndarray:
    return 1.0 - 2.0 * inputs.labels(y)


def log_likelihood(
    theta: ArrayLike, X: Any, y: Any, *, weights: Any = None, intercept: bool = True
) -> np.ndarray:
    """ℓ(θ) = Σ [yᵢzᵢ − ln(1 + exp(zᵢ))], for one θ or a grid. See lesson 3.

    A grid has the coefficients along its last axis.

    >>> print(log_likelihood([[0, 0], [-1, 1]], [0, 1, 2, 3], [0, 1, 0, 1]).round(4))
    [-2.7726 -2.4466]
    """
    return -surface.evaluate(
        _MODEL, theta, tables.data(X, y, weights, _signs), intercept, 0
    )


def gradient(
    theta: ArrayLike, X: Any, y: Any, *, weights: Any = None, intercept: bool = True
) -> np.ndarray:
    """∇ℓ(θ) = Σ (yᵢ − pᵢ) x̃ᵢ, where x̃ᵢ is row i with a 1 in front. See lesson 5.

    >>> print(gradient([0, 0], [0, 1, 2, 3], [0, 1, 0, 1]))
    [0. 1.]
    """
    return 0 - surface.evaluate(
        _MODEL, theta, tables.data(X, y, weights, _signs), intercept, 1
    )


def information(
    theta: ArrayLike,
    X: Any,
    y: Any = None,
    *,
    weights: Any = None,
    intercept: bool = True,
) -> np.ndarray:
    """I(θ) = −∇²ℓ(θ) = Σ pᵢ(1 − pᵢ) x̃ᵢ x̃ᵢᵀ, which does not depend on y. See lesson 5.

    >>> print(information([0, 0], [0, 1, 2, 3]))
    [[1.  1.5]
     [1.5 3.5]]
    """
    data = tables.data(X, y, weights, _signs, needs_y=False)
    return surface.evaluate(_MODEL, theta, data, intercept, 2)


def sufficient_statistics(
    X: Any, y: Any, *, weights: Any = None, intercept: bool = True
) -> np.ndarray:
    """(Σ yᵢ, Σ xᵢyᵢ): all that ℓ needs to know of the labels, given X. See lesson 3.

    >>> print(sufficient_statistics([0, 1, 2, 3], [0, 1, 0, 1]))
    [2. 4.]
    """
    data = tables.data(X, y, weights, inputs.labels)
    return total(design_columns(data.X, intercept) * data.y, data.weights)


def fit(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    intercept: bool = True,
    prior: Prior | None = None,
) -> Fit:
    """The maximum likelihood estimate, or with a prior the MAP estimate. See lesson 3.

    Where there is none it raises SeparationError, and where there are many,
    NotUniqueError. See lesson 6 for both, and lesson 8 for priors. Under Jeffreys'
    prior there can be several modes, and the one returned may be only a local one.

    >>> fit([0, 1, 2, 3], [0, 1, 0, 1])
    Logistic regression by maximum likelihood, n = 4
                  estimate   std. error
    intercept      -1.3623       1.9749
    x              0.90818       1.0852
    log-likelihood -2.3475
    """
    return Fit._of(_MODEL, tables.data(X, y, weights, _signs), intercept, prior)


def fit_from_statistics(
    X: Any,
    statistics: ArrayLike,
    *,
    weights: Any = None,
    intercept: bool = True,
    prior: Prior | None = None,
) -> Fit:
    """The same fit from X and the sufficient statistics, with no labels. See lesson 3.

    >>> print(fit_from_statistics([0, 1, 2, 3], [2, 4]).coef.round(4))
    [-1.3623  0.9082]
    """
    data = sufficiency.stand_in(X, statistics, weights, intercept)
    result = Fit._of(_MODEL, data._replace(y=_signs(data.y)), intercept, prior)
    return replace(result, _has_outcomes=False)


def fit_many(
    X: Any, Y: ArrayLike, *, weights: Any = None, intercept: bool = True
) -> Replicates:
    """One fit for each row of Y (simulation) or of weights (bootstrap). See lesson 9.

    A replicate with no finite, unique MLE has ``exists`` false, and NaN for the rest.

    >>> fits = fit_many([0, 1, 2, 3], [[0, 1, 0, 1], [0, 0, 1, 1]])
    >>> print(fits.exists, fits.coef[:, 1].round(4))
    [ True False] [0.9082    nan]
    """
    return replicates.fit_all(_MODEL, X, Y, weights, intercept)


def path(
    X: Any,
    y: Any,
    priors: Iterable[Prior | None],
    *,
    weights: Any = None,
    intercept: bool = True,
) -> np.ndarray:
    """One row of coefficients for each prior. See lesson 8.

    >>> print(path([0, 1, 2, 3], [0, 1, 0, 1], [Laplace(0.5), Laplace(2)]).round(4))
    [[ 0.      0.    ]
     [-0.6172  0.4115]]
    """
    return paths.follow(_MODEL, tables.data(X, y, weights, _signs), intercept, priors)
