"""Spare Newton's method most of its Hessians, where those are costly.

The gradient alone decides where the minimum is. An old Hessian makes the way there a
few steps longer, and each step much cheaper.
"""

from typing import Any, Protocol

import numpy as np

from mlcore import newton


class Costly(newton.Objective, Protocol):
    """An objective that can give its gradient alone."""

    def gradient(self, theta: np.ndarray) -> np.ndarray:
        """Its gradient."""


class Thrifty:
    """The same objective, but its Hessian is renewed only when progress is slow."""

    def __init__(self, objective: Costly, hessian: np.ndarray | None) -> None:
        self.objective, self.hessian = objective, hessian
        self.theta: Any = None  # at the last call
        self.gradient: Any = None
        self.sizes: list[float] = []  # of the steps since the Hessian was renewed

    def value(self, theta: np.ndarray) -> Any:
        """The objective's value."""
        return self.objective.value(theta)

    def derivatives(self, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The exact gradient, and a Hessian that is near enough."""
        step = None if self.theta is None else theta - self.theta
        if step is not None:
            self.sizes.append(newton.relative_size(step, theta))
        is_slow = len(self.sizes) > 3 and self.sizes[-1] > 0.3 * self.sizes[-2]
        if self.hessian is None or is_slow:
            gradient, self.hessian = self.objective.derivatives(theta)
            self.sizes.clear()
        else:
            gradient = self.objective.gradient(theta)
            if step is not None:
                self.hessian = _corrected(self.hessian, step, gradient - self.gradient)
        self.theta, self.gradient = theta, gradient
        return gradient, self.hessian


def _corrected(hessian: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """An old Hessian, made to agree with how the gradient just changed (BFGS).

    All rows' curvatures tend to rise or fall together, so the directions that the step
    did not try are rescaled too, by the square root of the change along it.
    """
    foreseen = hessian @ step
    found, expected = change @ step, foreseen @ step
    if not min(found, expected) > 0:
        return hessian
    others = hessian - foreseen[:, None] * (foreseen / expected)
    return others * np.sqrt(found / expected) + change[:, None] * (change / found)
