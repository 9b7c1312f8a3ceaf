"""A finished fit, and the questions that it can answer."""

from dataclasses import dataclass, fields
from functools import cached_property
from html import escape
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import scipy

from mlcore import estimate, tables
from mlcore.errors import InputError, NotDefinedError, listed
from mlcore.estimate import Peak
from mlcore.model import Model
from mlcore.priors import Jeffreys, Laplace, Normal, Prior
from mlcore.profile import Profile


def frozen(values: np.ndarray) -> np.ndarray:
    """The same array, made read-only."""
    values.setflags(write=False)
    return values


class Step(NamedTuple):
    """Where the solver stood, the objective there, and the step that led there.

    ``length`` is the share of the proposed step that was taken, and 0 at the start.
    """

    coef: np.ndarray
    objective: float
    length: float


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The result of a ``fit``. Printing it shows a table.

    It keeps its own copy of the data, and never changes. Asking for something that the
    fit does not have, such as a standard error for the lasso, raises NotDefinedError.
    """

    _peak: Peak
    _features: tuple[str, ...]
    _named: bool
    _kept: np.ndarray | None
    _index: Any
    _has_outcomes: bool = True

    @classmethod
    def _of(cls, model: Model, data: tables.Data, intercept: bool, prior: Any) -> Any:
        peak = estimate.maximise(model, data, intercept, prior)
        return cls(peak, data.X.names, data.X.named, data.kept, data.index)

    @cached_property
    def coef(self) -> np.ndarray:
        """The estimate: the intercept if there is one, then a slope for each column."""
        return frozen(estimate.coefficients(self._peak.problem, self._peak.run.theta))

    @property
    def names(self) -> tuple[str, ...]:
        """The name of each coefficient."""
        return ("intercept",) * self._peak.problem.design.intercept + self._features

    @property
    def n(self) -> float:
        """The number of observations: the rows, or the sum of their weights."""
        return self._peak.problem.n

    @property
    def prior(self) -> Prior | None:
        """The prior that was used, if any."""
        return self._peak.problem.prior

    @cached_property
    @np.errstate(all="ignore")
    def log_likelihood(self) -> float:
        """ℓ at the estimate, with all its constants and never with the prior."""
        return self._log_likelihood_of(self._peak.problem.loss(self._peak.run.theta))

    @property
    def aic(self) -> float:
        """−2ℓ + 2 × the number of parameters. Lower is better. See lesson 11."""
        if self.prior is not None:
            raise NotDefinedError(
                "AIC counts parameters that were free to maximise the likelihood, and "
                "a prior restrains them. Compare such fits by held-out log loss."
            )
        return 2 * self._parameters - 2 * self.log_likelihood

    @cached_property
    def cov(self) -> np.ndarray:
        """The estimate's covariance matrix: the inverse information. See lesson 9."""
        theta_cov, to_units = self._theta_cov, self._to_units
        cov = to_units @ theta_cov @ to_units.T
        return frozen((cov + cov.T) / 2)

    @cached_property
    def se(self) -> np.ndarray:
        """The standard errors, laid out like ``coef``. See lesson 9."""
        theta_cov, to_units = self._theta_cov, self._to_units
        variances = np.vecdot(to_units @ theta_cov, to_units)  # the diagonal of cov
        return frozen(np.sqrt(variances).reshape(self.coef.shape))

    @cached_property
    @np.errstate(all="ignore")
    def trace(self) -> tuple[Step, ...]:
        """The solver's route: ``coef``, ``objective`` and ``length`` at each step.

        The objective is −ℓ plus the prior's penalty, less terms that do not involve the
        coefficients; an unknown σ is taken as 1. On tall data the route starts from a
        fit to some of the rows. See lesson 5.
        """
        problem = self._peak.problem
        return tuple(
            Step(
                frozen(estimate.coefficients(problem, theta)),
                float(problem.value(theta) / problem.model.dispersion),
                float(length),
            )
            for theta, length in self._peak.run.route
        )

    @np.errstate(over="ignore")
    def predict(self, X: Any) -> np.ndarray:
        """The fitted mean for each row of X. For classes it is a probability.

        If both X and the fit have column names, columns are matched by name.
        """
        table = tables.features(X, self._features if self._named else None)
        if len(table.names) != len(self._features):
            raise InputError(
                f"X has {len(table.names)} column(s), and the fit has "
                f"{len(self._features)}: {listed(self._features)}. A flat list is one "
                "column, so write a single row as [[...]]."
            )
        table.check_finite()
        model, design = self._peak.problem.model, self._peak.problem.design
        first = int(design.intercept)
        coef = design.centred_coefficients(
            self._peak.run.theta.reshape(*model.shape, -1)
        )
        centred = table.values - design.centre[first:]
        if table.remainder is not None:
            centred += table.remainder
        z = centred @ coef[..., first:].T
        return model.mean(z + coef[..., 0] * first)

    def confint(self, level: float = 0.95, *, method: str = "profile") -> np.ndarray:
        """A confidence interval for each coefficient, as (low, high). See lesson 9.

        By default it holds the values that a likelihood-ratio test would not reject,
        using the penalised likelihood under Jeffreys' prior. ``method="wald"`` gives
        the estimate ± z × se. For ``gaussian`` both give the exact interval. Under
        Jeffreys' prior a second mode can add a separate piece, which is not reported.
        """
        if not (isinstance(level, Real) and 0 < level < 1):
            raise InputError(
                f"level must be between 0 and 1, like 0.95, not {level!r}."
            )
        if method not in ("profile", "wald"):
            raise InputError(f"method must be 'profile' or 'wald', not {method!r}.")
        self._require_unshrunk("Confidence intervals are")
        z = self._quantile((1 - level) / 2)
        if method == "wald" or self._peak.problem.model.quadratic:
            return self.coef[..., None] + self.se[..., None] * [z, -z]
        shifts = [
            [Profile(self._peak, row).crossing(side) for side in (z, -z)]
            for row in self._to_units
        ]
        return self.coef[..., None] + np.reshape(shifts, (*self.coef.shape, 2))

    def __getstate__(self) -> dict[str, Any]:
        # Pickling would make the cached arrays writable, so they are left behind.
        return {field.name: getattr(self, field.name) for field in fields(self)}

    # What follows is arithmetic that the properties above, and inference, share.

    @property
    def _theta_cov(self) -> np.ndarray:
        """The covariance matrix in the solver's coordinates."""
        self._require_unshrunk("Standard errors are")
        return self._inverse_information * self._dispersion

    @property
    def _inverse_information(self) -> np.ndarray:
        if self._peak.inverse_information is None:
            raise NotDefinedError(
                "Standard errors cannot be found: the information matrix is too nearly "
                "singular for float64. Look for huge outliers in X, and remove them or "
                "take logarithms."
            )
        return self._peak.inverse_information

    @property
    def _to_units(self) -> np.ndarray:
        """The derivative of the coefficients with respect to the solver's theta."""
        problem = self._peak.problem
        k = len(problem.design.columns)
        units = np.zeros((k, k))
        units.flat[:: k + 1] = problem.model.unit
        one_set = problem.design.coefficients(units).T
        return (
            np.kron(np.eye(problem.sets), one_set) if problem.model.shape else one_set
        )

    @property
    def _parameters(self) -> int:
        return self.coef.size

    @property
    def _dispersion(self) -> float:
        return 1.0

    def _log_likelihood_of(self, loss: float) -> float:
        problem = self._peak.problem
        return float(problem.model.constant(problem.y, problem.weights) - loss)

    def _quantile(self, tail: float) -> float:
        return scipy.special.ndtri(tail)

    def _require_unshrunk(self, subject: str) -> None:
        if isinstance(self.prior, (Normal, Laplace)):
            raise NotDefinedError(
                f"{subject} not defined under prior={self.prior!r}: it shrinks the "
                "slopes on purpose, so the estimate is not centred on the true value. "
                "Fit without it, or for logistic with prior=priors.Jeffreys()."
            )

    def _row_names(self) -> list[str]:
        return list(self.names)

    def _notes(self) -> list[str]:
        return [f"log-likelihood {self.log_likelihood:.4f}"]

    def _table(self) -> tuple[str, list[list[str]], list[str]]:
        """The title, the rows with their header first, and the notes."""
        how = "maximum likelihood" if self.prior is None else f"MAP with {self.prior!r}"
        title = (
            f"{self._peak.problem.model.name} regression by {how}, n = {self.n:.10g}"
        )
        numbers, notes = {"estimate": self.coef}, self._notes()
        try:
            numbers["std. error"] = self.se
        except NotDefinedError as error:
            shrunk = self.prior is not None and not isinstance(self.prior, Jeffreys)
            notes.append(
                "No standard errors under this prior." if shrunk else str(error)
            )
        columns = [[f"{v:.5g}" for v in values.flat] for values in numbers.values()]
        rows = [list(row) for row in zip(self._row_names(), *columns, strict=True)]
        return title, [["", *numbers], *rows], notes

    def __repr__(self) -> str:
        title, rows, notes = self._table()
        width = max(len(row[0]) for row in rows)
        lines = [
            name.ljust(width) + "".join(cell.rjust(13) for cell in cells)
            for name, *cells in rows
        ]
        return "\n".join([title, *lines, *notes])

    def _repr_html_(self) -> str:
        title, (header, *rows), notes = self._table()
        head = "".join(f'<th scope="col">{c or "coefficient"}</th>' for c in header)
        body = "".join(
            f'<tr><th scope="row">{escape(name)}</th>'
            + "".join(f"<td>{cell}</td>" for cell in cells)
            + "</tr>"
            for name, *cells in rows
        )
        # The classes stop MathJax from reading a name with dollar signs as a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table><caption>{escape(title)}</caption>"
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
            f"<p>{'<br>'.join(map(escape, notes))}</p></div>"
        )
