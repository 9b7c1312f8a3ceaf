"""Many logistic fits to one X, for simulation and the bootstrap. See lesson 9."""

from contextlib import suppress
from typing import Any

import numpy as np

from mlcore import estimate, newton
from mlcore._inputs.outcomes import Outcomes, without_empty_rows
from mlcore._inputs.tables import Table
from mlcore._numerics import conditioning, linalg, rank, scaling
from mlcore._numerics.scaling import Design
from mlcore.errors import ConvergenceError, NotUniqueError, SeparationError
from mlcore.likelihood import Model
from mlcore.replicates import Replicates
from mlcore.results import Fit


@np.errstate(all="ignore")
def fit_all(model: Model, table: Table, stack: Outcomes) -> Replicates:
    """Solve small replicates side by side, and large or doubtful ones one at a time."""
    design = scaling.rescale(table)
    rank.require_independent(design)
    (n, k), count = design.X.shape, len(stack.y)
    coef, se = np.full((2, count, k), np.nan)
    log_likelihood, exists = np.full(count, np.nan), np.zeros(count, bool)

    if n * (k + 8) ** 2 < 3e6:
        to_units, typical = design.changes(np.eye(k)).T, np.zeros(k)
        for some in linalg.blocks(count, 1 + 2**15 // max(n, k * k)):
            Y, W, *_ = batch = stack.take(some)
            theta, inverse, sure = _side_by_side(model, design, Y, W, typical)
            loss = np.vecdot(model.loss(Y, theta @ design.X.T), W)
            coef[some], exists[some] = design.coefficients(theta), sure
            se[some] = np.sqrt(np.vecdot(to_units @ inverse, to_units))
            log_likelihood[some] = model.omitted_terms(batch) - loss
            typical = theta[sure].mean(axis=0) if sure.any() else typical
    coef[~exists] = se[~exists] = log_likelihood[~exists] = np.nan

    for i in np.flatnonzero(~exists & stack.weights.any(axis=1)):
        data = without_empty_rows(table, stack.take(i))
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
