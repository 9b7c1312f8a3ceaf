"""Likelihood-ratio tests, profiles and the sandwich estimate. See lesson 9."""

from numbers import Integral
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import ArrayLike

from mlcore import inputs
from mlcore.errors import InputError, NotDefinedError, listed
from mlcore.profile import Profile
from mlcore.results import Fit


class LikelihoodRatioTest(NamedTuple):
    """Twice the gain in log-likelihood, its degrees of freedom, and the p-value."""

    statistic: float
    df: int
    p_value: float


def likelihood_ratio_test(smaller: Fit, larger: Fit) -> LikelihoodRatioTest:
    """Compare twice the gain in ℓ with its large-sample χ² law. See lesson 9.

    The fits must be of the same outcomes, without priors, and the smaller model must
    be a special case of the larger.

    >>> from mlcore import datasets, logistic
    >>> data = datasets.load("challenger")
    >>> no_slope = logistic.fit(np.empty((23, 0)), data["any_failure"])
    >>> slope = logistic.fit(data["temperature_f"], data["any_failure"])
    >>> print(f"{likelihood_ratio_test(no_slope, slope).p_value:.4f}")
    0.0048
    """
    for fit in smaller, larger:
        _require_plain(fit, "The likelihood-ratio test")
    small, large = smaller._peak.problem, larger._peak.problem
    if not small.same_outcomes(large):
        raise InputError(
            "The two fits differ in their model, outcomes, weights or σ, so their "
            "likelihoods cannot be compared. Fit both to the same rows."
        )
    df = large.size - small.size
    if df <= 0 or not large.design.spans(small.design):
        raise InputError(
            "The first fit must be a special case of the second, with fewer columns "
            "that the second's can reproduce. Swap them, or compare their .aic."
        )
    if np.isinf(larger.log_likelihood):
        raise NotDefinedError("The larger model fits exactly, so its ℓ has no maximum.")
    statistic = max(2 * (larger.log_likelihood - smaller.log_likelihood), 0.0)
    return LikelihoodRatioTest(
        statistic, df, float(scipy.special.chdtrc(df, statistic))
    )


def profile(fit: Fit, coefficient: str | int, values: ArrayLike) -> np.ndarray:
    """The highest ℓ that is possible with one coefficient at each value. See lesson 9.

    Give the coefficient by name, or by its position in ``fit.coef.ravel()``. Under
    Jeffreys' prior the result is the penalised log-likelihood.

    >>> from mlcore import logistic
    >>> fit = logistic.fit([0, 1, 2, 3], [0, 1, 0, 1])
    >>> print(profile(fit, "x", [0, fit.coef[1], 2]).round(4))
    [-2.7726 -2.3475 -2.7237]
    """
    fit._require_unshrunk("A profile likelihood is")
    if np.isinf(fit.log_likelihood):
        raise NotDefinedError("The fit is exact, so its ℓ has no maximum to profile.")
    names = fit._row_names()
    if coefficient in names:
        j = names.index(str(coefficient))
    elif isinstance(coefficient, Integral) and -len(names) <= coefficient < len(names):
        j = int(coefficient)
    else:
        raise InputError(f"The fit has no {coefficient!r}. It has {listed(names)}.")
    shifts = inputs.finite(values, "values") - fit.coef.flat[j]
    result = np.empty(shifts.shape)
    sides = [Profile(fit._peak, fit._to_units[j]) for _ in range(2)]
    for i in np.argsort(np.abs(shifts), axis=None):  # outwards, each from its neighbour
        loss, _ = sides[int(shifts.flat[i] > 0)].at(shifts.flat[i])
        result.flat[i] = fit._log_likelihood_of(loss)
    return result[()]


@np.errstate(all="ignore")
def sandwich_cov(fit: Fit, *, groups: ArrayLike | None = None) -> np.ndarray:
    """I⁻¹ (Σ g gᵀ) I⁻¹, a covariance that allows for a wrong model. See lesson 11.

    Each g is the gradient of one observation's log-likelihood. With ``groups``, a label
    for each row, it is the gradient of a whole group, whose rows may then depend on one
    another. No small-sample factor is applied, so there should be many groups.

    >>> from mlcore import datasets, gaussian
    >>> data = datasets.load("galton")
    >>> fit = gaussian.fit(data["midparent"], data["child_height"])
    >>> cov = sandwich_cov(fit, groups=data["family"])
    >>> print(f"{fit.se[1]:.4f} {cov[1, 1] ** 0.5:.4f}")
    0.0616 0.0659
    """
    _require_plain(fit, "The sandwich estimate")
    problem, run, *_ = fit._peak
    columns, n = problem.design.columns, len(problem.y)
    slope, _ = problem.model.derivatives(problem.y, problem.scores(run.theta, columns))
    gradients = (slope[..., None, :] * columns).reshape(-1, n)
    weights = np.ones(n) if problem.weights is None else problem.weights
    if groups is None:
        gradients = gradients * np.sqrt(weights)
    else:
        inputs.same_rows(X=fit._index, groups=groups)
        kept = np.ones(n, bool) if fit._kept is None else fit._kept
        names, codes = inputs.categories(
            inputs.column(groups, "groups", len(kept)), "groups"
        )
        if len(names) < 2:
            raise InputError("groups has only one group. The sandwich needs many.")
        gradients = np.array([np.bincount(codes[kept], g) for g in gradients * weights])
    influence = fit._to_units @ fit._inverse_information @ gradients
    return influence @ influence.T


def _require_plain(fit: Fit, subject: str) -> None:
    if not isinstance(fit, Fit):
        raise InputError(f"{subject} needs the result of a fit, not {type(fit)}.")
    if fit.prior is not None:
        raise NotDefinedError(
            f"{subject} is for maximum likelihood. Fit with no prior."
        )
    if not fit._has_outcomes:
        raise NotDefinedError(f"{subject} needs the labels. Use logistic.fit(X, y).")
