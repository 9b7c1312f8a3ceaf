"""Newton's method under a Laplace prior, whose corners give zeros. See lesson 8."""

from typing import TYPE_CHECKING, Any

import numpy as np

from mlcore import newton
from mlcore._numerics import linalg, quasi_newton, rank
from mlcore._numerics.scaling import Design
from mlcore.errors import NotUniqueError, listed
from mlcore.newton import Run

if TYPE_CHECKING:
    from mlcore.priors import Objective

SLACK = 1e-11  # by this share, the data's pull must beat the prior's to count


def step(
    rates: np.ndarray, theta: np.ndarray, gradient: np.ndarray, information: np.ndarray
) -> np.ndarray:
    """The step that maximises Newton's quadratic less the penalty Σ rates · abs(θ)."""
    _, corners = trail(rates, theta, gradient, information)
    return corners[-1] - theta


def trail(
    rates: np.ndarray, theta: np.ndarray, gradient: np.ndarray, information: np.ndarray
) -> tuple[list[float], list[np.ndarray]]:
    """Follow that peak as the data's pull is turned on, and list its times and corners.

    At time 0 the pull just holds theta in place, and by time 1 it has become the
    gradient. The peak moves in straight lines. It turns where a slope reaches zero, or
    where the data begin to pull on a zero as hard as the prior does.
    """
    pull, free = rates * np.sign(theta), (theta != 0) | (rates == 0)
    change, times, corners = gradient - pull, [0.0], [theta]
    noise = SLACK * np.abs(change) + 1e-15 * information.diagonal()
    while times[-1] < 1 and len(times) < 100 + 10 * len(theta):
        used = free.nonzero()[0]
        rows = information.take(used, axis=0)
        drift = linalg.solve(rows.take(used, axis=1), change[used])  # of the free ones
        growth = change - drift @ rows  # of the pull on the zeros
        speeds = np.abs(growth)
        waits = np.where(speeds > noise, (rates - np.sign(growth) * pull) / speeds, 2)
        waits[used] = np.where(pull[used] * drift < 0, -theta[used] / drift, 2)
        growth[used], j, left = 0, waits.argmin(), 1 - times[-1]
        wait = max(waits[j], 0) if waits[j] < left - SLACK else left
        theta, pull = theta.copy(), pull + wait * growth
        theta[used] += wait * drift
        if wait < left:
            theta[j], free[j] = 0, not free[j]
        times.append(times[-1] + wait if wait < left else 1.0)
        corners.append(theta)
    return times, corners


def climb(
    objective: "Objective", rates: np.ndarray, theta: np.ndarray, information: Any
) -> Run:
    """The run from theta to the peak, if that peak is unique."""
    likelihood, design = objective.likelihood, objective.likelihood.design
    if len(theta) <= 200 and design.is_clearly_independent:  # so ℓ is strictly concave
        near = quasi_newton.head_start(objective, theta, information, tolerance=3e-5)
        return _run(objective, near, tolerance=3e-6)

    # Among many columns most slopes stay at zero. So we fit only those on which the
    # data pull hardest, and bring in more until none is pulled harder than the prior.
    route, used = [(theta, 0.0)], (theta != 0) | (rates == 0)
    pull, _ = likelihood.derivatives(theta, with_information=False)
    while len(route) == 1 or (np.abs(pull) > rates * (1 + SLACK))[~used].any():
        used[np.argsort(np.where(used, 0, -np.abs(pull) / rates))[:50]] = True
        fewer = objective._replace(likelihood=likelihood.using(design.only(used)))
        for visited, share in _run(fewer, theta[used]).route[1:]:
            theta = np.zeros(len(used))
            theta[used] = visited
            route.append((theta, share))
        pull, _ = likelihood.derivatives(theta, with_information=False)

    # A zero is tied if the data pull on it as hard as the prior, as far as we can tell.
    free = (theta != 0) | (rates == 0)
    blur = np.abs(pull - rates * np.sign(theta))[free].sum()
    used = free | (np.abs(pull) >= rates * (1 - 100 * SLACK) - 10 * blur)
    if free.any():
        _require_unique(design.only(used), theta[used])
    return Run(theta, information, True, route)


def _run(
    objective: "Objective", theta: np.ndarray, tolerance: float = newton.TOLERANCE
) -> Run:
    run = newton.maximise(objective, theta, 300, tolerance, objective.step)
    if not run.converged:  # it may be wandering along a level ridge
        used = run.theta != 0
        used[0] = True
        _require_unique(objective.likelihood.design.only(used), run.theta[used])
        raise rank.failure(objective.likelihood.design)
    return run


def _require_unique(design: Design, theta: np.ndarray) -> None:
    """Raise NotUniqueError if a slope can be traded for others with no score moving."""
    idle, _ = rank.null_space(design)
    if (idle * theta)[:, design.intercept :].any():
        names = design.involved(idle)
        raise NotUniqueError(
            f"The lasso estimate is not unique: the columns {listed(names)} are "
            "linearly dependent, and can trade coefficients at no cost. Drop one of "
            "them, or pass prior=priors.Normal(scale).",
            names,
        )
