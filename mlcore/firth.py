"""Firth's objective: the logistic loss under Jeffreys' prior. See lesson 8."""

from typing import Any

import numpy as np

from mlcore import linear, newton
from mlcore.design import Design, row_blocks
from mlcore.model import Model, gram

MOST_PAIRED = 300


def penalty(information: np.ndarray, design: Design) -> float:
    """−½ ln det I, with I in the caller's units."""
    W = linear.whitener(information)
    return np.inf if W is None else design.log_volume + np.log(W.diagonal()).sum()


def derivatives(
    model: Model, design: Design, signs: np.ndarray, weights: Any, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and Hessian of −ℓ − ½ ln det I, for I = Σ v x̃ x̃ᵀ, v = p(1 − p)."""
    columns = design.columns
    slope, variance = model.derivatives(signs, theta @ columns)
    skew = 0.5 * signs - slope  # ½ − p, the derivative of ½ ln v
    v = variance
    if weights is not None:
        slope, v = slope * weights, v * weights
    first, *rest = parts = row_blocks(columns)
    information = gram(columns[:, first], v[first])
    for rows in rest:
        information += gram(columns[:, rows], v[rows])
    if (W := linear.whitener(information)) is None:
        return np.full_like(theta, np.nan), information  # the prior is 0 here
    spread = np.empty(len(signs))  # x̃ᵀ I⁻¹ x̃
    for rows in parts:
        white = W @ columns[:, rows]
        spread[rows] = np.einsum("ji,ji->i", white, white)
    leverage = v * spread
    gradient = columns @ (slope - leverage * skew)

    # The penalty's curvature involves every pair of rows. Those with most leverage
    # supply nearly all of it, and the rest would only shorten the route a little.
    if len(signs) > MOST_PAIRED:
        top = np.flatnonzero(variance * spread > 0.02)
        top = top[np.argsort(leverage[top])[-MOST_PAIRED:]]
        columns, white = columns[:, top], W @ columns[:, top]
        v, variance, skew, leverage = v[top], variance[top], skew[top], leverage[top]
    paired = columns * (v * skew)
    pairs = paired @ np.square(white.T @ white) @ paired.T
    bend = (columns * (leverage * (3.0 * variance - 0.5))) @ columns.T
    return gradient, information + bend + 2.0 * pairs


def step(theta: np.ndarray, gradient: np.ndarray, hessian: np.ndarray) -> np.ndarray:
    """Newton's step, turned round in any direction where it heads for a hilltop.

    Far out the objective is nearly straight, and a full step back could leap over a
    mode. So a step may come only about a third of the way in towards zero.
    """
    if linear.whitener(hessian) is None and np.isfinite(hessian).all():
        curvatures, axes = np.linalg.eigh(hessian)
        hessian = (axes * np.abs(curvatures)) @ axes.T
    full = newton.newton_step(theta, gradient, hessian)
    inwards = -(full @ theta) / (1 + theta @ theta / 3)
    return full / inwards if inwards > 1 else full
