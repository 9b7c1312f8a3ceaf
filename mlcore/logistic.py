"""Logistic regression: P(Y = 1) = p = sigmoid(z), where z = b + wᵀx. See lesson 3.

``theta`` is (b, w), and x̃ᵢ is row i of ``X`` with a 1 in front, so that zᵢ = θᵀx̃ᵢ.
Every function reads its data in the way that ``logistic.fit`` describes.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcore import estimate, losses
from mlcore._inputs import labels, outcomes
from mlcore._inputs.outcomes import Outcomes
from mlcore._numerics import batches, grids, paths, scaling, sufficiency
from mlcore._numerics.distributions import log_binomial_coefficient
from mlcore.likelihood import Model
from mlcore.priors import Jeffreys, Laplace, Normal, Prior
from mlcore.replicates import Replicates
from mlcore.results import Fit


class _Logistic(Model):
    """The formulas for one row. Its y is 0 or 1, or with trials a share.

    Each takes arrays, so it works on all the rows at once.
    """

    name = "Logistic"
    priors = (Normal, Laplace, Jeffreys)

    def mean(self, z: np.ndarray) -> np.ndarray:
        """The probability p that y is 1."""
        return losses.sigmoid(z)

    def loss(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """The log loss ln(1 + exp(z)) − yz, in the stable form of lesson 4."""
        return np.maximum(z, 0.0) - y * z + np.log1p(np.exp(-np.abs(z)))

    def derivatives(self, y: np.ndarray, z: np.ndarray) -> tuple[Any, Any]:
        """Lesson 5's y − p and v = p(1 − p), called the residual and the variance."""
        odds = np.exp(np.minimum(z, 700.0))  # exp(710) would overflow
        q = 1.0 / (1.0 + odds)  # 1 − p, with all its digits even when p rounds to 1
        p = odds * q
        return y * q - (1.0 - y) * p, p * q  # y(1 − p) − (1 − y)p is y − p

    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> Any:
        """With one coin for all rows p is the share of ones, so z is their log-odds."""
        return np.log((weights @ y) / (weights @ (1.0 - y)))

    # The last three serve lessons 6 and 10, and play no part in the climb.

    def margins(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """A 1 wants a higher score and a 0 a lower. A row with both wants neither."""
        return np.where((y == 0) | (y == 1), (2 * y - 1) * z, -np.abs(z))

    def omitted_terms(self, outcomes: Outcomes) -> Any:
        """The log of the number of orders in which each row's successes could come."""
        if (outcomes.sizes == 1).all():
            return 0.0
        orders = log_binomial_coefficient(outcomes.sizes, outcomes.counts)
        return np.vecdot(orders, outcomes.frequencies)

    def least_loss(self, y: np.ndarray) -> np.ndarray:
        """The log loss is least when p = y, and is then the entropy (lesson 4)."""
        return losses.entropy(y)


_MODEL = _Logistic()


def fit(
    X: Any,
    y: Any,
    *,
    trials: Any = None,
    weights: Any = None,
    intercept: bool = True,
    prior: Prior | None = None,
) -> Fit:
    """The θ that maximises ℓ(θ) = Σ [yᵢzᵢ − ln(1 + exp(zᵢ))]. See lessons 3 and 5.

    Args:
        X: The features, with a row for each observation and no column of ones: an
            array, a list, a dict of columns, or a pandas, polars or Arrow table.
        y: A 0 or 1 for each row, or with ``trials`` its number of successes.
        trials: How many trials each row of a table of counts stands for. ℓ then has
            the binomial coefficients, as in R. See lesson 10.
        weights: How many times each row occurred.
        intercept: If false, b is fixed at 0 and left out of theta.
        prior: A ``priors.Normal``, ``priors.Laplace`` or ``priors.Jeffreys``, which
            makes the result a MAP estimate. See lesson 8.

    Returns:
        A ``Fit``, whose ``coef`` is theta.

    Raises:
        InputError: If the data cannot be used. The message names the row and column.
        SeparationError: If ℓ has no peak. See lesson 6.
        NotUniqueError: If the columns are dependent, so that it has many.
        ConvergenceError: If the peak is too flat to be found.

    >>> from mlcore import logistic
    >>> logistic.fit([0, 1, 2, 3], [0, 1, 0, 1])
    Logistic regression by maximum likelihood, n = 4
                  estimate   std. error        z    p-value
    intercept      -1.3623       1.9749    -0.69       0.49
    x              0.90818       1.0852     0.84      0.403
    log-likelihood -2.3475
    >>> table = logistic.fit([0, 1], [2, 8], trials=[10, 10])
    >>> print(table.predict([0, 1]).round(4))
    [0.2 0.8]
    """
    data = _read(X, y, trials, weights, intercept)  # checked, and made into arrays
    # _MODEL has the loss of one row and its derivatives, from the top of this file.
    peak = estimate.from_data(_MODEL, data, prior)
    return Fit(peak)


def log_likelihood(theta: ArrayLike, X: Any, y: Any, **options: Any) -> np.ndarray:
    """ℓ(θ) = Σ [yᵢzᵢ − ln(1 + exp(zᵢ))]. See lesson 3.

    Args:
        theta: One θ, or a grid of them with the coefficients along its last axis.
        X, y: As for ``logistic.fit``.
        options: ``trials``, ``weights`` and ``intercept``, as for ``logistic.fit``.

    Returns:
        One number for each θ.

    Raises:
        InputError: If the data cannot be used, or theta does not match X.

    >>> from mlcore import logistic
    >>> thetas = [[0, 0], [-1, 1]]
    >>> print(logistic.log_likelihood(thetas, [0, 1, 2, 3], [0, 1, 0, 1]).round(4))
    [-2.7726 -2.4466]
    """
    return grids.value(_MODEL, theta, _read(X, y, **options))


def gradient(theta: ArrayLike, X: Any, y: Any, **options: Any) -> np.ndarray:
    """∇ℓ(θ) = Σ (yᵢ − pᵢ) x̃ᵢ, a vector for each θ. See lesson 5.

    The arguments and errors are those of ``logistic.log_likelihood``.

    >>> from mlcore import logistic
    >>> print(logistic.gradient([0, 0], [0, 1, 2, 3], [0, 1, 0, 1]))
    [0. 1.]
    """
    return grids.gradient(_MODEL, theta, _read(X, y, **options))


def information(theta: ArrayLike, X: Any, y: Any = None, **options: Any) -> np.ndarray:
    """I(θ) = −∇²ℓ(θ) = Σ pᵢ(1 − pᵢ) x̃ᵢ x̃ᵢᵀ, a matrix for each θ. See lesson 5.

    The arguments and errors are those of ``logistic.log_likelihood``, but y may be left
    out, since the result does not depend on it.

    >>> from mlcore import logistic
    >>> print(logistic.information([0, 0], [0, 1, 2, 3]))
    [[1.  1.5]
     [1.5 3.5]]
    """
    data = _read(X, outcomes.ZEROS if y is None else y, **options)
    return grids.information(_MODEL, theta, data)


def sufficient_statistics(X: Any, y: Any, **options: Any) -> np.ndarray:
    """(Σ yᵢ, Σ xᵢyᵢ): all that ℓ needs to know of the labels, given X. See lesson 3.

    X, y and the options (``trials``, ``weights`` and ``intercept``) are as for
    ``logistic.fit``. Bad data raise ``InputError``.

    >>> from mlcore import logistic
    >>> print(logistic.sufficient_statistics([0, 1, 2, 3], [0, 1, 0, 1]))
    [2. 4.]
    """
    features, observed = _read(X, y, **options)
    features.check_finite()
    design = scaling.copied(features)
    return (design.X.T * (observed.frequencies * observed.counts)).sum(axis=1)


def fit_from_statistics(
    X: Any, statistics: ArrayLike, *, prior: Prior | None = None, **options: Any
) -> Fit:
    """The same fit from X and the sufficient statistics, with no labels. See lesson 3.

    Args:
        statistics: What ``logistic.sufficient_statistics`` gave for this X, unrounded.
        X, prior: As for ``logistic.fit``.
        options: ``trials``, ``weights`` and ``intercept``, as for ``logistic.fit``. The
            statistics do not fix the binomial coefficients, so each trial counts as an
            observation.

    Returns:
        A ``Fit`` that has no deviance, sandwich or likelihood-ratio test.

    Raises:
        InputError: If no labels have these statistics. The other errors are those of
            ``logistic.fit``.

    >>> from mlcore import logistic
    >>> print(logistic.fit_from_statistics([0, 1, 2, 3], [2, 4]).coef.round(4))
    [-1.3623  0.9082]
    """
    features, rows = _read(X, outcomes.ZEROS, **options)
    stand_in = sufficiency.stand_in(_MODEL, features, rows.weights, statistics)
    return Fit(estimate.from_data(_MODEL, (features, stand_in), prior))


def fit_many(
    X: Any, Y: ArrayLike, *, weights: Any = None, **options: Any
) -> Replicates:
    """Many fits to one X, far faster than a loop. See lesson 9.

    Args:
        Y: A row of outcomes for each replicate (a simulation), or one row for all.
        weights: A row of weights for each replicate (a bootstrap), or one row for all.
        X: As for ``logistic.fit``.
        options: ``trials`` and ``intercept``, as for ``logistic.fit``.

    Returns:
        ``Replicates``. One with no single peak, or with one too flat to be found, has
        ``exists`` false, and NaN for the rest.

    Raises:
        InputError: If the data cannot be used.
        NotUniqueError: If the columns of X are dependent.

    >>> from mlcore import logistic
    >>> fits = logistic.fit_many([0, 1, 2, 3], [[0, 1, 0, 1], [0, 0, 1, 1]])
    >>> print(fits.exists, fits.coef[:, 1].round(4))
    [ True False] [0.9082    nan]
    """
    return batches.fit_all(_MODEL, *outcomes.read_many(X, Y, weights, **options))


def path(X: Any, y: Any, priors: Iterable[Prior | None], **options: Any) -> np.ndarray:
    """An array with a row of coefficients for each of the ``priors``. See lesson 8.

    X, y, the options (``trials``, ``weights`` and ``intercept``) and the errors are
    those of ``logistic.fit``.

    >>> from mlcore import logistic, priors
    >>> lassos = [priors.Laplace(0.5), priors.Laplace(2)]
    >>> print(logistic.path([0, 1, 2, 3], [0, 1, 0, 1], lassos).round(4))
    [[ 0.      0.    ]
     [-0.6172  0.4115]]
    """
    return paths.follow(_MODEL, _read(X, y, **options), priors)


def _read(
    X: Any, y: Any, trials: Any = None, weights: Any = None, intercept: bool = True
) -> outcomes.Data:
    """X and y as checked arrays. Without weights or trials, each row counts once."""
    return outcomes.read(X, y, labels.shares, intercept, weights=weights, trials=trials)
