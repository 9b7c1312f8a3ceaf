"""Newton's method under a Laplace prior, whose corners give zeros. See lesson 8."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlcore import cone, dependence, linear, newton
from mlcore.errors import NotUniqueError, listed, stalled
from mlcore.newton import Run
from mlcore.problem import Problem
from mlcore.tables import Features
from mlcore.thrift import Thrifty

SLACK = 1e-11  # by this share, the data's pull must beat the prior's to count


def step(
    rates: np.ndarray, theta: np.ndarray, gradient: np.ndarray, hessian: np.ndarray
) -> np.ndarray:
    """The step that minimises Newton's quadratic plus the penalty Σ rates · abs(θ).

    Once the signs of the coefficients are fixed the penalty is linear, and the step is
    an ordinary one. So we guess the signs, and mend the guess one sign at a time.
    """
    target = theta.copy()
    signs = np.sign(theta)
    signs[0] = signs[0] if rates[0] else 1  # an intercept is always free
    for _ in range(100 + 10 * len(theta)):
        free = signs.nonzero()[0]
        rows, prior_pull = hessian.take(free, axis=0), (rates * signs)[free]
        move = linear.solve(rows.take(free, axis=1), -prior_pull - gradient[free])

        # A coefficient that would change sign stops at zero, and is held there.
        before = target[free]
        crosses = prior_pull * (before + move) < 0
        if blocked := np.count_nonzero(crosses):
            shares = np.where(crosses, -before / move, np.inf)
            move *= shares.min()
        target[free], gradient = before + move, gradient + move @ rows
        if blocked:
            first = free[shares.argmin()]
            target[first] = signs[first] = 0
            continue
        if len(free) == len(theta):
            break

        # A zero is set free if the data pull on it harder than the prior does.
        excess = np.abs(gradient) - (rates * (1 + SLACK) + 1e-15 * hessian.diagonal())
        excess[free] = 0
        keenest = excess.argmax()
        if not excess[keenest] > 0:
            break
        signs[keenest] = -np.sign(gradient[keenest])
    return target - theta


def fit(problem: Problem, X: Features, theta: np.ndarray, hessian: Any = None) -> Run:
    """The peak under a Laplace prior, starting from theta, if that peak is unique."""
    if problem.size <= 200 and problem.design.is_clearly_independent:
        # The objective is strictly convex, so it has only one minimum.
        if problem.model.quadratic and problem.weights is None:
            return _minimise_in_one_step(problem, theta)
        if problem.is_costly:
            return _minimise_thriftily(problem, theta, hessian)
        return _minimise(problem, theta, tolerance=3e-6)

    run, slope = _grow(problem, theta)
    rates, free = problem.rates, (run.theta != 0) | (problem.rates == 0)
    # A zero is tied if the data pull on it as hard as the prior, as far as we can tell.
    blur = np.abs(slope + rates * np.sign(run.theta))[free].sum() + 1e-14 * problem.n
    tied = ~free & (np.abs(slope) >= rates * (1 - 100 * SLACK) - 10 * blur)
    if (free | tied).any():
        _require_unique(problem, X, free | tied, np.where(tied, -np.sign(slope), 0))
    return run


def _minimise(
    problem: Problem,
    theta: np.ndarray,
    tolerance: float = newton.TOLERANCE,
    thrifty: Thrifty | None = None,
) -> Run:
    direction = partial(step, problem.rates)
    run = newton.minimise(thrifty or problem, theta, 300, tolerance, direction)
    if not run.converged:
        raise stalled()
    return run


def _minimise_in_one_step(problem: Problem, theta: np.ndarray) -> Run:
    """For least squares Newton's quadratic is exact, and two sums are all it needs."""
    gram, moments = problem.gram, problem.moments
    end = theta + step(problem.rates, theta, gram @ theta - moments, gram)
    run = Run(end, gram, True, [(theta, 0.0), (end, 1.0)])
    return _confirmed(problem, run, gram @ end - moments)


def _minimise_thriftily(problem: Problem, theta: np.ndarray, hessian: Any) -> Run:
    """With no standard errors to find, old Hessians can serve to the very end."""
    thrifty = Thrifty(problem, hessian)
    run = _minimise(problem, theta, thrifty=thrifty)
    return _confirmed(problem, run, thrifty.gradient)


def _confirmed(problem: Problem, run: Run, gradient: np.ndarray) -> Run:
    """The run, carried on if it stopped short, as when an old Hessian is far too large.

    At the peak the data pull on each slope as hard as the prior, and on no zero harder.
    """
    rates, signs = problem.rates, np.sign(run.theta)
    imbalance = np.abs(gradient + rates * signs) - rates * (signs == 0)
    if (imbalance <= 1e-4 * rates)[problem.design.intercept :].all():
        return run
    return run.then(_minimise(problem, run.theta))


def _grow(problem: Problem, theta: np.ndarray) -> tuple[Run, np.ndarray]:
    """The peak, and the loss's gradient there, found with few columns at a time.

    Among many columns most slopes stay at zero. So we fit only those on which the data
    pull hardest, and bring in more until none is pulled harder than the prior allows.
    """
    rates, route = problem.rates, [(theta, 0.0)]
    used = (theta != 0) | (rates == 0)
    slope = problem.gradient(theta)
    while len(route) == 1 or (np.abs(slope) > rates * (1 + SLACK))[~used].any():
        used[np.argsort(np.where(used, 0, -np.abs(slope) / rates))[:50]] = True
        run = _minimise(replace(problem, design=problem.design.only(used)), theta[used])
        for visited, length in run.route[1:]:
            theta = np.zeros(len(used))
            theta[used] = visited
            route.append((theta, length))
        slope = problem.gradient(theta)
    return Run(theta, None, True, route), slope


def _require_unique(
    problem: Problem, X: Features, used: np.ndarray, sides: np.ndarray
) -> None:
    """Raise NotUniqueError if the columns used can trade coefficients at no cost.

    They can if some change leaves all scores alone, and moves each tied zero only to
    the side towards which the data pull it.
    """
    design = problem.design.only(used)
    if design.is_clearly_independent:
        return
    X = X.pick(columns=used[design.intercept :])
    idle, sides = dependence.find(design, X).idle_directions(), sides[used]
    if len(idle) == 0:
        return
    G = (idle * sides)[:, sides != 0].T
    if len(G) >= len(idle) and np.linalg.matrix_rank(G) == len(idle):
        _, moves = cone.widest_solution(G, 1e-10 * np.abs(G).sum(axis=1))
        if not moves.any():
            return
    names = dependence.involved(idle, design, X)
    raise NotUniqueError(
        f"The lasso estimate is not unique: the columns {listed(names)} are linearly "
        "dependent, and can trade coefficients at no cost. Drop one of them, or pass "
        "prior=priors.Normal(scale).",
        names,
    )
