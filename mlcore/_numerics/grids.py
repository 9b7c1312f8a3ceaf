"""ℓ and its derivatives at one theta or over a grid of them, in the caller's units."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcore._inputs import arrays
from mlcore._inputs.outcomes import Data
from mlcore._numerics import linalg, scaling
from mlcore.errors import InputError
from mlcore.likelihood import Likelihood, Model


@np.errstate(all="ignore")
def _evaluate(order: int, model: Model, theta: ArrayLike, data: Data) -> Any:
    """ℓ (order 0), its gradient (1) or its information (2), at each theta."""
    table, outcomes = data
    table.check_finite()
    likelihood = Likelihood(model, scaling.copied(table), outcomes)
    omitted = model.omitted_terms(outcomes) if order == 0 else 0.0
    theta = arrays.finite(theta, "theta")
    shape = (*model.shape, likelihood.design.X.shape[1])
    if theta.shape[-len(shape) :] != shape:
        raise InputError(
            f"theta has shape {theta.shape}, but must end in {shape}: "
            f"{'the intercept, then ' * table.intercept}a slope for each column of X."
        )

    stack = theta.reshape(-1, likelihood.size)
    results = np.empty((len(stack), *stack.shape[1:] * order))
    for some in linalg.blocks(len(stack), max(1, 2**13 // len(outcomes.y))):
        if order == 0:
            results[some] = likelihood.value(stack[some]) + omitted
        else:
            results[some] = likelihood.derivatives(stack[some], order == 2)[order - 1]
    return results.reshape(theta.shape[: -len(shape)] + results.shape[1:])[()]


value, gradient, information = (partial(_evaluate, order) for order in range(3))
