"""From data to a peak, in the same way for every model. See lessons 5, 6 and 8.

Most data are easy, so we first let Newton's method try. If it settles quickly on a
clearly curved peak, that proves the estimate to exist and be unique. Only otherwise do
we look for dependent columns and separation, and then climb again with more care.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mlcore import careful, dependence, lasso, least_squares, linear, newton, separation
from mlcore.design import Design, standardise
from mlcore.errors import InputError
from mlcore.model import Model
from mlcore.newton import TOLERANCE, Run
from mlcore.priors import Jeffreys, Laplace, Normal, Prior
from mlcore.problem import Problem
from mlcore.tables import Data, Features

MOST_COEFFICIENTS = 5000
QUICK_STEPS = 25
FAR_STEPS = 12  # under separation, each step adds about 1 to the least margin
ROUGH = 0.03  # the tolerance for a run that only supplies a starting point


class Peak(NamedTuple):
    """A converged run, in the coordinates of its problem's design."""

    problem: Problem
    run: Run
    inverse_information: Any = None  # under a normal prior, with its precision added
    rss: float | None = None  # of least squares, if it was found on the way


@np.errstate(all="ignore")
def maximise(model: Model, data: Data, intercept: bool, prior: Prior | None) -> Peak:
    """The maximum of the likelihood times the prior, or an error that says why not."""
    problem = Problem(
        model, standardise(data.X, intercept), data.y, data.weights, prior
    )
    return find_peak(prepared(problem, data.X), data.X)


def coefficients(problem: Problem, theta: np.ndarray) -> np.ndarray:
    """Theta, or each row of them, as coefficients in the caller's units."""
    model = problem.model
    sets = theta.reshape(-1, len(problem.design.columns))
    coef = problem.design.coefficients(sets)
    coef = coef.reshape(*theta.shape[:-1], *model.shape, -1)
    if model.quadratic:
        coef *= model.unit
        coef.T[0] += model.origin
    return coef + 0.0  # so that the lasso's zeros carry no minus sign


def certify(run: Run, n: Any) -> tuple[np.ndarray, Any]:
    """The inverse Hessian, and whether the run proves that a finite MLE exists.

    In exact arithmetic, a Newton step that moves no score by as much as 1 rules out
    separation. We ask for a far smaller step, and for enough curvature in every
    direction that rounding in the gradient cannot be what made it small.
    """
    inverse, clear = linear.invert(run.hessian)
    curved = n * inverse.diagonal(0, -2, -1).sum(axis=-1) < 1e10
    modest = np.abs(run.theta).sum(axis=-1) < 1e5
    return inverse, run.converged & clear & curved & modest


def is_well_stored(design: Design, X: Features) -> bool:
    """Whether every column varies by far more than its rounding error."""
    return bool(X.precision @ (design.extent / design.scale)[design.intercept :] < 1e-4)


def prepared(problem: Problem, X: Features) -> Problem:
    """The problem, checked, and with no more columns than rows unless it is a lasso."""
    model, prior = problem.model, problem.prior
    if prior is not None and not isinstance(prior, model.priors):
        kinds = " or ".join(f"priors.{kind.__name__}" for kind in model.priors)
        raise InputError(
            f"{model.name} regression cannot take prior={prior!r}. Make one with "
            f"{kinds}, as in prior=priors.Normal(1.0)."
        )
    k, rows = problem.design.columns.shape
    if k > rows and not isinstance(prior, Normal | Laplace):
        dependence.require_independent(problem.design, X)
    if problem.sets * min(k, rows) > MOST_COEFFICIENTS:
        raise InputError(
            f"This model has {problem.size} coefficients, and mlcore stops at "
            f"{MOST_COEFFICIENTS}. Use fewer columns or classes."
        )
    if k > rows and isinstance(prior, Normal):
        return replace(problem, design=dependence.merge_for_ridge(problem.design, X))
    return problem


def find_peak(
    problem: Problem, X: Features, start: Any = None, hessian: Any = None
) -> Peak:
    """A prepared problem's peak, given any guesses at theta and at the Hessian."""
    model, prior = problem.model, problem.prior
    if isinstance(prior, Jeffreys):
        return _best_of_two_modes(problem, X)
    is_plain = model.quadratic and prior is None and is_well_stored(problem.design, X)
    if is_plain and (found := least_squares.solve(problem)):
        return Peak(problem, *found)
    if start is None:
        start = _null_start(problem)
    if isinstance(prior, Laplace):
        return Peak(problem, lasso.fit(problem, X, start, hessian))
    return _climb(problem, X, start)


def _null_start(problem: Problem) -> np.ndarray:
    """The best theta with all slopes zero."""
    theta = np.zeros((*problem.model.shape, len(problem.design.columns)))
    if problem.design.intercept:
        theta[..., 0] = problem.model.best_constant(problem.y, problem.weights)
        separation.require_finite_intercept(problem, theta.flat[0])
    return theta.ravel()


def _quick_run(
    problem: Problem, theta: np.ndarray, steps: int, tolerance: float = TOLERANCE
) -> Run:
    """Run the solver. On tall data, a fit to some of the rows gives it a head start."""
    stride = min(11, len(problem.y) // max(2000, 100 * problem.size))
    if stride >= 4 and not problem.model.quadratic:
        rough = _quick_run(problem.thinned(stride), theta, 12, ROUGH)
        if rough.converged and linear.invert(rough.hessian)[1]:
            return problem.minimise(rough.theta, steps, tolerance, rough.hessian)
    return problem.minimise(theta, steps, tolerance)


def _climb(problem: Problem, X: Features, theta: np.ndarray) -> Peak:
    """The peak of a smooth objective."""
    run = _quick_run(problem, theta, QUICK_STEPS)
    may_run_away = problem.prior is None and not problem.model.quadratic
    if run.converged and is_well_stored(problem.design, X):
        inverse, certain = certify(run, problem.n)
        if certain or (may_run_away and separation.is_ruled_out(problem, X, run)):
            return Peak(problem, run, inverse)

    if isinstance(problem.prior, Normal):
        problem = replace(problem, design=dependence.merge_for_ridge(problem.design, X))
        return Peak(*careful.climb(problem, _null_start(problem)))
    dependence.require_independent(problem.design, X)
    if may_run_away:
        separation.require_overlap(problem, X, run.theta)
    return Peak(*careful.climb(problem, theta))


def _best_of_two_modes(problem: Problem, X: Features) -> Peak:
    """Firth's objective is not convex, so search from zero and from near the MLE."""
    problem, run, *_ = _climb(problem, X, np.zeros(problem.size))
    gradient, information = problem.loss_derivatives(run.theta)
    peak = Peak(problem, run, linear.invert(information)[0])
    if np.abs(peak.inverse_information @ gradient @ problem.design.columns).max() < 0.2:
        return peak  # a step towards the MLE barely moves a score: the starts agree

    far = newton.minimise(problem.under(None), run.theta, FAR_STEPS, ROUGH)
    other = problem.minimise(far.theta, careful.STEPS, ROUGH).theta
    if np.abs(other - run.theta).max() < ROUGH:
        return peak
    least = problem.value(run.theta)
    if not problem.value(other) < least + 1:
        return peak
    problem, run, _ = careful.climb(problem, other)
    if not problem.value(run.theta) < least - 1e-9:
        return peak
    return Peak(problem, run, linear.invert(problem.loss_derivatives(run.theta)[1])[0])
