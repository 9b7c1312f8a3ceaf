"""Newton's method with step halving: the loop of lesson 5, for every model."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from mlcore._numerics import linalg

# Near the peak each step squares the error, so a step this small leaves almost none.
TOLERANCE = 3e-8
# Rounding can hide the gain from a step this small, so it is taken on trust.
SHORT = 1e-6


class Hill(Protocol):
    """A function of theta to be maximised: anything that has these two methods.

    For a regression, the sums that give them are in ``likelihood.Likelihood``.
    """

    def value(self, theta: np.ndarray) -> float:
        """Its height."""

    def derivatives(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its gradient, and its information matrix, which is minus its Hessian."""


class Run(NamedTuple):
    """Where a climb ended, and how it got there."""

    theta: np.ndarray
    information: np.ndarray  # from just before the last step
    converged: bool
    route: list[tuple[np.ndarray, float]]  # each theta, and the share of a step taken

    @classmethod
    def in_one_step(cls, theta: np.ndarray) -> "Run":
        """The leap from 0 to the peak of a hill that is exactly quadratic."""
        return cls(theta, np.empty(0), True, [(0 * theta, 0.0), (theta, 1.0)])

    def then(self, later: "Run") -> "Run":
        """This climb, followed by one that started where it ended."""
        return later._replace(route=self.route + later.route[1:])


def newton_step(
    theta: np.ndarray, gradient: np.ndarray, information: np.ndarray
) -> np.ndarray:
    """The step to the peak of the quadratic approximation: solve I step = ∇ℓ."""
    return linalg.solve(information, gradient)  # np.linalg.solve, but it never raises


def maximise(
    hill: Hill,
    theta: np.ndarray,
    max_steps: int,
    tolerance: float = TOLERANCE,
    find_step: Callable[..., np.ndarray] = newton_step,
) -> Run:
    """Climb from theta, and report whether the peak was reached.

    Lesson 5 stops when a step would gain almost nothing. This loop stops when the step
    itself is tiny, because the gain also dies away on a hill that has no peak. With no
    prior, ``find_step`` is ``newton_step``, just above.
    """
    route = [(theta, 0.0)]
    height = None  # not computed until a step has to be checked
    for _ in range(max_steps):
        gradient, information = hill.derivatives(theta)
        step = find_step(theta, gradient, information)
        size = relative_size(step, theta)
        if size <= tolerance:  # we have arrived
            route.append((theta + step, 1.0))
            return Run(theta + step, information, converged=True, route=route)
        if not np.isfinite(size):  # the equations had no solution
            break

        # Halve the step until it does not lead downhill, allowing for rounding.
        height = hill.value(theta) if height is None else height
        floor = height - 1e-12 * abs(height)
        share = 1.0  # of the full step
        new_height = hill.value(theta + step)
        while not new_height >= floor and share * size > SHORT:  # NaN is downhill too
            share /= 2
            new_height = hill.value(theta + share * step)
        theta, height = theta + share * step, new_height
        route.append((theta, share))
    return Run(theta, information, converged=False, route=route)


def relative_size(step: np.ndarray, theta: np.ndarray) -> float:
    """The largest entry of a step, as a share of 1 + abs(theta)."""
    return (np.abs(step) / (1.0 + np.abs(theta))).max()
