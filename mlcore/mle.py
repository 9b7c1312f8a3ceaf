"""Maximum likelihood for a model of your own. See lesson 13.

You write each observation's log-likelihood, and Newton's method climbs their sum. Three
ideas let it do so from a rough start and in any units.

1. A bounded parameter is replaced by its log or its logit, which can take any value.
2. Derivatives come from differences, taken along axes that are about one standard error
   long. The axes are renewed after every step.
3. A last look round checks that the top is a smooth peak, as standard errors assume.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcore import newton
from mlcore._inputs import parameters
from mlcore._inputs.outcomes import Outcomes
from mlcore._numerics import linalg, no_peak
from mlcore._numerics.profile import OwnProfile
from mlcore._printing import Summary
from mlcore.errors import InputError, NotDefinedError
from mlcore.estimate import Peak
from mlcore.priors import FLAT
from mlcore.results import Fit, frozen

H = 0.01  # the distance over which differences are taken, as a share of an axis
MAX_STEPS = 300


@dataclass
class _Bounds:
    """The map between the parameters and free coordinates u, which have no bounds."""

    low: np.ndarray
    high: np.ndarray

    def __post_init__(self) -> None:
        above, below = np.isfinite(self.low), np.isfinite(self.high)
        self.kind, self.any = above + 2 * below, above | below

    def free(self, x: np.ndarray) -> np.ndarray:
        up, down = np.log(x - self.low), np.log(self.high - x)
        return np.choose(self.kind, [x, up, -down, up - down])

    def parameters(self, u: np.ndarray) -> np.ndarray:
        between = self.low + (self.high - self.low) / (1 + np.exp(-u))
        return np.choose(
            self.kind, [u, self.low + np.exp(u), self.high - np.exp(-u), between]
        )

    def slopes(self, u: np.ndarray) -> np.ndarray:
        between = (self.high - self.low) / (2 + np.exp(u) + np.exp(-u))
        return np.choose(self.kind, [1.0, np.exp(u), np.exp(-u), between])


@dataclass
class _Hill:
    """ℓ as a function of theta, which stands for u = origin + axes @ theta."""

    function: Callable[..., ArrayLike]
    names: tuple[str, ...]
    bounds: _Bounds
    outcomes: Outcomes
    origin: np.ndarray
    axes: np.ndarray
    prior = FLAT

    @property
    def likelihood(self) -> "_Hill":
        return self  # with no prior, the hill is the likelihood

    def coefficients(self, theta: np.ndarray) -> np.ndarray:
        return self.bounds.parameters(self.origin + theta @ self.axes.T)

    def jacobian(self, theta: np.ndarray) -> np.ndarray:
        return self.bounds.slopes(self.origin + self.axes @ theta)[:, None] * self.axes

    def each(self, parameters: np.ndarray) -> np.ndarray:
        """Each observation's log-likelihood, or NaN if the formula breaks down."""
        named = dict(zip(self.names, parameters, strict=True))
        try:
            return np.asarray(self.function(**named), float).ravel()
        except (ArithmeticError, ValueError):  # as from math.log(-1)
            return self.outcomes.y * np.nan

    def value(self, theta: np.ndarray) -> Any:
        """Their sum, for one theta or each of many. It is −∞ unless it is finite."""
        points = self.coefficients(theta).reshape(-1, len(self.names))
        totals = np.reshape([self.each(x).sum() for x in points], theta.shape[:-1])
        return np.where(np.isfinite(totals), totals, -np.inf)[()]

    @property
    def spacing(self) -> np.ndarray:
        """The distance along each axis over which differences are taken.

        Near a bound, one standard error is a long way in a log or logit, so it is less.
        """
        return H / np.abs(self.axes[self.bounds.any] / 2).max(axis=0, initial=1)

    def derivatives(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and the information, by central differences."""
        here, h = self.value(theta), self.spacing
        nudges = np.diag(h)
        multiples = np.multiply.outer([1, -1, 2, -2], nudges)
        ahead, behind, far_ahead, far_behind = self.value(theta + multiples)
        # The wider difference has four times the error, so this mixture cancels it.
        gradient = (8 * (ahead - behind) - (far_ahead - far_behind)) / (12 * h)
        bend = np.diag(2 * here - ahead - behind)
        i, j = np.nonzero(np.tri(len(h), k=-1))  # every pair of axes
        both = nudges[i] + nudges[j]
        across = 2 * here - self.value(theta + both) - self.value(theta - both)
        bend[i, j] = bend[j, i] = (across - bend[i, i] - bend[j, j]) / 2
        return gradient, bend / np.outer(h, h)

    def row_gradients(self, theta: np.ndarray) -> np.ndarray:
        h = self.spacing / 10
        pairs = self.coefficients(theta + np.stack([np.diag(h), -np.diag(h)], axis=1))
        rises = [self.each(ahead) - self.each(behind) for ahead, behind in pairs]
        return np.array(rises) / (2 * h[:, None])

    def step(self, _: np.ndarray, gradient: np.ndarray, information: Any) -> np.ndarray:
        """Newton's step, made safe where the hill is not shaped like a peak."""
        if not np.isfinite(np.append(information, gradient)).all():
            return gradient * np.nan
        curvatures, turn = np.linalg.eigh(information)
        slopes, bends = gradient @ turn, np.diag(np.abs(curvatures).clip(1e-4))
        slopes += np.copysign(0.1 * curvatures, slopes) * (curvatures < -0.01)  # valley
        # No log or logit may change by more than 2, so we add curvature in those alone.
        # Shortening the whole step would hold the other parameters back too.
        logs, damping = self.axes[self.bounds.any] @ turn, 1e-12
        along = slopes / bends.diagonal()
        while np.abs(logs @ along).max(initial=0) > 2:
            damping *= 4
            along = linalg.solve(bends + damping * logs.T @ logs, slopes)
        return turn @ along

    def climb(
        self, max_steps: int, tolerance: float
    ) -> Iterator[tuple["_Hill", newton.Run]]:
        """After each Newton step, the hill with its origin moved there, and the run."""
        hill, here = self, np.zeros(self.axes.shape[1])
        for _ in range(max_steps):
            run = newton.maximise(hill, here, 1, tolerance, find_step=hill.step)
            if (height := hill.value(run.theta)) == -np.inf:
                return  # even the shortest step goes over an edge
            hill = replace(hill, origin=hill.origin + hill.axes @ run.theta)
            yield hill, run
            if len(run.route) == 1:  # no step: the differences met impossible values
                hill.axes = hill.axes / 10
            else:
                hill.axes = hill.axes @ _renewal(run.information / _unit_bend(height))


class OwnFit(Fit):
    """A ``Fit`` from ``mle.fit``, in the order and the units of your parameters.

    It has no ``predict`` and no ``deviance``, since all it knows of the model is ℓ.
    ``p_values`` is NaN for a parameter that cannot be 0. An interval ends at a bound if
    the profile does not fall far enough before it. See lesson 13.
    """

    _omitted_terms = 0.0

    @property
    def names(self) -> tuple[str, ...]:
        return self._likelihood.names

    @property
    def p_values(self) -> np.ndarray:
        bounds = self._likelihood.bounds
        can_be_zero = (bounds.low < 0) & (bounds.high > 0)
        return frozen(np.where(can_be_zero, super().p_values, np.nan))

    @property
    def deviance(self) -> float:
        raise NotDefinedError("A likelihood of your own has no deviance. Use .aic.")

    def predict(self, X: Any) -> np.ndarray:
        raise NotDefinedError("To predict, put .coef into your model's formula.")

    def _has_the_data_of(self, other: Fit) -> bool:
        return isinstance(other, OwnFit) and self.n == other.n

    def _can_reproduce(self, other: Fit) -> bool:
        return self.log_likelihood > other.log_likelihood - 1e-6

    @np.errstate(all="ignore")
    def _interval(self, j: int, z: float) -> Any:
        hill = self._likelihood
        width = np.linalg.norm(hill.axes[j])  # about one standard error of u
        farthest = max(10, 3 + np.log(width)) if hill.bounds.any[j] else 1e4 * width
        shifts = OwnProfile(self._peak, j).crossings(z, farthest)
        return hill.bounds.parameters(hill.origin + shifts[:, None])[:, j]

    @np.errstate(all="ignore")
    def _profile(self, j: int, values: np.ndarray) -> np.ndarray:
        hill = self._likelihood
        shifts = hill.bounds.free(values[..., None])[..., j] - hill.origin[j]
        if not np.isfinite(shifts).all():
            raise InputError(f"values must lie inside the bounds of {self.names[j]!r}.")
        return OwnProfile(self._peak, j).heights(shifts)

    def _summary(self) -> Summary:
        title = f"Maximum likelihood (a local maximum), n = {self.n}"
        columns = {"estimate": self.coef, "std. error": self.se}
        return Summary(title, self._row_names(), columns, self._notes())


@np.errstate(all="ignore")
def fit(
    log_likelihood: Callable[..., ArrayLike],
    start: Mapping[str, float],
    *,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
) -> OwnFit:
    """Climb from a rough start to a peak of your own likelihood. See lesson 13.

    The peak is a local maximum. If there may be several, as in a mixture, fit from
    several starts and keep the highest ``log_likelihood``.

    Args:
        log_likelihood: A function that takes the parameters by name, and returns one
            log-likelihood for each observation, not their total.
        start: A rough value for each parameter, by name.
        bounds: (low, high) for any parameter that has limits, with None for no limit.

    Returns:
        An ``OwnFit``, which works with everything in ``inference``.

    Raises:
        InputError: If the start is impossible, or the function returns the wrong thing,
            such as a total, or densities in place of their logarithms.
        NotUniqueError: If ℓ is flat in some direction.
        ConvergenceError: If there is no smooth peak: a parameter runs away, or the top
            is on a bound, an edge or a corner. The message says which, and names it.

    >>> import numpy as np
    >>> from mlcore import datasets, mle
    >>> hours = datasets.load("air_conditioning")["hours"]
    >>> def exponential(mean):
    ...     return -np.log(mean) - hours / mean
    >>> fit = mle.fit(exponential, {"mean": 1}, bounds={"mean": (0, None)})
    >>> fit
    Maximum likelihood (a local maximum), n = 24
             estimate   std. error
    mean       64.125       13.089
    log-likelihood -123.8600
    >>> print(fit.confint().round(1))
    [[44.1 98.4]]
    """
    names, values, low, high = parameters.read(start, bounds)
    rows = Outcomes.plain(parameters.first_values(log_likelihood, names, values))
    limits, here = _Bounds(low, high), np.zeros(len(names))
    hill = _Hill(
        log_likelihood, names, limits, rows, limits.free(values), np.eye(len(names))
    )
    parameters.require_logarithms(hill)
    hill = _measured(hill)

    route, heights = [(hill.origin, 0.0)], [hill.value(here)]
    steps = hill.climb(MAX_STEPS, tolerance=1e-6)
    for hill, run in steps:
        route.append((hill.origin, run.route[-1][1]))
        heights.append(hill.value(here))
        if run.converged and _is_smooth_peak(hill, run.information):
            visited = [
                (np.linalg.solve(hill.axes, u - hill.origin), s) for u, s in route
            ]
            run = newton.Run(here, run.information, True, visited)
            return OwnFit(Peak(hill, run, np.linalg.inv(run.information)))
        if len(heights) > 8 and not heights[-1] > heights[-8] + 1e-9:
            break
    early = replace(hill, origin=route[:2][-1][0])  # a start of 0 can hide a parameter
    raise no_peak.explain(_measured(early), _measured(hill))


def _unit_bend(height: float) -> float:
    """The curvature wanted along an axis: 1, or more if rounding would drown that."""
    return max(1.0, 1e-4 * abs(height))


def _measured(hill: _Hill) -> _Hill:
    """The hill with an axis for each parameter, along which ℓ bends by about 1."""
    plain = replace(hill, axes=np.eye(len(hill.names)))
    return replace(hill, axes=np.diag([_length(plain, axis) for axis in plain.axes]))


def _length(hill: _Hill, axis: np.ndarray) -> float:
    height, is_bounded = hill.value(0 * axis), hill.bounds.any @ axis

    def is_gentle(length: float) -> bool:
        bend = 2 * height - hill.value(length * axis) - hill.value(-length * axis)
        return abs(bend) < _unit_bend(height)

    length = 1.0 if is_bounded else abs(hill.origin @ axis) or 1.0
    for _ in range(0 if is_bounded else 20):
        if not is_gentle(4 * length):
            break
        length *= 4
    while not is_gentle(length) and length > 1e-100:
        length /= 4
    return length


def _renewal(information: np.ndarray) -> np.ndarray:
    """New axes, in terms of the old, that bring this information near the identity."""
    curvatures, turn = np.linalg.eigh(information)
    return turn / np.sqrt(np.abs(curvatures).clip(0.01, 1e4))


def _is_smooth_peak(hill: _Hill, information: np.ndarray) -> bool:
    """Whether ℓ falls away on every side, and by as much as its curvature predicts."""
    height = hill.value(0 * hill.origin)
    curvatures = np.linalg.eigvalsh(information) / _unit_bend(height)
    if not (curvatures.min() > 0.5 and curvatures.max() < 2):
        return False  # the axes are not yet right, so the differences may not be
    distances = 5 * hill.spacing
    predicted = information.diagonal() * distances**2 / 2
    shares = no_peak.falls(hill, distances) / predicted
    return bool(shares.min() > 0.5 and np.abs(shares.mean(axis=0) - 1).max() < 0.05)
