"""Newton's method with step halving: the one solver. See lesson 5.

It minimises, so its objective is minus a log-likelihood, plus any penalty. Given a
stack of starting points, it solves a stack of problems side by side.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from mlcore import linear

# A last step this small leaves an error near its square in the estimate. The Hessian is
# from before that step, so standard errors are right to about the step's own size.
TOLERANCE = 3e-8
NEGLIGIBLE = 1e-12  # a step is not halved beyond this size

# Given theta, and the gradient and Hessian there, the step to take.
Direction = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Objective(Protocol):
    """A function of theta to be minimised."""

    def value(self, theta: np.ndarray) -> Any:
        """Its value."""

    def derivatives(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its gradient and Hessian."""


class Run(NamedTuple):
    """The end of a search. If it converged, the Hessian precedes its last step."""

    theta: np.ndarray
    hessian: Any
    converged: Any
    route: list[tuple[np.ndarray, Any]]  # each theta, and the length of the step to it

    def then(self, later: "Run") -> "Run":
        """This search, followed by one that started where it ended."""
        return later._replace(route=self.route + later.route[1:])


def newton_step(theta: np.ndarray, gradient: np.ndarray, hessian: Any) -> np.ndarray:
    """The step to the bottom of the quadratic that has these derivatives."""
    return -linear.solve(hessian, gradient)


def minimise(
    objective: Objective,
    theta: np.ndarray,
    max_steps: int,
    tolerance: float = TOLERANCE,
    direction: Direction = newton_step,
) -> Run:
    """Walk downhill from theta. The caller must look at ``converged``."""
    route = [(theta, 0.0)]
    gradient, hessian = objective.derivatives(theta)
    for _ in range(max_steps):
        step = direction(theta, gradient, hessian)
        size = relative_size(step, theta)
        if not _any(size == size):  # NaN, from which there is no way back
            break
        length, trial = 1.0, theta + step
        if not _any(size > tolerance):
            return Run(trial, hessian, size <= tolerance, [*route, (trial, length)])

        # Values are costly, so compare them only if the gradients leave some doubt.
        new_gradient, new_hessian = objective.derivatives(trial)
        if _may_be_uphill(step, hessian, gradient, new_gradient):
            length = _downhill_length(objective, theta, step, size)
            if not _any(length * size > NEGLIGIBLE):
                break  # there is no way down from here
            if _any(length < 1):
                trial = theta + length[..., None] * step
                new_gradient, new_hessian = objective.derivatives(trial)
        theta, gradient, hessian = trial, new_gradient, new_hessian
        route.append((theta, length))
    return Run(theta, hessian, size <= tolerance, route)


def relative_size(step: np.ndarray, theta: np.ndarray) -> Any:
    """The length of a step, counting each entry as a share of 1 + abs(theta)."""
    return np.hypot.reduce(step / (1.0 + np.abs(theta)), axis=-1, initial=0.0)


def _may_be_uphill(
    step: np.ndarray, hessian: np.ndarray, before: np.ndarray, after: np.ndarray
) -> bool:
    """Whether the gradients before and after a step leave any doubt that it went down.

    A row's curvature changes by at most a factor e when its score moves by 1. So a very
    short step does no harm. Nor does one along which the slope rose by little more than
    the Hessian foresaw, since it cannot have risen all at once. For Firth's objective,
    and along a profile, this is only a rule of thumb.
    """
    reach = np.vecdot(step, np.sign(step))  # Σ abs(step): no score moves further
    if not _any(is_long := reach > 0.02):
        return False
    foreseen = np.vecdot(step, np.vecdot(hessian, step[..., None, :]))
    rise, margin = np.vecdot(after - before, step), 0.9 / (1 + reach)
    return _any(is_long & ~(rise < foreseen * (1 + margin)))


def _downhill_length(
    objective: Objective, theta: np.ndarray, step: np.ndarray, size: Any
) -> Any:
    """The share of the step to take: halve it until the objective does not rise."""
    before = objective.value(theta)
    length = np.minimum(1.0, 1000 / size)  # a wild step would need hundreds of halvings
    while True:
        after = objective.value(theta + length[..., None] * step)
        # Rounding can hide the gain of a short step, so that is given more leeway.
        leeway = np.where(length * size > 1e-6, 1e-12, 1e-7) * abs(before)
        uphill = ~(after <= before + leeway) & (length * size > NEGLIGIBLE)
        if not _any(uphill):
            return length
        length = np.where(uphill, length / 2, length)


def _any(flags: Any) -> bool:
    return flags.any() if flags.ndim else flags  # .any() is slow on a single flag
