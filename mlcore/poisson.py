"""Poisson regression: Y is a count with mean μ = exp(b + wᵀx). See lesson 10.

With an exposure t, such as years of follow-up, exp(b + wᵀx) is a rate, and μ is t times
that rate.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcore import estimate
from mlcore._inputs import arrays, labels, outcomes
from mlcore._inputs.outcomes import Outcomes
from mlcore._numerics import grids, paths
from mlcore._numerics.distributions import stirling_remainder
from mlcore.likelihood import Model
from mlcore.priors import Laplace, Normal, Prior
from mlcore.results import Fit


class _Poisson(Model):
    """The formulas for one row. Its y is a count, or with an exposure a rate."""

    name = "Poisson"
    priors = (Normal, Laplace)

    def mean(self, z: np.ndarray) -> np.ndarray:
        return np.exp(z)

    def loss(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """μ − yz, less its least value y − y ln y, so that large counts keep digits."""
        excess = z - np.log(y + (y == 0))  # ln(μ/y), or just z for a count of 0
        return np.where(y > 0, y * (np.expm1(excess) - excess), np.exp(z))

    def derivatives(self, y: np.ndarray, z: np.ndarray) -> tuple[Any, Any]:
        """The residual y − μ, and the variance, which is also μ."""
        mu = np.exp(z)
        return y - mu, mu

    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> Any:
        """With one mean for all rows, μ is the average of y."""
        return np.log(weights @ y / weights.sum())

    def margins(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Only a count of 0 is fitted ever better, and only by an ever lower score."""
        return np.where(y == 0, -z, -np.abs(z))

    def omitted_terms(self, outcomes: Outcomes) -> float:
        """ln P(Y = y) when μ = y, which is y ln y − y − ln y! for each count."""
        return -outcomes.frequencies @ stirling_remainder(outcomes.counts)


_MODEL = _Poisson()


class PoissonFit(Fit):
    """A ``Fit`` whose predictions can allow for an exposure. See lesson 10."""

    def predict(self, X: Any, *, exposure: Any = None) -> np.ndarray:
        """Each row's rate exp(b + wᵀx), or its mean count over this ``exposure``."""
        rates = super().predict(X)
        if exposure is None:
            return rates
        arrays.same_rows(X=X, exposure=exposure)
        return rates * outcomes.amounts(exposure, "exposure", len(rates))


def fit(
    X: Any,
    y: Any,
    *,
    exposure: Any = None,
    weights: Any = None,
    intercept: bool = True,
    prior: Prior | None = None,
) -> PoissonFit:
    """The θ that maximises ℓ(θ) = Σ [yᵢ ln μᵢ − μᵢ − ln yᵢ!]. See lesson 10.

    Args:
        y: A count for each row.
        exposure: The time, area or population over which each count was made.
        prior: A ``priors.Normal`` or ``priors.Laplace``. See lesson 8.
        X, weights, intercept: As for ``logistic.fit``.

    Returns:
        A ``PoissonFit``.

    Raises:
        SeparationError: If ℓ has no peak, as when a group has only zero counts. The
            other errors are those of ``logistic.fit``.

    >>> from mlcore import poisson
    >>> fit = poisson.fit([0, 1], [4, 30], exposure=[200, 500])
    >>> print(fit.predict([0, 1]).round(4), fit.predict([1], exposure=100).round(4))
    [0.02 0.06] [6.]
    """
    data = _read(X, y, exposure, weights, intercept)
    return PoissonFit(estimate.from_data(_MODEL, data, prior))


@np.errstate(all="ignore")
def pmf(y: ArrayLike, mean: ArrayLike) -> np.ndarray:
    """P(Y = y) = μʸ exp(−μ) / y!, for each count and mean. See lesson 10.

    A count that is not a whole number, or a negative value, raises ``InputError``.

    >>> from mlcore import poisson
    >>> print(poisson.pmf([0, 1, 2], 0.7).round(4))
    [0.4966 0.3476 0.1217]
    """
    arrays.paired(y=y, mean=mean)
    y, mean = labels.rates(y), arrays.not_negative(mean, "mean")
    return np.exp(-_MODEL.loss(y, np.log(mean)) - stirling_remainder(y))


def log_likelihood(theta: ArrayLike, X: Any, y: Any, **options: Any) -> np.ndarray:
    """ℓ(θ) = Σ [yᵢ ln μᵢ − μᵢ − ln yᵢ!]. See lesson 10.

    Args:
        theta: One θ, or a grid of them with the coefficients along its last axis.
        X, y: As for ``poisson.fit``.
        options: ``exposure``, ``weights`` and ``intercept``, as for ``poisson.fit``.

    Returns:
        One number for each θ.

    Raises:
        InputError: If the data cannot be used, or theta does not match X.

    >>> from mlcore import poisson
    >>> print(poisson.log_likelihood([0, 0], [0, 1, 2], [1, 0, 2]).round(4))
    -3.6931
    """
    return grids.value(_MODEL, theta, _read(X, y, **options))


def gradient(theta: ArrayLike, X: Any, y: Any, **options: Any) -> np.ndarray:
    """∇ℓ(θ) = Σ (yᵢ − μᵢ) x̃ᵢ, a vector for each θ. See lesson 10.

    The arguments and errors are those of ``poisson.log_likelihood``.

    >>> from mlcore import poisson
    >>> print(poisson.gradient([0, 0], [0, 1, 2], [1, 0, 2]))
    [0. 1.]
    """
    return grids.gradient(_MODEL, theta, _read(X, y, **options))


def information(theta: ArrayLike, X: Any, y: Any = None, **options: Any) -> np.ndarray:
    """I(θ) = Σ μᵢ x̃ᵢ x̃ᵢᵀ, a matrix for each θ. See lesson 10.

    The arguments and errors are those of ``poisson.log_likelihood``, but y may be left
    out, since the result does not depend on it.

    >>> from mlcore import poisson
    >>> print(poisson.information([0, 0], [0, 1, 2]))
    [[3. 3.]
     [3. 5.]]
    """
    data = _read(X, outcomes.ZEROS if y is None else y, **options)
    return grids.information(_MODEL, theta, data)


def path(X: Any, y: Any, priors: Iterable[Prior | None], **options: Any) -> np.ndarray:
    """An array with a row of coefficients for each of the ``priors``. See lesson 8.

    X, y, the options (``exposure``, ``weights`` and ``intercept``) and the errors are
    those of ``poisson.fit``.

    >>> from mlcore import poisson, priors
    >>> lassos = [priors.Laplace(0.1), priors.Laplace(1)]
    >>> print(poisson.path([0, 0, 1, 1], [1, 3, 5, 7], lassos).round(4))
    [[1.3863 0.    ]
     [0.9163 0.7885]]
    """
    return paths.follow(_MODEL, _read(X, y, **options), priors)


def _read(
    X: Any, y: Any, exposure: Any = None, weights: Any = None, intercept: bool = True
) -> outcomes.Data:
    check = labels.rates
    return outcomes.read(X, y, check, intercept, weights=weights, exposure=exposure)
