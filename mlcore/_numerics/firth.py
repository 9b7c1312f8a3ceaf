"""Firth's estimate: logistic regression under Jeffreys' prior. See lesson 8."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from mlcore import newton
from mlcore._numerics import linalg
from mlcore._numerics.quasi_newton import ROUGH
from mlcore._numerics.scaling import Design
from mlcore.likelihood import Likelihood

if TYPE_CHECKING:
    from mlcore.estimate import Peak
    from mlcore.priors import Objective

FAR_STEPS = 12  # under separation, each step adds about 1 to the least margin


def better_of_two_modes(
    objective: "Objective", near: np.ndarray, climb: Callable[..., "Peak"]
) -> "Peak":
    """The hill can have several peaks, so climb from zero and from near the MLE."""
    # A head start is as good as zero, unless some row has lost its variance there.
    is_mild = np.abs(objective.likelihood.design.X @ near).max() < 10
    peak = climb(objective, near if is_mild else 0 * near)
    objective, theta = peak.objective, peak.run.theta
    gradient, information = objective.likelihood.derivatives(theta)
    towards_mle = linalg.solve(information, gradient)
    # If a step towards the MLE barely moves a score, the two starts agree.
    if not np.abs(objective.likelihood.design.X @ towards_mle).max() < 0.2:
        far = newton.maximise(objective.likelihood, theta, FAR_STEPS, ROUGH).theta
        other = newton.maximise(objective, far, 50, ROUGH, step).theta
        is_new = np.abs(other - theta).max() > ROUGH
        if is_new and objective.value(other) > objective.value(theta) - 1:
            rival = climb(objective, other)
            if rival.objective.value(rival.run.theta) > objective.value(theta) + 1e-9:
                peak = rival
                _, information = peak.objective.likelihood.derivatives(peak.run.theta)
    # Standard errors come from the information of ℓ alone.
    return peak._replace(inverse_information=linalg.invert(information)[0])


def log_determinant(information: np.ndarray, design: Design) -> float:
    """ln det I, with I in the caller's units."""
    sign, size = np.linalg.slogdet(information)
    mixing = 0.0 if design.basis is None else np.linalg.slogdet(design.basis)[1]
    return size + 2 * (np.log(design.scale).sum() - mixing) if sign > 0 else -np.inf


def penalty_derivatives(
    likelihood: Likelihood, theta: np.ndarray, information: np.ndarray
) -> tuple[np.ndarray, Any]:
    """The gradient and Hessian of −½ ln det I, for I = Σ v x̃ x̃ᵀ.

    A row's v is its weight times its variance p(1 − p). On large data the Hessian is
    only approximate, which lengthens the route but does not move its end.
    """
    if (W := linalg.whitener(information)) is None:
        return np.full_like(theta, np.nan), 0.0  # the prior is 0 here
    X = likelihood.design.X
    # ½ − p, which is the derivative of ½ ln v, is the residual of an outcome of ½.
    skew, variance = likelihood.model.derivatives(np.array(0.5), X @ theta)
    v, spread = likelihood.weights * variance, np.empty(len(X))
    for rows in linalg.blocks(len(X), 4096):
        whitened = W @ X[rows].T
        spread[rows] = np.einsum("ji,ji->i", whitened, whitened)  # x̃ᵀ I⁻¹ x̃
    leverage = v * spread
    gradient = -(leverage * skew) @ X

    # A row's part in the penalty's curvature is about spread / 2 times its part in I.
    # When the sums are long, leave out those rows that would barely shorten the route.
    if len(X) * len(theta) ** 3 > 2e5:
        used = np.flatnonzero((spread > 0.8) & (leverage > 1e-3 / len(X)))
        X, variance, leverage = X[used], variance[used], leverage[used]
        v, skew = v[used], skew[used]
    # One sum comes from the second derivative of I, and one from products of its first.
    singles = X.T * (leverage * (3.0 * variance - 0.5)) @ X
    return gradient, singles + 2.0 * _over_pairs(X.T * (v * skew), W @ X.T)


def _over_pairs(a: np.ndarray, b: np.ndarray) -> Any:
    """Σᵢⱼ (bᵢ · bⱼ)² aᵢ aⱼᵀ, where aᵢ is a[:, i] and bᵢ is b[:, i]."""
    k, n = b.shape
    if n < k * k:
        parts = linalg.blocks(n, 256)
        return sum(a[:, i] @ np.square(b[:, i].T @ b) @ a.T for i in parts)
    # With the square multiplied out, the sums over i and over j come apart.
    half: Any = 0.0
    for i in linalg.blocks(n, 64 + 2**16 // k**2):
        half += a[:, i] @ (b[:, None, i] * b[:, i]).reshape(k * k, -1).T
    return half @ half.T


def step(
    theta: np.ndarray, gradient: np.ndarray, information: np.ndarray
) -> np.ndarray:
    """Newton's step, turned uphill and kept from leaping over a mode.

    Far out the hill is nearly straight, so a step may come only about a third of the
    way in towards zero.
    """
    full = linalg.solve_uphill(information, gradient)
    inwards = -(full @ theta) / (1 + theta @ theta / 3)
    return full / inwards if inwards > 1 else full
