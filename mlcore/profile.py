"""Hold one coefficient fixed, and let the others do their best. See lesson 9."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mlcore import linear, newton
from mlcore.errors import ConvergenceError
from mlcore.estimate import FAR_STEPS, ROUGH, Peak


class _Restricted(NamedTuple):
    """An objective on the plane theta = anchor + others @ rest."""

    whole: newton.Objective
    anchor: np.ndarray
    others: np.ndarray

    def theta(self, rest: np.ndarray) -> np.ndarray:
        return self.anchor + self.others @ rest

    def value(self, rest: np.ndarray) -> float:
        return self.whole.value(self.theta(rest))

    def derivatives(self, rest: np.ndarray) -> tuple[Any, Any]:
        gradient, hessian = self.whole.derivatives(self.theta(rest))
        return gradient @ self.others, self.others.T @ hessian @ self.others


class Profile:
    """The least objective when one coefficient is held some way from its estimate.

    That coefficient is ``row @ theta``. We solve this for one entry of theta, and
    minimise over the others. Each search starts from the last, so keep to one side.
    """

    def __init__(self, peak: Peak, row: np.ndarray) -> None:
        self.peak, self.row = peak, row
        spread = linear.invert(peak.run.hessian)[0] @ row
        self.width = float(np.sqrt(row @ spread))
        self.pivot = int(np.abs(row).argmax())
        self.others = np.delete(np.eye(len(row)), self.pivot, axis=1)
        self.others[self.pivot] = -np.delete(row, self.pivot) / row[self.pivot]
        # The last shift solved, theta there, and how theta was changing with the shift.
        self.shift, self.theta, self.trend = 0.0, peak.run.theta, spread / self.width**2

    @np.errstate(all="ignore")
    def at(self, shift: float, ceiling: float = np.inf) -> tuple[float, float]:
        """The least objective at this shift from the estimate, and its derivative.

        If it passes the ceiling on the way out, we stop there, at ``self.shift``.
        """
        stride = shift - self.shift
        for _ in range(60):
            goal = (
                self.shift + stride if abs(stride) < abs(shift - self.shift) else shift
            )
            found = self._solve(goal)
            is_outwards = abs(goal) < abs(shift)
            if found and (goal == shift or (is_outwards and found[0] > ceiling)):
                return found
            # A start far from the answer can fail, so approach it in shorter strides.
            stride *= 2 if found else 0.25
        raise ConvergenceError(
            "The profile likelihood is too flat here for float64 to follow. Try a "
            "lower level, or values nearer to the estimate."
        )

    def _solve(self, shift: float) -> tuple[float, float] | None:
        problem, estimate, pivot = self.peak.problem, self.peak.run.theta, self.pivot
        anchor = np.zeros(len(estimate))
        anchor[pivot] = (self.row @ estimate + shift) / self.row[pivot]
        plane = _Restricted(problem, anchor, self.others)
        rest: Any = np.delete(self.theta + (shift - self.shift) * self.trend, pivot)
        if len(rest) and (rest := self._best(plane, rest)) is None:
            return None
        theta = plane.theta(rest)
        if abs(shift - self.shift) > 1e-6 * abs(shift):
            self.trend = (theta - self.theta) / (shift - self.shift)
        self.shift, self.theta = shift, theta
        slope = problem.gradient(theta)[pivot] / self.row[pivot]
        return float(problem.value(theta)), slope

    def _best(self, plane: _Restricted, start: np.ndarray) -> np.ndarray | None:
        """The lowest point that a search of the plane reaches, if any converges."""
        problem, starts = self.peak.problem, [start]
        if problem.prior is not None:  # Firth's objective may have another mode
            plain = plane._replace(whole=problem.under(None))
            far = newton.minimise(
                plain, 0 * start, max_steps=FAR_STEPS, tolerance=ROUGH
            )
            starts += [0 * start, far.theta]
        search = partial(newton.minimise, plane, max_steps=200, tolerance=1e-6)
        runs = [search(each, direction=problem.direction) for each in starts]
        ends = [run.theta for run in runs if run.converged]
        return ends[0] if len(ends) == 1 else min(ends, key=plane.value, default=None)

    @np.errstate(all="ignore")
    def crossing(self, z: float) -> float:
        """The shift, on the side of z, where the objective has risen by z²/2.

        The root of twice the rise is nearly straight, which suits Newton's method.
        """
        side, z = np.sign(z), abs(z)
        least = self.peak.problem.value(self.peak.run.theta)
        near, far, distance = 0.0, np.inf, z * self.width
        for _ in range(200):
            value, slope = self.at(side * distance, ceiling=least + z**2 / 2)
            distance = abs(self.shift)
            root = np.sqrt(2 * max(value - least, 0))
            near, far = (distance, far) if root < z else (near, distance)
            better = distance + (z - root) * root / (side * slope)
            if abs(root - z) < 1e-6 * z and abs(better - distance) < 1e-5 * distance:
                return side * better
            if far - near < 1e-13 * distance:
                return side * distance
            if not (near < better < min(far, 10 * distance) and root < 2 * z):
                better = min((near + far) / 2, 10 * distance)
            distance = better
        raise ConvergenceError(
            "The profile likelihood never fell far enough to end the interval. Try a "
            "lower level."
        )
