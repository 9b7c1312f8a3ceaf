"""Linear regression: Y is normal with mean b + wᵀx and variance σ². See lesson 7.

The arguments are those of ``logistic``, except that ``y`` may hold any real numbers.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from mlcore import estimate, inputs, paths, surface, tables
from mlcore.design import middle, power_of_two
from mlcore.errors import InputError, NotDefinedError
from mlcore.inputs import EPSILON
from mlcore.model import Model, average, total
from mlcore.priors import Prior
from mlcore.results import Fit
from mlcore.tables import Data


class _Gaussian(Model):
    """The loss is half the squared residual, and Newton's first step minimises it."""

    name = "Gaussian"
    quadratic = True

    def __init__(self, origin: float, unit: float, sigma: float | None) -> None:
        self.origin, self.unit, self.sigma = origin, unit, sigma
        self.dispersion = ((sigma or 1) / unit) ** 2

    def loss(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        return (z - y) ** 2 / 2

    def derivatives(self, y: np.ndarray, z: np.ndarray) -> tuple[Any, Any]:
        return z - y, 1.0

    def mean(self, z: np.ndarray) -> np.ndarray:
        return self.origin + self.unit * z

    def best_constant(self, y: np.ndarray, weights: np.ndarray | None) -> Any:
        return average(y, weights)


@dataclass(frozen=True, eq=False, repr=False)
class GaussianFit(Fit):
    """A ``Fit`` that also has ``sigma``. See lesson 7.

    With σ unknown, ``se`` rests on RSS / (n − number of coefficients) and ``confint``
    gives exact t intervals. With σ known, they use it, and the normal distribution.
    """

    _rss: float = 0.0

    @property
    def sigma(self) -> float:
        """The σ that was given, or else its maximum likelihood estimate √(RSS/n)."""
        return self._known_sigma or float(np.sqrt(self._rss / self.n))

    @cached_property
    def log_likelihood(self) -> float:
        """ℓ at the estimate. It is infinite for an exact fit with σ unknown."""
        return self._log_likelihood_of(self._rss / 2 / self._peak.problem.model.unit**2)

    @property
    def _known_sigma(self) -> float | None:
        return self._peak.problem.model.sigma

    @property
    def _parameters(self) -> int:
        return self.coef.size + (self._known_sigma is None)

    @property
    def _dispersion(self) -> float:
        model, spare = self._peak.problem.model, self.n - self.coef.size
        if self._known_sigma:
            return model.dispersion
        if spare <= 1e-12 * self.n:
            raise NotDefinedError(
                f"Standard errors are not defined: {self.coef.size} coefficients use "
                f"up all {self.n:g} observations, and leave none to estimate σ. Pass "
                "sigma= if it is known."
            )
        return self._rss / spare / model.unit**2

    def _log_likelihood_of(self, loss: float) -> float:
        rss = 2 * loss * self._peak.problem.model.unit**2
        if not (rss or self._known_sigma):
            return np.inf
        return float(
            _log_density(rss, self.n, self._known_sigma or np.sqrt(rss / self.n))
        )

    def _quantile(self, tail: float) -> float:
        if self._known_sigma:
            return super()._quantile(tail)
        return scipy.special.stdtrit(self.n - self.coef.size, tail)

    def _notes(self) -> list[str]:
        source = "given" if self._known_sigma else "maximum likelihood"
        notes = [f"sigma {self.sigma:.5g} ({source})", *super()._notes()]
        if self.sigma == 0:
            notes.append("The fit is exact, so ℓ grows without limit as σ falls to 0.")
        return notes


def _log_density(rss: Any, n: float, sigma: Any) -> Any:
    return -n / 2 * np.log(2 * np.pi) - n * np.log(sigma) - rss / sigma**2 / 2


def _outcomes(y: ArrayLike) -> np.ndarray:
    y = inputs.array(y, "y")
    return y if y.dtype.kind in "iu" else inputs.finite(y, "y")


def _sigmas(sigma: ArrayLike) -> np.ndarray:
    sigma = inputs.finite(sigma, "sigma")
    inputs.require(sigma > 0, sigma, "sigma", "A standard deviation must be positive.")
    return sigma


@np.errstate(over="ignore", under="ignore")
def density(y: ArrayLike, mean: ArrayLike, sigma: ArrayLike) -> np.ndarray:
    """exp(−(y − mean)² / (2σ²)) / √(2πσ²), which may exceed 1. See lesson 7.

    >>> print(density(0, 0, [1, 0.1]).round(4))
    [0.3989 3.9894]
    """
    inputs.paired(y=y, mean=mean)
    residual = _outcomes(y) - inputs.finite(mean, "mean")
    inputs.paired(y=residual, sigma=sigma)
    return np.exp(_log_density(residual**2, 1, _sigmas(sigma)))


def log_likelihood(
    theta: ArrayLike,
    X: Any,
    y: Any,
    sigma: ArrayLike,
    *,
    weights: Any = None,
    intercept: bool = True,
) -> np.ndarray:
    """ℓ = −(n/2) ln(2πσ²) − RSS / (2σ²), for one θ and σ or for grids. See lesson 7.

    >>> print(log_likelihood([0, 1], [0, 1, 2], [0, 2, 2], sigma=1).round(4))
    -3.2568
    """
    data = tables.data(X, y, weights, _outcomes)
    rss = 2 * surface.evaluate(_Gaussian(0, 1, None), theta, data, intercept, 0)
    inputs.paired(theta=rss, sigma=sigma)
    return _log_density(rss, total(np.ones(len(data.y)), data.weights), _sigmas(sigma))


def fit(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    intercept: bool = True,
    prior: Prior | None = None,
    sigma: float | None = None,
) -> GaussianFit:
    """Least squares, which is maximum likelihood whatever σ is. See lesson 7.

    Pass ``sigma`` if it is known. A prior needs it, to weigh the data against itself.

    >>> fit([0, 1, 2, 3], [1, 3, 2, 5])
    Gaussian regression by maximum likelihood, n = 4
                  estimate   std. error
    intercept          1.1      0.97211
    x                  1.1      0.51962
    sigma 0.82158 (maximum likelihood)
    log-likelihood -4.8897
    """
    data = tables.data(X, y, weights, _outcomes)
    model, scaled = _rescale(data, intercept, sigma, [prior])
    peak = estimate.maximise(model, scaled, intercept, prior)
    rows = data.X.names, data.X.named, data.kept, data.index
    return GaussianFit(peak, *rows, _rss=_residual_sum(peak, data))


def path(
    X: Any,
    y: Any,
    priors: Iterable[Prior | None],
    *,
    weights: Any = None,
    intercept: bool = True,
    sigma: float | None = None,
) -> np.ndarray:
    """One row of coefficients for each prior, given σ. See lesson 8.

    >>> from mlcore.priors import Laplace
    >>> print(path([0, 1, 2, 3], [1, 3, 2, 5], [Laplace(0.1), Laplace(1)], sigma=1))
    [[2.75 0.  ]
     [1.4  0.9 ]]
    """
    priors = paths.prior_list(priors)
    data = tables.data(X, y, weights, _outcomes)
    return paths.follow(*_rescale(data, intercept, sigma, priors), intercept, priors)


def _rescale(
    data: Data, intercept: bool, sigma: float | None, priors: list[Prior | None]
) -> tuple[Model, Data]:
    """The model and data with y centred and scaled into [−1, 1], like the features."""
    if sigma is not None:
        sigma = inputs.positive(sigma, "sigma")
    elif any(isinstance(prior, _Gaussian.priors) for prior in priors):
        raise InputError(
            "A prior needs sigma=, the standard deviation of the noise, which sets how "
            "much the data count. The .sigma of a fit with no prior is a fair choice."
        )
    origin = float(middle(data.y)) if intercept else 0.0
    y = data.y - origin
    if (remainder := tables.remainder(data.y)) is not None:
        y += remainder
    reach = inputs.positive(float(np.abs(y).max()) or 1.0, "The range of y")
    unit = power_of_two(reach)
    y /= unit
    if sigma is not None:
        inputs.positive(sigma / unit, "sigma divided by the range of y")
    return _Gaussian(origin, unit, sigma), Data(data.X, y, data.weights)


def _residual_sum(peak: estimate.Peak, data: Data) -> float:
    """RSS, which is taken to be 0 if float64's rounding explains all of it."""
    problem, theta = peak.problem, peak.run.theta
    design, unit = problem.design, problem.model.unit
    if problem.prior is None and len(data.y) == len(theta):
        return 0.0
    rss = float(peak.rss or 2 * problem.loss(theta))
    slopes = np.abs(design.centred_coefficients(theta))
    largest = float(slopes @ design.extent) + 1 + abs(problem.model.origin) / unit
    if rss > problem.n * (4 * EPSILON * largest) ** 2:
        return rss * unit**2

    # The residuals are tiny, so compare them with each row's own rounding.
    noise = 2 * EPSILON * (np.abs(theta) @ np.abs(design.columns) + np.abs(problem.y))
    for table, sizes in (
        (data.X, slopes[design.intercept :]),
        (tables.features(data.y), 1 / unit),
    ):
        noise += np.abs(table.values) @ (sizes * table.rounding(EPSILON / 2))
    return 0.0 if rss <= total(noise**2, data.weights) else rss * unit**2
