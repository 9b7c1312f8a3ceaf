"""Climb to a peak that is known to exist, but that rounding makes hard to find.

Nearly dependent columns and outliers make the Hessian nearly singular. Mixing the
columns changes no score, so we mix them until it is diagonal, and run the solver there.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from mlcore import linear
from mlcore.errors import stalled
from mlcore.newton import Run
from mlcore.priors import Normal
from mlcore.problem import Problem

STEPS, ROUNDS = 50, 6


def climb(problem: Problem, theta: np.ndarray) -> tuple[Problem, Run, Any]:
    """The problem in its final coordinates, the run there, and the inverse Hessian.

    The inverse is None if rounding leaves it fewer than about six right digits.
    """
    route, unmixed = [(theta, 0.0)], problem.design
    mixture = np.eye(len(unmixed.columns))
    for rounds_left in reversed(range(ROUNDS)):
        for _ in range(3):
            hessian = _convex_hessian(problem, theta)
            if linear.invert(hessian)[1]:
                break
            # Start from the unmixed columns: an earlier mixture may have rounded away
            # small entries that count now that an outlier is fitted.
            triangle = _straightener(hessian, problem.sets)
            design, mixture, reach = unmixed.mixed(mixture @ triangle)
            problem = replace(problem, design=design)
            back = reach[:, None] * np.flip(np.linalg.inv(np.flip(triangle)))
            back = np.kron(np.eye(problem.sets), back)
            theta = back @ theta
            route = [(back @ visited, length) for visited, length in route]

        run = problem.minimise(theta, STEPS)
        is_done = run.converged
        if is_done and rounds_left and _is_held_back(problem, run):
            run = run.then(problem.minimise(run.theta, STEPS, tolerance=0.0))
            is_done = False
        theta, route = run.theta, route + run.route[1:]
        if not is_done:
            continue
        inverse, clear = linear.invert(run.hessian)
        if clear or not rounds_left:
            inflation = np.abs(inverse.diagonal()) * run.hessian.diagonal()
            inverse_or_none = inverse if inflation.max() < 1e10 else None
            return problem, run._replace(route=route), inverse_or_none
    raise stalled()


def _convex_hessian(problem: Problem, theta: np.ndarray) -> np.ndarray:
    """The Hessian of the loss and of any normal prior, but not of Jeffreys' prior."""
    hessian = problem.loss_derivatives(theta)[1]
    if isinstance(problem.prior, Normal):
        hessian = hessian + problem.precision
    if not np.isfinite(hessian).all():
        raise stalled()
    return hessian


def _is_held_back(problem: Problem, run: Run) -> bool:
    """Whether the last step cut the curvature, though it was small beside theta.

    That happens while an outlier's score creeps outwards by 1 a step, hiding the peak.
    """
    before = _convex_hessian(problem, run.route[-2][0]).diagonal()
    return bool((_convex_hessian(problem, run.theta).diagonal() < 0.9 * before).any())


def _straightener(hessian: np.ndarray, sets: int) -> np.ndarray:
    """The triangular mixture of the columns that makes this Hessian diagonal.

    This is a QR factorisation of the design, with each row weighted by its curvature.
    The intercept comes last, so that no feature's centre is moved by an outlier.
    """
    k = len(hessian) // sets
    hessian = np.einsum("cicj->ij", hessian.reshape(sets, k, sets, k))
    nudged = hessian + np.diag(1e-13 * k * hessian.diagonal() + 1e-300)
    root = np.linalg.cholesky(np.flip(nudged))  # flipped, to put the intercept last
    return np.flip(np.linalg.inv((root / root.diagonal()).T))
