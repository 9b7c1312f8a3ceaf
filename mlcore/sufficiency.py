"""Recover a likelihood from X and its sufficient statistics. See lesson 3.

Any labels that have the given statistics have the same likelihood, and so do fractional
ones, where 0.3 counts as 0.3 of a one and 0.7 of a zero. A linear programme finds some.
"""

from typing import Any

import numpy as np
import scipy
from numpy.typing import ArrayLike

from mlcore import inputs, tables
from mlcore.design import design_columns, standardise
from mlcore.errors import InputError
from mlcore.inputs import EPSILON
from mlcore.tables import Data


def stand_in(X: Any, statistics: ArrayLike, weights: Any, intercept: bool) -> Data:
    """Weighted 0/1 data with these features and these statistics."""
    data = tables.data(X, None, weights, inputs.labels, needs_y=False)
    design = standardise(data.X, intercept)
    counts = np.ones(len(data.y)) if data.weights is None else data.weights
    given = inputs.finite(statistics, "statistics")
    if given.shape != design.scale.shape:
        raise InputError(
            f"statistics has shape {given.shape}, but X calls for {len(design.scale)} "
            "numbers, as sufficient_statistics(X, y) gives them."
        )
    # Each equation is measured by its column's typical entry, and allowed the rounding
    # error of the sum that it came from.
    typical = design.typical_sizes()
    columns, units = design.columns / typical[:, None], design.scale * typical
    target = (given - design.centre * given[0]) / units
    slack = 4 * EPSILON * (np.abs(design_columns(data.X, intercept)) @ counts) / units

    def fits(ones: np.ndarray) -> bool:
        return bool((np.abs(columns @ ones - target) <= slack).all())

    ones = np.zeros(len(counts))
    for zoom in 1, 1e6, 1e9:  # the programme's tolerance is coarse, so magnify its miss
        if not fits(ones):
            bounds = np.column_stack([-ones, counts - ones]) * zoom
            change = _nearest(columns, (target - columns @ ones) * zoom, bounds)
            ones = np.clip(ones + change / zoom, 0, counts)
    if not fits(ones):
        raise InputError(
            "No labels could give these statistics for this X. Compute them from the "
            "same X, with sufficient_statistics(X, y), and do not round them."
        )
    # A sliver of a label that is only rounding would hide separation.
    nearest = counts * np.rint(ones / counts)
    for sliver in 10.0 ** -np.arange(1, 16):
        if fits(whole := np.where(np.abs(ones - nearest) < sliver, nearest, ones)):
            ones = whole
            break
    shares = np.array([counts - ones, ones])
    label, row = np.nonzero(shares)
    return Data(data.X.pick(rows=row), label, shares[label, row])


def _nearest(columns: np.ndarray, target: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The vector within the bounds for which columns @ vector is nearest to target."""
    k, n = columns.shape
    # Where columns are nearly dependent, a cheap miss would not seem worth mending.
    found = scipy.optimize.linprog(
        np.r_[np.zeros(n), np.full(2 * k, 1e4)],
        A_eq=np.hstack([columns, np.eye(k), -np.eye(k)]),
        b_eq=target,
        bounds=np.vstack([bounds, [[0, np.inf]] * 2 * k]),
    )
    return found.x[:n] if found.success else np.zeros(n)
