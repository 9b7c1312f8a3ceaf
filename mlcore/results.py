"""A finished fit, and the questions that it can answer."""

import math
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from mlcore._inputs import tables
from mlcore._numerics import distributions, rank
from mlcore._numerics.profile import Profile
from mlcore._printing import Summary
from mlcore.errors import InputError, NotDefinedError
from mlcore.estimate import Peak
from mlcore.priors import FLAT, Prior


def frozen(values: np.ndarray) -> np.ndarray:
    """The same array, made read-only."""
    values.setflags(write=False)
    return values


class Step(NamedTuple):
    """One point of a ``Fit.trace``: its ``coef``, its ``objective`` and a ``length``.

    The length is the share of Newton's step that led there, and 0 at the start.
    """

    coef: np.ndarray
    objective: float
    length: float


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The result of a ``fit``. Printing it shows a table.

    It keeps its own copy of the data, and never changes. Asking for something that it
    does not have, such as a standard error for the lasso, raises ``NotDefinedError``.

    >>> from mlcore import datasets, logistic
    >>> data = datasets.load("challenger")
    >>> fit = logistic.fit(data[["temperature_f"]], data["any_failure"])
    >>> print(fit.names, fit.coef.round(3), fit.se.round(3), fit.p_values.round(3))
    ('intercept', 'temperature_f') [15.043 -0.232] [7.379 0.108] [0.041 0.032]
    >>> print(f"{fit.deviance:.2f} {fit.aic:.2f} {fit.bic:.2f}")
    20.32 24.32 26.59
    """

    _peak: Peak

    @cached_property
    @np.errstate(all="ignore")
    def coef(self) -> np.ndarray:
        """The intercept, if there is one, and then a slope for each column."""
        return frozen(self._likelihood.coefficients(self._peak.run.theta))

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each coefficient."""
        design = self._likelihood.design
        return ("intercept",) * design.intercept + design.heading.names

    @property
    def n(self) -> float:
        """The number of rows, each counted as often as it occurred.

        Trials, exposure and precisions do not add to it.
        """
        return self._likelihood.outcomes.n

    @property
    def prior(self) -> Prior | None:
        """The prior that was used, if any."""
        prior = self._peak.objective.prior
        return None if prior == FLAT else prior

    @cached_property
    @np.errstate(all="ignore")
    def log_likelihood(self) -> float:
        """ℓ at the estimate, with all its constants and never with the prior."""
        return float(self._likelihood.value(self._peak.run.theta) + self._omitted_terms)

    @property
    @np.errstate(all="ignore")
    def deviance(self) -> float:
        """Twice the amount by which ℓ falls short of that of a model with a free score
        for each row. See lesson 10."""
        self._require_outcomes("The deviance")
        likelihood = self._likelihood
        best = -likelihood.weights @ likelihood.model.least_loss(likelihood.y)
        return max(0.0, 2 * float(best - likelihood.value(self._peak.run.theta)))

    @property
    def aic(self) -> float:
        """−2ℓ + 2 × the number of parameters. Lower is better. See lesson 11."""
        return self._criterion("AIC", price=2)

    @property
    def bic(self) -> float:
        """−2ℓ + ln(n) × the number of parameters. Lower is better. See lesson 11."""
        return self._criterion("BIC", price=math.log(self.n))

    @cached_property
    @np.errstate(all="ignore")
    def cov(self) -> np.ndarray:
        """The covariance matrix of ``coef``, the inverse information. See lesson 9."""
        self._require_unshrunk("Standard errors are")
        to_units = self._likelihood.jacobian(self._peak.run.theta)
        cov = to_units @ self._peak.inverse_information @ to_units.T
        return frozen((cov + cov.T) * (self._dispersion / 2))

    @cached_property
    def se(self) -> np.ndarray:
        """The standard errors, laid out like ``coef``. See lesson 9."""
        return frozen(np.sqrt(self.cov.diagonal()).reshape(self.coef.shape))

    @property
    def p_values(self) -> np.ndarray:
        """For each coefficient, the two-sided p-value of the Wald test that it is 0.

        It compares ``coef / se`` with the normal distribution, or with t where σ was
        estimated. ``inference.likelihood_ratio_test`` is more reliable. See lesson 9.
        """
        if not self.se.all():
            raise NotDefinedError("An exact fit leaves no noise to test against.")
        ratios = (self.coef / self.se).ravel().tolist()
        tails = [distributions.f_tail(z * z, 1, self._residual_df) for z in ratios]
        return frozen(np.reshape(tails, self.coef.shape))

    @cached_property
    @np.errstate(all="ignore")
    def trace(self) -> tuple[Step, ...]:
        """The route that Newton's method took, as a ``Step`` for each point.

        The objective is −ℓ plus the prior's penalty, less terms that do not involve the
        coefficients; an unknown σ is taken as 1. On large data the route starts near
        the peak, where cheaper steps have led. See lesson 5.
        """
        objective, coefficients = self._peak.objective, self._likelihood.coefficients
        return tuple(
            Step(frozen(coefficients(theta)), -float(objective.value(theta)), share)
            for theta, share in self._peak.run.route
        )

    @np.errstate(over="ignore")
    def predict(self, X: Any) -> np.ndarray:
        """The fitted mean for each row of X. For classes it is a probability.

        If both X and the fit have column names, columns are matched by name. A column
        that is absent or has a gap raises ``InputError``.

        >>> from mlcore import logistic
        >>> fit = logistic.fit({"dose": [0, 1, 2, 3]}, [0, 1, 0, 1])
        >>> print(fit.predict({"dose": [1.5, 4]}).round(3))
        [0.5   0.906]
        """
        model, design = self._likelihood.model, self._likelihood.design
        rows = tables.new_rows(X, design.heading)
        theta = self._peak.run.theta.reshape(*model.shape, -1)
        return model.mean(design.scores(theta, rows))

    def confint(self, level: float = 0.95, *, method: str = "profile") -> np.ndarray:
        """A confidence interval for each coefficient. See lesson 9.

        Args:
            level: The confidence level, between 0 and 1.
            method: ``"profile"`` gives the values that a likelihood-ratio test would
                not reject, and ``"wald"`` the estimate ± z × se. For ``gaussian`` both
                are exact. Under Jeffreys' prior the profile is of the penalised ℓ, and
                a second mode can add a separate piece, which is not reported.

        Returns:
            An array laid out like ``coef``, with a last axis for (low, high).

        Raises:
            NotDefinedError: Under a normal or Laplace prior.
            ConvergenceError: If the profile is too flat to follow.

        >>> from mlcore import logistic
        >>> print(logistic.fit([0, 1], [2, 8], trials=10).confint()[1].round(3))
        [0.766 5.273]
        """
        if not (isinstance(level, Real) and 0 < level < 1):
            raise InputError(
                f"level must be between 0 and 1, like 0.95, not {level!r}."
            )
        if method not in ("profile", "wald"):
            raise InputError(f"method must be 'profile' or 'wald', not {method!r}.")
        self._require_unshrunk("Confidence intervals are")
        se = self.se[..., None]
        z = distributions.critical_value(level, self._residual_df)
        if method == "wald":
            return self.coef[..., None] + se * [-z, z]
        ends = [self._interval(j, z) for j in range(self.coef.size)]
        return np.reshape(ends, (*self.coef.shape, 2))

    def __repr__(self) -> str:
        return self._summary().text()

    def _repr_html_(self) -> str:
        return self._summary().html()

    def __getstate__(self) -> dict[str, Any]:
        # Pickling would make the cached arrays writable, so they are left behind.
        return {field.name: getattr(self, field.name) for field in fields(self)}

    # What follows is shared by the properties above, the subclasses and inference.

    @property
    def _likelihood(self) -> Any:
        return self._peak.objective.likelihood

    @property
    def _omitted_terms(self) -> float:
        return self._likelihood.model.omitted_terms(self._likelihood.outcomes)

    @property
    def _dispersion(self) -> float:
        return 1.0  # this and the next differ only where σ is estimated too

    @property
    def _residual_df(self) -> float:
        return math.inf

    def _has_the_data_of(self, other: "Fit") -> bool:
        ours, theirs = self._likelihood, other._likelihood
        return type(self) is type(other) and ours.outcomes.equals(theirs.outcomes)

    def _can_reproduce(self, other: "Fit") -> bool:
        return rank.spans(self._likelihood.design, other._likelihood.design)

    def _criterion(self, name: str, price: float) -> float:
        if self.prior is not None:
            raise NotDefinedError(
                f"{name} counts parameters that were free to maximise the likelihood, "
                "and a prior restrains them. Compare such fits by held-out log loss."
            )
        parameters = self.coef.size + (self._residual_df < math.inf)  # σ counts too
        return price * parameters - 2 * self.log_likelihood

    def _interval(self, j: int, z: float) -> Any:
        """The values of coefficient j at which its profile has fallen by z²/2."""
        row = self._likelihood.jacobian(self._peak.run.theta)[j]
        return self.coef.flat[j] + Profile(self._peak, row).crossings(z)

    def _profile(self, j: int, values: np.ndarray) -> np.ndarray:
        """The profile of coefficient j at these values."""
        row = self._likelihood.jacobian(self._peak.run.theta)[j]
        shifts = values - self.coef.flat[j]
        return Profile(self._peak, row).heights(shifts) + self._omitted_terms

    def _require_unshrunk(self, subject: str) -> None:
        if self._peak.objective.prior.shrinks:
            raise NotDefinedError(
                f"{subject} not defined under prior={self.prior!r}: it shrinks the "
                "slopes on purpose, so the estimate is not centred on the true value. "
                "Fit without it, or for logistic with prior=priors.Jeffreys()."
            )

    def _require_outcomes(self, subject: str) -> None:
        if not self._likelihood.outcomes.observed:
            raise NotDefinedError(
                f"{subject} needs the labels. Use logistic.fit(X, y)."
            )

    def _row_names(self) -> list[str]:
        return list(self.names)

    def _notes(self) -> list[str]:
        return [f"log-likelihood {self.log_likelihood:.4f}"]

    def _summary(self) -> Summary:
        how = "maximum likelihood" if self.prior is None else f"MAP with {self.prior!r}"
        title = f"{self._likelihood.model.name} regression by {how}, n = {self.n:.10g}"
        columns, notes = {"estimate": self.coef}, self._notes()
        try:
            columns["std. error"] = self.se
        except NotDefinedError as error:
            notes.append(
                "No standard errors under this prior." if self.prior else str(error)
            )
        if np.all(columns.get("std. error", 0)):
            columns["z" if self._residual_df == math.inf else "t"] = self.coef / self.se
            columns["p-value"] = self.p_values
        return Summary(title, self._row_names(), columns, notes)
