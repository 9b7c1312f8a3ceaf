"""Linear regression: Y is normal with mean b + wᵀx and variance σ². See lesson 7.

ℓ depends on the data only through the sums XᵀX, Xᵀy and yᵀy, so a fit forms them and
solves the normal equations. Where rounding could spoil that, it goes back to the rows.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcore import estimate, newton
from mlcore._inputs import arrays, labels, outcomes
from mlcore._inputs.outcomes import Data, Outcomes
from mlcore._numerics import grids, least_squares, linalg, paths, scaling
from mlcore.errors import InputError, NotDefinedError
from mlcore.estimate import Peak
from mlcore.likelihood import Likelihood, Model
from mlcore.priors import Laplace, Normal, Objective, Prior
from mlcore.results import Fit


@dataclass
class _Gaussian(Model):
    """The formulas for one row. The best θ is the same for any σ, so 1 may stand in."""

    sigma: float = 1.0
    name = "Gaussian"
    priors = (Normal, Laplace)
    can_separate = False

    def mean(self, z: np.ndarray) -> np.ndarray:
        return z

    def loss(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return ((y - z) / self.sigma) ** 2 / 2

    def derivatives(self, y: np.ndarray, z: np.ndarray) -> tuple[Any, Any]:
        return (y - z) / self.sigma**2, 1 / self.sigma**2

    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> Any:
        return weights @ y / weights.sum()


@dataclass(frozen=True, eq=False, repr=False)
class GaussianFit(Fit):
    """A ``Fit`` that also has ``sigma``. Its ``deviance`` is RSS. See lesson 7.

    With σ unknown, ``se`` rests on RSS / (n − number of coefficients), and intervals
    and p-values are exact, from the t distribution. With σ known, they are normal.
    """

    _rss: float
    _known_sigma: float | None

    @property
    def sigma(self) -> float:
        """The σ that was given, or else its maximum likelihood estimate √(RSS/n)."""
        return self._known_sigma or math.sqrt(self._rss / self.n)

    @cached_property
    def log_likelihood(self) -> float:
        """ℓ at the estimate. It is infinite for an exact fit with σ unknown."""
        if self.sigma == 0:
            return math.inf
        return float(_log_likelihood(self._rss, self._likelihood.outcomes, self.sigma))

    @property
    def deviance(self) -> float:
        """The residual sum of squares, RSS."""
        return self._rss

    @property
    def _residual_df(self) -> float:
        return math.inf if self._known_sigma else self.n - self.coef.size

    @property
    def _dispersion(self) -> float:
        if self._residual_df <= 1e-12 * self.n:
            raise NotDefinedError(
                f"Standard errors are not defined: {self.coef.size} coefficients use "
                f"up all {self.n:g} observations, and leave none to estimate σ. Pass "
                "sigma= if it is known."
            )
        return 1.0 if self._known_sigma else self._rss / self._residual_df

    def _has_the_data_of(self, other: Any) -> bool:
        same_rows = super()._has_the_data_of(other)
        return same_rows and self._known_sigma == other._known_sigma

    def _interval(self, j: int, z: float) -> Any:
        return self.coef[j] + self.se[j] * np.array([-z, z])  # ℓ is exactly quadratic

    def _profile(self, j: int, values: np.ndarray) -> np.ndarray:
        fall = ((values - self.coef[j]) / self.se[j]) ** 2 / 2
        if self._known_sigma is None:  # σ is fitted afresh at each value
            fall = self.n / 2 * np.log1p(2 * fall / self._residual_df)
        return self.log_likelihood - fall

    def _notes(self) -> list[str]:
        source = "given" if self._known_sigma else "maximum likelihood"
        notes = [f"sigma {self.sigma:.5g} ({source})", *super()._notes()]
        if self.sigma == 0:
            notes.append("The fit is exact, so ℓ grows without limit as σ falls to 0.")
        return notes


@np.errstate(all="ignore")
def fit(
    X: Any,
    y: Any,
    *,
    precisions: Any = None,
    frequencies: Any = None,
    intercept: bool = True,
    prior: Prior | None = None,
    sigma: float | None = None,
    weights: None = None,
) -> GaussianFit:
    """Least squares, which is maximum likelihood whatever σ is. See lesson 7.

    Args:
        y: A real number for each row.
        precisions: Numbers vᵢ such that row i has variance σ²/vᵢ. These are the weights
            of weighted least squares, and of R's ``lm``.
        frequencies: How many times each row occurred.
        prior: A ``priors.Normal`` or ``priors.Laplace``, which needs ``sigma`` to weigh
            the data against it. See lesson 8.
        sigma: The standard deviation σ, if it is known.
        weights: Refused, because it could mean precisions or frequencies. They give the
            same coefficients, but very different standard errors.
        X, intercept: As for ``logistic.fit``.

    Returns:
        A ``GaussianFit``.

    Raises:
        InputError: If the data cannot be used. The message names the row and column.
        NotUniqueError: If the columns are dependent. See lesson 6.

    >>> from mlcore import gaussian
    >>> gaussian.fit([0, 1, 2, 3], [1, 3, 2, 5])
    Gaussian regression by maximum likelihood, n = 4
                  estimate   std. error        t    p-value
    intercept          1.1      0.97211     1.13      0.375
    x                  1.1      0.51962     2.12      0.168
    sigma 0.82158 (maximum likelihood)
    log-likelihood -4.8897
    """
    data = _read(X, y, precisions, frequencies, intercept, weights)
    sigma, (chosen,) = _checked(sigma, [prior])
    peak, rss = _solve_normal_equations(data, sigma) if prior is None else (None, None)
    if peak is None:
        objective = Objective(_rescaled(data, sigma, [chosen]), chosen)
        # The last resort is the accurate one: Newton's method on the rows' residuals.
        peak = least_squares.peak(objective) or estimate.find_peak(objective)
    return GaussianFit(peak, least_squares.residual_sum(peak, sigma or 1, rss), sigma)


def _solve_normal_equations(data: Data, sigma: float | None) -> tuple[Any, Any]:
    """The peak and RSS from the three sums, or None if rounding could spoil them."""
    features, observed = data
    design = scaling.copied(features, centred=True, order="C")
    design.origin = scaling.middle(observed.y) * design.intercept
    likelihood = Likelihood(_Gaussian(sigma or 1.0), design, observed)
    X, y, weights = design.X, likelihood.y, likelihood.weights  # X and y are centred
    if (XtX := least_squares.gram(likelihood)) is None:
        return None, None
    weighted = weights * y
    Xty, yty = weighted @ X, weighted @ y
    inverse, inflation = linalg.invert(XtX)  # rounding is magnified by the inflation
    theta = linalg.solve(XtX, Xty)
    rss = yty - theta @ Xty  # by Pythagoras
    if not least_squares.keeps_digits(likelihood, XtX, inflation, theta, rss):
        return None, None
    if inflation > 10:  # win back the lost digits by fitting what is left
        theta += inverse @ ((weights * (y - X @ theta)) @ X)
    run = newton.Run.in_one_step(theta)
    return Peak(Objective(likelihood), run, inverse * (sigma or 1) ** 2), rss


@np.errstate(over="ignore", under="ignore")
def density(y: ArrayLike, mean: ArrayLike, sigma: ArrayLike) -> np.ndarray:
    """exp(−(y − mean)² / (2σ²)) / √(2πσ²), which may exceed 1. See lesson 7.

    A missing value, or a σ that is not positive, raises ``InputError``.

    >>> from mlcore import gaussian
    >>> print(gaussian.density(0, 0, [1, 0.1]).round(4))
    [0.3989 3.9894]
    """
    arrays.paired(y=y, mean=mean)
    residual = arrays.finite(y, "y") - arrays.finite(mean, "mean")
    arrays.paired(y=residual, sigma=sigma)
    sigma = _sigmas(sigma)
    return np.exp(-((residual / sigma) ** 2) / 2) / (np.sqrt(2 * np.pi) * sigma)


def log_likelihood(
    theta: ArrayLike, X: Any, y: Any, sigma: ArrayLike, **options: Any
) -> np.ndarray:
    """ℓ = −(n/2) ln(2πσ²) − RSS / (2σ²). See lesson 7.

    Args:
        theta: One θ, or a grid of them with the coefficients along its last axis.
        sigma: One σ, or one for each point of the grid.
        X, y: As for ``gaussian.fit``.
        options: ``precisions``, ``frequencies`` and ``intercept``, as for
            ``gaussian.fit``.

    Returns:
        One number for each θ and σ.

    Raises:
        InputError: If the data cannot be used, or theta does not match X.

    >>> from mlcore import gaussian
    >>> print(gaussian.log_likelihood([0, 1], [0, 1, 2], [0, 2, 2], sigma=1).round(4))
    -3.2568
    """
    data = _read(X, y, **options)
    rss = -2 * grids.value(_Gaussian(), theta, data)
    arrays.paired(theta=rss, sigma=sigma)
    return _log_likelihood(rss, data[1], _sigmas(sigma))


def _log_likelihood(rss: Any, rows: Outcomes, sigma: Any) -> Any:
    precisions = rows.frequencies @ np.log(rows.sizes) / 2  # a narrower bell is taller
    return precisions - rows.n * np.log(np.sqrt(2 * np.pi) * sigma) - rss / sigma**2 / 2


@np.errstate(all="ignore")
def path(
    X: Any,
    y: Any,
    priors: Iterable[Prior | None],
    *,
    sigma: float | None = None,
    **options: Any,
) -> np.ndarray:
    """An array with a row of coefficients for each of the ``priors``. See lesson 8.

    X, y, sigma, the options (``precisions``, ``frequencies`` and ``intercept``) and the
    errors are those of ``gaussian.fit``.

    >>> from mlcore import gaussian, priors
    >>> lassos = [priors.Laplace(0.1), priors.Laplace(1)]
    >>> print(gaussian.path([0, 1, 2, 3], [1, 3, 2, 5], lassos, sigma=1).round(4))
    [[2.75 0.  ]
     [1.4  0.9 ]]
    """
    data = _read(X, y, **options)
    sigma, sequence = _checked(sigma, priors)
    likelihood = _rescaled(data, sigma, sequence)
    if (thetas := least_squares.path(likelihood, sequence)) is None:
        return paths.one_by_one(likelihood, sequence)
    return likelihood.coefficients(thetas)


def _rescaled(data: Data, sigma: float | None, priors: list[Prior]) -> Likelihood:
    """The likelihood with X and y centred and scaled, so that sums do not cancel."""
    features, observed = data
    design = scaling.with_outcome(scaling.rescale(features), observed.y)
    noise = (sigma or 1) / design.unit
    arrays.positive(noise, "sigma divided by the range of y")
    return paths.prepared(Likelihood(_Gaussian(noise), design, observed), priors)


def _read(
    X: Any,
    y: Any,
    precisions: Any = None,
    frequencies: Any = None,
    intercept: bool = True,
    weights: None = None,
) -> Data:
    if weights is not None:
        raise InputError(
            "weights= could mean two things here. Pass precisions= if row i has "
            "variance σ²/weight, as in weighted least squares and R's lm. Pass "
            "frequencies= if it occurred that many times."
        )
    per_row = {"frequencies": frequencies, "precisions": precisions}
    return outcomes.read(X, y, labels.measurements, intercept, **per_row)


def _checked(sigma: Any, priors: Any) -> tuple[float | None, list[Prior]]:
    sequence = paths.checked(priors, _Gaussian())
    if sigma is None and any(prior.shrinks for prior in sequence):
        raise InputError(
            "A prior needs sigma=, the standard deviation of the noise, which sets how "
            "much the data count. The .sigma of a fit with no prior is a fair choice."
        )
    return None if sigma is None else arrays.positive(sigma, "sigma"), sequence


def _sigmas(sigma: ArrayLike) -> np.ndarray:
    sigma = arrays.finite(sigma, "sigma")
    arrays.require(sigma > 0, sigma, "sigma", "A standard deviation must be positive.")
    return sigma
