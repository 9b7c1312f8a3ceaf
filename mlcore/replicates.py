"""Many fits to the same X at once, for simulation and the bootstrap. See lesson 9."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mlcore import dependence, estimate, inputs, linear, newton, tables
from mlcore.design import standardise
from mlcore.errors import InputError, NotUniqueError, SeparationError
from mlcore.model import Model, gram
from mlcore.problem import Problem
from mlcore.results import Fit


class Replicates(NamedTuple):
    """A row of ``coef`` and ``se``, and a ``log_likelihood``, for each replicate.

    They are NaN where ``exists`` is false, which marks a replicate with no finite,
    unique MLE. Count those: leaving them out silently biases a simulation.
    """

    coef: np.ndarray
    se: np.ndarray
    log_likelihood: np.ndarray
    exists: np.ndarray


@np.errstate(all="ignore")
def fit_all(
    model: Model,
    X: Any,
    Y: Any,
    weights: Any,
    intercept: bool,
    read: Callable[..., np.ndarray],
) -> Replicates:
    """Solve blocks of replicates side by side, and any doubtful one on its own."""
    table = tables.features(X)
    design = standardise(table, intercept)
    k, n = design.columns.shape
    dependence.require_independent(design, table)
    Y, weights = _stacks(X, Y, weights, n)
    coef, se = np.full((2, len(Y), k), np.nan)
    log_likelihood, exists = np.full(len(Y), np.nan), np.zeros(len(Y), bool)
    to_units = design.coefficients(np.eye(k)).T
    well_stored = estimate.is_well_stored(design, table)

    typical, size = np.zeros(k), max(1, 2**16 // max(n, k * k))
    for first in range(0, len(Y), size):
        some = slice(first, first + size)
        y = read(Y[some], "Y")
        w = None if weights is None else weights[some]
        problem = Problem(model, design, y, w, None)
        run = newton.minimise(problem, _first_step(problem, typical), 12)
        inverse, sure = estimate.certify(run, problem.n)
        exists[some] = sure = sure & well_stored
        variances = ((to_units @ inverse[sure]) * to_units).sum(axis=-1)
        coef[some][sure], se[some][sure] = run.theta[sure] @ to_units.T, variances**0.5
        log_likelihood[some][sure] = -problem.loss(run.theta)[sure]
        if sure.any():  # the next replicates will be like these
            typical = run.theta[sure].mean(axis=0)

    has_data = True if weights is None else weights.any(axis=1)
    for i in np.flatnonzero(~exists & has_data):
        data = tables.data(X, Y[i], None if weights is None else weights[i], read)
        try:
            fit = Fit._of(model, data, intercept, None)
        except (SeparationError, NotUniqueError):
            continue
        coef[i], se[i], log_likelihood[i] = fit.coef, fit.se, fit.log_likelihood
        exists[i] = True
    return Replicates(coef, se, log_likelihood, exists)


def _first_step(problem: Problem, theta: np.ndarray) -> np.ndarray:
    """Each replicate's Newton step from one theta, where they can share a Hessian."""
    columns = problem.design.columns
    p = problem.model.mean(theta @ columns)
    shares = (
        1 / len(p) if problem.weights is None else problem.weights / problem.n[:, None]
    )
    slopes = (0.5 * problem.y + (p - 0.5)) * shares  # p − y, from the signs 1 − 2y
    hessian = gram(columns, p * (1 - p) / len(p))
    return theta - slopes @ (linear.invert(hessian)[0] @ columns).T


def _stacks(X: Any, Y: Any, weights: Any, n: int) -> tuple[np.ndarray, Any]:
    """Y and the weights, checked, with a row for each replicate."""
    given = {"Y": Y} if weights is None else {"Y": Y, "weights": weights}
    stacks = {name: inputs.array(value, name) for name, value in given.items()}
    inputs.same_rows(
        X=X, **{name: given[name] for name in given if stacks[name].ndim == 1}
    )
    for name, stack in stacks.items():
        if stack.ndim not in (1, 2) or stack.shape[-1] != n or stack.size == 0:
            raise InputError(
                f"{name} has shape {stack.shape}. It needs a row for each replicate, "
                f"each as long as X, which has {n} rows."
            )
    if stacks["Y"].dtype != bool:
        inputs.labels(stacks["Y"], "Y")
    if weights is None:
        return np.atleast_2d(stacks["Y"]), None
    Y, weights = np.atleast_2d(stacks["Y"], inputs.frequencies(stacks["weights"]))
    if len(Y) != len(weights) and 1 not in (len(Y), len(weights)):
        raise InputError(
            f"Y has {len(Y)} replicates but weights has {len(weights)}. Give the same "
            "number, or one row that all replicates share."
        )
    Y, weights = np.broadcast_arrays(Y, weights)
    return Y, weights
