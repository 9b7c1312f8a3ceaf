"""Priors, which turn a maximum likelihood fit into a MAP estimate. See lesson 8.

Pass one as ``prior=``, and the fit maximises ℓ less the prior's penalty, which is minus
the log of its density. Normal and Laplace priors act on the slopes, in the units that
the features are given in, and leave the intercept with a flat prior.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlcore import newton
from mlcore._inputs import arrays
from mlcore._numerics import firth, lasso
from mlcore.errors import InputError
from mlcore.likelihood import Likelihood, Model


@dataclass(frozen=True)
class Prior:
    """A prior knows its own penalty. This one is flat, so its penalty is 0."""

    shrinks = False  # whether it pulls the slopes towards 0 on purpose
    has_one_mode = True

    def penalty(self, likelihood: Likelihood, theta: np.ndarray) -> float:
        """Minus the log of the density, less a constant."""
        return 0.0

    def derivatives(
        self, likelihood: Likelihood, theta: np.ndarray, information: Any
    ) -> tuple[Any, Any]:
        """The penalty's gradient and Hessian. ``information`` is that of ℓ at theta."""
        return 0.0, 0.0

    def step(self, likelihood: Likelihood, *here: np.ndarray) -> np.ndarray:
        """The step to take. ``here`` is theta, the gradient and the information."""
        return newton.newton_step(*here)


FLAT = Prior()


@dataclass(frozen=True)
class _Shrinking(Prior):
    """A prior that is centred on slopes of 0, with a scale for their likely size."""

    scale: float
    shrinks = True

    def __post_init__(self) -> None:
        object.__setattr__(self, "scale", arrays.positive(self.scale, "scale"))


class Normal(_Shrinking):
    """Ridge: independent normal slopes with mean 0. The penalty is Σ w² / (2s²).

    See lesson 8.

    Args:
        scale: The standard deviation s. The smaller it is, the more the slopes shrink.

    Raises:
        InputError: If the scale is not one positive number.

    >>> from mlcore import logistic, priors
    >>> fit = logistic.fit([0, 1, 2, 3], [0, 0, 1, 1], prior=priors.Normal(1))
    >>> print(fit.coef.round(3))
    [-1.437  0.958]
    """

    def precision(self, likelihood: Likelihood) -> np.ndarray:
        """The matrix P that makes the penalty θᵀPθ / 2."""
        precision = likelihood.design.squared_slopes / self.scale**2
        for others in likelihood.model.shape:
            # In softmax, measure each class's slopes from the mean over all classes.
            precision = np.kron(np.eye(others) - 1 / (others + 1), precision)
        return precision

    def penalty(self, likelihood: Likelihood, theta: np.ndarray) -> float:
        return theta @ self.precision(likelihood) @ theta / 2

    def derivatives(
        self, likelihood: Likelihood, theta: np.ndarray, information: Any
    ) -> tuple[Any, Any]:
        precision = self.precision(likelihood)
        return precision @ theta, precision


class Laplace(_Shrinking):
    """The lasso: independent slopes with density exp(−abs(w)/a) / (2a).

    The penalty is Σ abs(w) / a, which can make slopes exactly 0. See lesson 8.

    Args:
        scale: The mean size a of a slope. The smaller it is, the more slopes are 0.

    Raises:
        InputError: If the scale is not one positive number.

    >>> from mlcore import logistic, priors
    >>> fit = logistic.fit([0, 1, 2, 3], [0, 1, 0, 1], prior=priors.Laplace(0.5))
    >>> print(fit.coef)
    [0. 0.]
    """

    def rates(self, likelihood: Likelihood) -> np.ndarray:
        """The vector r that makes the penalty Σ r abs(θ)."""
        return likelihood.design.slope_units / self.scale

    def penalty(self, likelihood: Likelihood, theta: np.ndarray) -> float:
        return self.rates(likelihood) @ np.abs(theta)

    def step(self, likelihood: Likelihood, *here: np.ndarray) -> np.ndarray:
        # The penalty has no derivative at 0, so the step allows for it directly.
        return lasso.step(self.rates(likelihood), *here)


class Jeffreys(Prior):
    """Firth's estimate: a prior proportional to √det I(θ), for ``logistic`` only.

    The penalty is −½ ln det I(θ), which keeps the estimate finite under separation and
    does not depend on units. The objective can have several modes. The fit is the
    better of two searches, one from zero and one from the MLE or from far along a
    separating direction, and may still be only a local mode. See lesson 8.

    >>> from mlcore import logistic, priors
    >>> fit = logistic.fit([0, 1, 2, 3], [0, 0, 1, 1], prior=priors.Jeffreys())
    >>> print(fit.coef.round(3))
    [-1.965  1.31 ]
    """

    has_one_mode = False

    def penalty(self, likelihood: Likelihood, theta: np.ndarray) -> float:
        _, information = likelihood.derivatives(theta)
        return -firth.log_determinant(information, likelihood.design) / 2

    def derivatives(
        self, likelihood: Likelihood, theta: np.ndarray, information: Any
    ) -> tuple[Any, Any]:
        return firth.penalty_derivatives(likelihood, theta, information)

    def step(self, likelihood: Likelihood, *here: np.ndarray) -> np.ndarray:
        return firth.step(*here)


class Objective(NamedTuple):
    """The hill that a fit climbs: ℓ less the prior's penalty. With no prior it is ℓ."""

    likelihood: Likelihood
    prior: Prior = FLAT

    @property
    def may_have_no_peak(self) -> bool:
        """Whether separation is a danger. Each of the priors above removes it."""
        return self.prior == FLAT and self.likelihood.model.can_separate

    def value(self, theta: np.ndarray) -> float:
        """Its height."""
        return self.likelihood.value(theta) - self.prior.penalty(self.likelihood, theta)

    def derivatives(
        self, theta: np.ndarray, with_information: bool = True
    ) -> tuple[Any, Any]:
        """Its gradient, and minus its Hessian."""
        gradient, information = self.likelihood.derivatives(theta, with_information)
        slope, curvature = self.prior.derivatives(self.likelihood, theta, information)
        return gradient - slope, information + curvature

    def step(self, theta: np.ndarray, gradient: Any, information: Any) -> np.ndarray:
        """With no prior this is ``newton.newton_step``. A prior may vary it."""
        return self.prior.step(self.likelihood, theta, gradient, information)


def checked(prior: Prior | None, model: Model) -> Prior:
    """The prior that the caller gave, or the flat one for None."""
    if prior is not None and not isinstance(prior, model.priors):
        kinds = " or ".join(f"priors.{kind.__name__}" for kind in model.priors)
        raise InputError(
            f"{model.name} regression cannot take prior={prior!r}. Make one with "
            f"{kinds}, as in prior=priors.Normal(1.0)."
        )
    return prior or FLAT
