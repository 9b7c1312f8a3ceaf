"""Poisson regression: Y is a count with mean μ = exp(b + wᵀx). See lesson 10.

The arguments are those of ``logistic``, except that ``y`` holds counts.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from mlcore import inputs, paths, surface, tables
from mlcore.model import Model, average, total
from mlcore.priors import Prior
from mlcore.results import Fit


class _Poisson(Model):
    name = "Poisson"

    def loss(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        # μ − yz, less its least value y − y ln y, so that large counts do not cancel.
        excess = z - np.log(np.maximum(y, 1))
        return np.where(y > 0, y * (np.expm1(excess) - excess), np.exp(z))

    def derivatives(self, y: np.ndarray, z: np.ndarray) -> tuple[Any, Any]:
        mean = np.exp(z)
        return mean - y, mean

    def mean(self, z: np.ndarray) -> np.ndarray:
        return np.exp(z)

    def best_constant(self, y: np.ndarray, weights: np.ndarray | None) -> Any:
        return np.log(average(y, weights))

    def gains(self, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
        # No score may rise for ever, and only that of a zero count may fall.
        return np.vstack([-rows, rows * np.where(y > 0, 1, -1)[:, None]])

    def constant(self, y: np.ndarray, weights: np.ndarray | None) -> float:
        # ln P(Y = y) when μ = y. For large counts, Stirling's formula does not cancel.
        exact = scipy.special.xlogy(y, y) - y - scipy.special.gammaln(y + 1)
        large = np.maximum(y, 1000)
        stirling = -np.log(2 * np.pi * large) / 2 - 1 / (12 * large)
        return total(np.where(y < 1000, exact, stirling), weights)


_MODEL = _Poisson()


def _counts(y: ArrayLike) -> np.ndarray:
    y = inputs.finite(y, "y")
    advice = "Counts are whole numbers from 0 up. For measurements, use gaussian."
    inputs.require((y >= 0) & (y == np.rint(y)), y, "y", advice)
    return y.copy()


def pmf(y: ArrayLike, mean: ArrayLike) -> np.ndarray:
    """P(Y = y) = μʸ exp(−μ) / y!, for each count and mean. See lesson 10.

    >>> print(pmf([0, 1, 2], 0.7).round(4))
    [0.4966 0.3476 0.1217]
    """
    inputs.paired(y=y, mean=mean)
    y, mean = _counts(y), inputs.finite(mean, "mean")
    inputs.require(mean >= 0, mean, "mean", "A mean count cannot be negative.")
    return np.exp(scipy.special.xlogy(y, mean) - mean - scipy.special.gammaln(y + 1))


def log_likelihood(
    theta: ArrayLike, X: Any, y: Any, *, weights: Any = None, intercept: bool = True
) -> np.ndarray:
    """ℓ(θ) = Σ [yᵢzᵢ − exp(zᵢ) − ln yᵢ!], for one θ or a grid. See lesson 10.

    >>> print(log_likelihood([0, 0], [0, 1, 2], [1, 0, 2]).round(4))
    -3.6931
    """
    data = tables.data(X, y, weights, _counts)
    loss = surface.evaluate(_MODEL, theta, data, intercept, 0)
    return _MODEL.constant(data.y, data.weights) - loss


def gradient(
    theta: ArrayLike, X: Any, y: Any, *, weights: Any = None, intercept: bool = True
) -> np.ndarray:
    """∇ℓ(θ) = Σ (yᵢ − μᵢ) x̃ᵢ. See lesson 10.

    >>> print(gradient([0, 0], [0, 1, 2], [1, 0, 2]))
    [0. 1.]
    """
    return 0 - surface.evaluate(
        _MODEL, theta, tables.data(X, y, weights, _counts), intercept, 1
    )


def information(
    theta: ArrayLike,
    X: Any,
    y: Any = None,
    *,
    weights: Any = None,
    intercept: bool = True,
) -> np.ndarray:
    """I(θ) = Σ μᵢ x̃ᵢ x̃ᵢᵀ, which does not depend on y. See lesson 10.

    >>> print(information([0, 0], [0, 1, 2]))
    [[3. 3.]
     [3. 5.]]
    """
    data = tables.data(X, y, weights, _counts, needs_y=False)
    return surface.evaluate(_MODEL, theta, data, intercept, 2)


def fit(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    intercept: bool = True,
    prior: Prior | None = None,
) -> Fit:
    """The maximum likelihood estimate, or with a prior the MAP estimate. See lesson 10.

    A group with only zero counts has no finite estimate, and raises SeparationError.

    >>> print(np.exp(fit([0, 0, 1, 1], [1, 3, 5, 7]).coef).round(4))
    [2. 3.]
    """
    return Fit._of(_MODEL, tables.data(X, y, weights, _counts), intercept, prior)


def path(
    X: Any,
    y: Any,
    priors: Iterable[Prior | None],
    *,
    weights: Any = None,
    intercept: bool = True,
) -> np.ndarray:
    """One row of coefficients for each prior. See lesson 8.

    >>> from mlcore.priors import Laplace
    >>> print(path([0, 0, 1, 1], [1, 3, 5, 7], [Laplace(0.1), Laplace(1)]).round(4))
    [[1.3863 0.    ]
     [0.9163 0.7885]]
    """
    return paths.follow(_MODEL, tables.data(X, y, weights, _counts), intercept, priors)
