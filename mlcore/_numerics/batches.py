"""Many logistic fits to one X, for simulation and the bootstrap. See lesson 9."""

from contextlib import suppress
from typing import Any

import numpy as np

from mlcore import estimate, newton
from mlcore._inputs import arrays, labels, outcomes, tables
from mlcore._inputs.outcomes import Outcomes
from mlcore._numerics import conditioning, linalg, rank, scaling
from mlcore._numerics.scaling import Design
from mlcore.errors import ConvergenceError, InputError, NotUniqueError, SeparationError
from mlcore.likelihood import Model
from mlcore.replicates import Replicates
from mlcore.results import Fit


@np.errstate(all="ignore")
def fit_all(
    model: Model,
    X: Any,
    Y: Any,
    weights: Any,
    trials: Any = None,
    intercept: bool = True,
) -> Replicates:
    """Solve small replicates side by side, and large or doubtful ones one at a time."""
    table = tables.features(X)._replace(intercept=arrays.flag(intercept, "intercept"))
    design = scaling.rescale(table)
    rank.require_independent(design)
    n, k = design.X.shape
    index = arrays.same_rows(X=X, trials=trials)
    sizes = np.ones(n) if trials is None else outcomes.amounts(trials, "trials", n)
    Y = labels.shares(_stack(Y, "Y", n, index), None if trials is None else sizes, "Y")
    counts = np.ones((1, n))
    if weights is not None:
        counts = arrays.not_negative(_stack(weights, "weights", n, index), "weights")
    if len(Y) != len(counts) and 1 not in (len(Y), len(counts)):
        raise InputError(
            f"Y has {len(Y)} replicates but weights has {len(counts)}. Give the same "
            "number, or one row that all replicates share."
        )
    Y, counts, W = np.broadcast_arrays(Y, counts, counts * sizes)
    coef, se = np.full((2, len(Y), k), np.nan)
    log_likelihood, exists = np.full(len(Y), np.nan), np.zeros(len(Y), bool)

    def replicates(which: Any) -> Outcomes:
        return Outcomes(Y[which], W[which], counts[which], sizes)

    if n * (k + 8) ** 2 < 3e6:
        to_units, typical = design.changes(np.eye(k)).T, np.zeros(k)
        for some in linalg.blocks(len(Y), 1 + 2**15 // max(n, k * k)):
            theta, inverse, sure = _side_by_side(
                model, design, Y[some], W[some], typical
            )
            loss = np.vecdot(model.loss(Y[some], theta @ design.X.T), W[some])
            coef[some], exists[some] = design.coefficients(theta), sure
            se[some] = np.sqrt(np.vecdot(to_units @ inverse, to_units))
            log_likelihood[some] = model.omitted_terms(replicates(some)) - loss
            typical = theta[sure].mean(axis=0) if sure.any() else typical
    coef[~exists] = se[~exists] = log_likelihood[~exists] = np.nan

    for i in np.flatnonzero(~exists & W.any(axis=1)):
        data = outcomes.without_empty_rows(table, replicates(i))
        with suppress(ConvergenceError, SeparationError, NotUniqueError):
            fit = Fit(estimate.from_data(model, data, None))
            coef[i], se[i], log_likelihood[i] = fit.coef, fit.se, fit.log_likelihood
            exists[i] = True
    return Replicates(coef, se, log_likelihood, exists)


def _side_by_side(
    model: Model, design: Design, Y: np.ndarray, W: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Full Newton steps: each theta, its inverse information, and if it is a peak."""
    X, theta = design.X, np.tile(start, (len(Y), 1))
    # A replicate with no curvature at all must not stop the others' solve.
    floor = 1e-300 * np.eye(len(start))
    information = np.empty((len(Y), *floor.shape))
    moving: Any = slice(None)
    for _ in range(12):
        residual, variance = model.derivatives(Y[moving], theta[moving] @ X.T)
        information[moving] = linalg.gram(X, W[moving] * variance) + floor
        step = linalg.solve(information[moving], (W[moving] * residual) @ X)
        theta[moving] += step
        arrived = np.abs(step).max(axis=1) <= newton.TOLERANCE
        if arrived.any():
            moving = np.arange(len(Y))[moving][~arrived]
        if arrived.all():
            break
    inverse, inflation = linalg.invert(information)
    sure = conditioning.is_clear(information, inverse, inflation, design)
    sure[moving] = False
    return theta, inverse, sure & W.any(axis=1)


def _stack(values: Any, name: str, n: int, index: Any) -> np.ndarray:
    """The values with a row for each replicate."""
    stack = arrays.array(values, name)
    if stack.ndim == 1:
        arrays.same_rows(index, **{name: values})
    if stack.ndim not in (1, 2) or stack.shape[-1] != n or stack.size == 0:
        raise InputError(
            f"{name} has shape {stack.shape}. It needs a row for each replicate, "
            f"each as long as X, which has {n} rows."
        )
    return np.atleast_2d(stack)
