"""Many logistic fits to one X, for simulation and the bootstrap. See lesson 9."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mlcore import dependence, estimate, inputs, linear, newton, tables
from mlcore.design import Design, standardise
from mlcore.errors import InputError, NotUniqueError, SeparationError
from mlcore.model import Model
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
def fit_all(model: Model, X: Any, Y: Any, weights: Any, intercept: bool) -> Replicates:
    """Solve small replicates side by side, and large or doubtful ones one at a time."""
    table = tables.features(X)
    design = standardise(table, intercept)
    k, n = design.columns.shape
    well_stored = estimate.is_well_stored(design, table)
    if not (well_stored and k <= min(n, 200) and design.is_clearly_independent):
        dependence.require_independent(design, table)
    Y, weights = _stacks(X, Y, weights, n)
    coef, se = np.full((2, len(Y), k), np.nan)
    log_likelihood, exists = np.full(len(Y), np.nan), np.zeros(len(Y), bool)

    if n * (k + 8) ** 2 < 3e6 and well_stored:
        for rows, *found in _side_by_side(model, design, Y, weights):
            coef[rows], se[rows], log_likelihood[rows] = found
            exists[rows] = True

    has_data = True if weights is None else weights.any(axis=1)
    for i in np.flatnonzero(~exists & has_data):
        data = tables.Data(table, 1.0 - 2.0 * Y[i], None)
        data = data if weights is None else data.weighted(weights[i])
        try:
            fit = Fit._of(model, data, intercept, None)
        except (SeparationError, NotUniqueError):
            continue
        coef[i], se[i], log_likelihood[i] = fit.coef, fit.se, fit.log_likelihood
        exists[i] = True
    return Replicates(coef, se, log_likelihood, exists)


def _side_by_side(
    model: Model, design: Design, Y: np.ndarray, weights: np.ndarray | None
) -> Iterator[tuple[np.ndarray, ...]]:
    """Block by block: the replicates sure to have an MLE, and their coef, se and ℓ."""
    k, n = design.columns.shape
    to_units, typical = design.coefficients(np.eye(k)).T, np.zeros(k)
    for some in linear.blocks(len(Y), 1 + 2**16 // max(n, k * k)):
        w = None if weights is None else weights[some]
        problem = Problem(model, design, 1.0 - 2.0 * Y[some], w, None)
        run = newton.minimise(problem, _first_step(problem, typical), 12)
        inverse, sure = estimate.certify(run, problem.n)
        if sure.any():
            yield (
                some.start + np.flatnonzero(sure),
                design.coefficients(run.theta[sure]),
                np.sqrt(np.vecdot(to_units @ inverse[sure], to_units)),
                -problem.loss(run.theta)[sure],
            )
            typical = run.theta[sure].mean(axis=0)  # the next will be like these


def _first_step(problem: Problem, theta: np.ndarray) -> np.ndarray:
    """Each replicate's Newton step from one theta, where all can share a Hessian."""
    columns, weights = problem.design.columns, problem.weights
    p = problem.model.mean(theta @ columns)
    slopes = 0.5 * problem.y + (p - 0.5)  # p − y, since problem.y holds 1 − 2y
    counts = None
    if weights is not None:  # give each replicate the same total weight
        weights = weights / np.maximum(problem.n, 1e-300)[:, None]
        slopes, counts = slopes * weights, weights.mean(axis=0)
    hessian = problem.model.hessian(columns, p * (1 - p), counts)
    return theta - slopes @ (columns.T @ linear.invert(hessian)[0])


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
        stacks["Y"] = inputs.labels(stacks["Y"], "Y")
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
