"""Firth's objective: the logistic loss under Jeffreys' prior. See lesson 8."""

from typing import Any

import numpy as np

from mlcore import linear
from mlcore.design import Design
from mlcore.linear import CACHED, blocks, gram
from mlcore.model import Model


def penalty(information: np.ndarray, design: Design) -> float:
    """−½ ln det I, with I in the caller's units."""
    W = linear.whitener(information)
    return np.inf if W is None else design.log_volume + np.log(W.diagonal()).sum()


def derivatives(
    model: Model, design: Design, signs: np.ndarray, weights: Any, theta: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and Hessian of −ℓ − ½ ln det I, for I = Σ v x̃ x̃ᵀ.

    A row's v is its weight times its variance p(1 − p). On large data the Hessian is
    only approximate, which lengthens the route but does not move its end.
    """
    columns = design.columns
    slope, variance = model.derivatives(signs, theta @ columns)
    skew = 0.5 * signs - slope  # ½ − p, the derivative of ½ ln v
    v = variance
    if weights is not None:
        slope, v = slope * weights, v * weights
    information = gram(columns, v)
    if (W := linear.whitener(information)) is None:
        return np.full_like(theta, np.nan), information  # the prior is 0 here
    spread = _squared_lengths(W, columns)  # x̃ᵀ I⁻¹ x̃
    leverage = v * spread
    gradient = columns @ (slope - leverage * skew)

    # A row's part in the penalty's curvature is about spread / 2 times its part in I.
    # When the sums are long, leave out those rows that would barely shorten the route.
    if len(v) * len(theta) ** 3 > 2e5:
        used = np.flatnonzero((spread > 0.8) & (leverage > 1e-3 / len(v)))
        columns, variance, leverage = columns[:, used], variance[used], leverage[used]
        v, skew = v[used], skew[used]
    # One sum comes from the second derivative of I, and one from products of its first.
    singles = (columns * (leverage * (3.0 * variance - 0.5))) @ columns.T
    pairs = _over_pairs(columns * (v * skew), W @ columns)
    return gradient, information + singles + 2.0 * pairs


def _squared_lengths(W: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The squared length of W x̃, for each row."""
    if (n := columns.shape[1]) > 4096:
        some = [_squared_lengths(W, columns[:, rows]) for rows in blocks(n, 4096)]
        return np.concatenate(some)
    whitened = W @ columns
    return np.einsum("ji,ji->i", whitened, whitened)


def _over_pairs(a: np.ndarray, b: np.ndarray) -> Any:
    """Σᵢⱼ (bᵢ · bⱼ)² aᵢ aⱼᵀ, where aᵢ is a[:, i] and bᵢ is b[:, i]."""
    k, n = b.shape
    if n < k * k:
        return sum(a[:, i] @ np.square(b[:, i].T @ b) @ a.T for i in blocks(n, 256))
    # With the square multiplied out, the sums over i and over j come apart.
    half: Any = 0.0
    for i in blocks(n, 64 + 2 * CACHED // k**2):
        some = b[:, i]
        half += a[:, i] @ (some[:, None] * some).reshape(k * k, -1).T
    return half @ half.T


def step(theta: np.ndarray, gradient: np.ndarray, hessian: np.ndarray) -> np.ndarray:
    """Newton's step, turned round in any direction where it heads for a hilltop.

    Far out the objective is nearly straight, and a full step back could leap over a
    mode. So a step may come only about a third of the way in towards zero.
    """
    if (full := linear.solve_if_positive(hessian, -gradient)) is None:
        if not np.isfinite(hessian).all():
            return np.full_like(theta, np.nan)
        curvatures, axes = np.linalg.eigh(hessian)
        full = linear.solve((axes * np.abs(curvatures)) @ axes.T, -gradient)
    inwards = -(full @ theta) / (1 + theta @ theta / 3)
    return full / inwards if inwards > 1 else full
