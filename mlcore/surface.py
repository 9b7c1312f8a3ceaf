"""A model's loss and its derivatives over a grid of theta, in the caller's units."""

import math

import numpy as np
from numpy.typing import ArrayLike

from mlcore import inputs, tables
from mlcore.design import Design, design_columns
from mlcore.errors import InputError
from mlcore.linear import blocks
from mlcore.model import Model
from mlcore.problem import Problem


@np.errstate(all="ignore")
def evaluate(
    model: Model, theta: ArrayLike, data: tables.Data, intercept: bool, order: int
) -> np.ndarray:
    """The total loss (order 0), its gradient (1) or its Hessian (2) at each theta."""
    columns, y, weights = design_columns(data.X, intercept), data.y, data.weights
    k = len(columns)
    theta, shape = inputs.finite(theta, "theta"), (*model.shape, k)
    if theta.shape[-len(shape) :] != shape:
        raise InputError(
            f"theta has shape {theta.shape}, but must end in {shape}: "
            f"{'the intercept, then ' * intercept}a slope for each column of X."
        )
    stack = theta.reshape(-1, math.prod(shape))
    if len(stack) > 1000:  # over a large grid it pays to merge repeated rows
        _, first, copies = np.unique(
            np.vstack([columns, y]), axis=1, return_index=True, return_inverse=True
        )
        columns, y, weights = (
            columns[:, first],
            y[first],
            np.bincount(copies.ravel(), weights),
        )
    design = Design(columns, np.zeros(k), np.ones(k), intercept)
    problem = Problem(model, design, y, weights, None)

    results = np.empty((len(stack), *stack.shape[1:] * order))
    for some in blocks(len(stack), max(1, 2**13 // len(y))):
        if order == 0:
            results[some] = problem.loss(stack[some])
        else:
            results[some] = problem.loss_derivatives(stack[some], order == 2)[order - 1]
    return results.reshape(theta.shape[: -len(shape)] + results.shape[1:])[()]
