"""The Gaussian model from XᵀX and Xᵀy alone: its safeguards, and its priors.

Here ℓ is exactly quadratic, so a whole path of priors costs little more than one fit.
Where rounding or a tie leaves any doubt the result is None, and the rows decide.
"""

from typing import Any

import numpy as np

from mlcore._inputs.arrays import EPSILON
from mlcore._numerics import lasso, linalg, rank
from mlcore.estimate import MOST_COEFFICIENTS, Peak
from mlcore.likelihood import Likelihood
from mlcore.newton import Run
from mlcore.priors import FLAT, Laplace, Normal, Objective


def gram(likelihood: Likelihood) -> np.ndarray | None:
    """XᵀX with any weights, or None if it would be too large."""
    design, weights = likelihood.design, likelihood.weights
    if likelihood.size > min(MOST_COEFFICIENTS, 10 * len(weights)):
        return None
    return design.gram if (weights == 1).all() else linalg.gram(design.X, weights)


def keeps_digits(
    likelihood: Likelihood, XtX: np.ndarray, inflation: float, theta: Any, rss: float
) -> bool:
    """Whether this solution of the normal equations is right to ten digits."""
    design, squares = likelihood.design, XtX.diagonal()
    # Each column must vary by far more than its rounding.
    least = 1e4 * design.precision * np.abs(design.centre) + 1e-100
    varies = (squares > likelihood.weights.sum() * least**2).all()
    is_loose = theta**2 @ squares + 1e-200 < 1e4 * rss  # or the subtraction cancelled
    return varies and is_loose and inflation < 1e4


def residual_sum(peak: Peak, sigma: float, rss: float | None) -> float:
    """RSS, if it is not known yet. It is 0 if rounding explains all of it."""
    (likelihood, prior), theta = peak.objective, peak.run.theta
    design, X = likelihood.design, likelihood.design.X
    if prior == FLAT and len(X) == len(theta):
        return 0.0
    rss = -2 * sigma**2 * likelihood.value(theta) if rss is None else rss
    # A residual is y less a sum of terms, and carries the rounding error of each.
    sizes = np.abs(X[:: 1 + len(X) // 64]).max(axis=0) if design.basis is None else 1
    terms = np.abs(design.unmixed(theta)) * design.unit
    noise = abs(design.origin) + terms @ (np.abs(design.centre) / design.scale + sizes)
    if rss > likelihood.weights.sum() * (2 * EPSILON * noise) ** 2:
        return float(rss)
    rank.require_no_far_value(design)
    return 0.0


def peak(objective: Objective) -> Peak | None:
    """The peak under one prior."""
    thetas = path(objective.likelihood, [objective.prior])
    return None if thetas is None else Peak(objective, Run.in_one_step(thetas[0]))


def path(likelihood: Likelihood, priors: Any) -> np.ndarray | None:
    """Theta under each prior, if they are all normal or all Laplace."""
    kinds, X, weights = set(map(type, priors)), likelihood.design.X, likelihood.weights
    if kinds not in ({Normal}, {Laplace}) or (XtX := gram(likelihood)) is None:
        return None
    residuals, curvature = likelihood.model.derivatives(likelihood.y, np.zeros(1))
    sums = XtX * curvature, (weights * residuals) @ X
    scales = np.array([prior.scale for prior in priors])
    weakest, strengths = priors[scales.argmax()], scales.max() / scales
    if kinds == {Normal}:
        return _ridge(*sums, weakest.precision(likelihood), strengths**2)
    return _lasso(*sums, weakest.rates(likelihood), strengths)


def _ridge(
    information: np.ndarray, gradient: np.ndarray, P: np.ndarray, strengths: np.ndarray
) -> np.ndarray | None:
    """Solve (I + strength × P) θ = gradient, along axes that make both diagonal."""
    total = information + P
    if (W := linalg.whitener(total)) is None:
        return None
    inflation = (np.vecdot(W.T, W.T) * total.diagonal()).max()
    if not (inflation < linalg.CLEAR and strengths.max() < 1e7):
        return None
    if len(strengths) == 1:
        return (W @ gradient @ W)[None]
    shares, turn = np.linalg.eigh(W @ P @ W.T)  # the prior's, of each axis's curvature
    axes = turn.T @ W
    return (axes @ gradient / (1 + np.outer(strengths - 1, shares))) @ axes


def _lasso(
    information: np.ndarray, gradient: np.ndarray, rates: np.ndarray, strengths: Any
) -> np.ndarray | None:
    """A penalty that is s times as strong acts like a pull that is s times as weak."""
    trail = lasso.trail(rates, 0 * gradient, gradient, information)
    (times, corners), wanted = map(np.array, trail), 1 / strengths
    i = np.searchsorted(times[:-1] * (1 + lasso.SLACK), wanted) - 1
    shares = ((wanted - times[i]) / np.diff(times)[i]).clip(max=1)[:, None]
    thetas = (corners[i] + shares * (corners[i + 1] - corners[i])) * strengths[:, None]

    # At the peak the data pull on a slope as hard as the prior, on a zero no harder.
    pulls = (gradient - thetas @ information) / np.outer(strengths, rates)
    excess = np.where(thetas == 0, np.abs(pulls) - 1, np.abs(pulls - np.sign(thetas)))
    # It is unique if the columns that are pulled so hard are independent.
    tied = (thetas == 0) & (excess > -1e-9)
    used = (tied | (thetas != 0)).any(axis=0) if tied.any() else corners[-1] != 0
    used |= rates == 0
    is_clear = linalg.invert(information[used][:, used])[1] < linalg.CLEAR
    return thetas if is_clear and (excess[:, rates > 0] < 1e-6).all() else None
