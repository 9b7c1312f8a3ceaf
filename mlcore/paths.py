"""The fits under a sequence of priors, each started from those before. See lesson 8."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mlcore import estimate, least_squares
from mlcore.design import standardise
from mlcore.errors import InputError
from mlcore.model import Model
from mlcore.newton import Run
from mlcore.priors import Jeffreys, Laplace, Normal, Prior
from mlcore.problem import Problem
from mlcore.tables import Data


@np.errstate(all="ignore")
def follow(
    model: Model, data: Data, intercept: bool, priors: Iterable[Prior | None]
) -> np.ndarray:
    """A row of coefficients for each prior."""
    design, priors = standardise(data.X, intercept), prior_list(priors)
    problem = Problem(model, design, data.y, data.weights, None)
    scales = np.array([prior.scale for prior in priors if isinstance(prior, Normal)])
    if len(scales) == len(priors) > 1:  # all ridge, so one set of coordinates serves
        problem = estimate.prepared(problem.under(Normal(scales.max())), data.X)
        if model.quadratic and estimate.is_well_stored(design, data.X):
            thetas = least_squares.ridge_path(problem, (scales.max() / scales) ** 2)
            if thetas is not None:
                return estimate.coefficients(problem, thetas)

    rows: list[np.ndarray] = []
    earlier: list[Run] = []
    for prior in priors:
        problem = problem.under(prior)
        ready = estimate.prepared(problem, data.X)
        guesses = _warm_start(earlier if ready is problem else [])
        solved, run, *_ = estimate.find_peak(ready, data.X, *guesses)
        rows.append(estimate.coefficients(solved, run.theta))
        # A theta in other coordinates is no guide. Nor is Firth's, which exists even
        # when there is only one class. And only the lasso hands on its Hessian.
        run = run if isinstance(prior, Laplace) else run._replace(hessian=None)
        is_guide = solved.design is problem.design and not isinstance(prior, Jeffreys)
        earlier = [*earlier[-2:], run] if is_guide else []
    return np.reshape(rows, (len(rows), *model.shape, len(design.scale)))


def _warm_start(earlier: list[Run]) -> tuple[Any, Any]:
    """Guess the next theta and Hessian, by a parabola through evenly spaced runs."""
    if not earlier:
        return None, None
    theta, hessian, *_ = earlier[-1]
    if len(earlier) == 3:
        trend = earlier[0].theta - 3.0 * earlier[1].theta + 2.0 * theta
        if trend @ trend < 1:
            theta = theta + trend * (theta != 0)  # zeros tend to stay zero
    return theta, hessian


def prior_list(priors: Iterable[Prior | None]) -> list[Prior | None]:
    """The priors of a path, as a list."""
    if not isinstance(priors, Iterable):
        raise InputError("priors must be a list, such as [priors.Laplace(1)].")
    return list(priors)
