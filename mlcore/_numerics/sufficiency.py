"""Recover a likelihood from X and its sufficient statistics. See lesson 3.

Any labels that have the given statistics have the same likelihood, and so do fractional
ones, where 0.3 counts as 0.3 of a one and 0.7 of a zero. At the peak the fitted
probabilities are such labels (lesson 5), so Newton's method can find some.
"""

import numpy as np
from numpy.typing import ArrayLike

from mlcore import newton
from mlcore._inputs import arrays
from mlcore._inputs.arrays import EPSILON
from mlcore._inputs.outcomes import Outcomes
from mlcore._inputs.tables import Table
from mlcore._numerics import rank, scaling
from mlcore.errors import InputError
from mlcore.likelihood import Likelihood, Model


@np.errstate(all="ignore")
def stand_in(
    model: Model, table: Table, weights: np.ndarray, statistics: ArrayLike
) -> Outcomes:
    """Labels from 0 to 1 that have these statistics."""
    design = scaling.rescale(table)
    given = arrays.finite(statistics, "statistics")
    if given.shape != design.scale.shape:
        raise InputError(
            f"statistics has shape {given.shape}, but X calls for {len(design.scale)} "
            "numbers, as sufficient_statistics(X, y) gives them."
        )
    sums = design.X.T * weights
    target = (given - design.centre * given[0]) / design.scale
    # Each equation is allowed the rounding error of the sum that it came from.
    slack = 8 * EPSILON * weights @ np.abs(design.X + design.centre / design.scale)

    def mended(y: np.ndarray, freedom: np.ndarray) -> np.ndarray:
        """The labels, moved in proportion to their freedom towards the statistics."""
        for _ in range(2):
            miss = (target - sums @ y) / (slack + 1e-300)
            effects = sums * freedom / (slack[:, None] + 1e-300)
            y = y + freedom * np.linalg.lstsq(effects, miss)[0]
        return y

    # Any numbers with these statistics give the same ℓ, even numbers outside [0, 1].
    y = mended(np.full(len(weights), 0.5), np.ones(len(weights)))
    axes = np.linalg.qr(design.X[:, rank.null_space(design)[1]])[0]
    orthogonal, _ = design.mixed(axes, np.eye(*sums.shape)[:, : axes.shape[1]])
    likelihood = Likelihood(model, orthogonal, Outcomes.plain(y, weights))
    theta = np.zeros(likelihood.size)
    for _ in range(20):
        run = newton.maximise(likelihood, theta, 4)
        theta, p = run.theta, model.mean(likelihood.design.X @ run.theta)
        # Under separation some p head for 0 or 1, and a sliver left over would hide it.
        for sliver in (1e-3, 0) if run.converged else (1e-3,):
            free = np.minimum(p, 1 - p) > sliver
            y = mended(np.where(free, p, np.rint(p)), np.sqrt(p * (1 - p)) * free)
            is_inside = (np.minimum(y, 1 - y)[free] >= sliver / 10).all()
            if is_inside and (np.abs(sums @ y - target) <= slack).all():
                return Outcomes.plain(y, weights)._replace(observed=False)
    raise InputError(
        "No labels could give these statistics for this X. Compute them from the "
        "same X, with sufficient_statistics(X, y), and do not round them."
    )
