"""Decide whether a finite maximum likelihood estimate exists. See lesson 6."""

from typing import Any

import numpy as np

from mlcore import cone, dependence, linear
from mlcore.errors import SeparationError, listed
from mlcore.inputs import EPSILON
from mlcore.newton import Run
from mlcore.priors import Jeffreys
from mlcore.problem import Problem
from mlcore.tables import Features


def require_finite_intercept(problem: Problem, intercept: float) -> None:
    """Raise SeparationError if the intercept runs away even with no features."""
    if abs(intercept) < np.inf:
        return
    direction = np.zeros(len(problem.design.scale))
    direction[0] = np.sign(intercept)
    way_out = "Collect data with other outcomes"
    if Jeffreys in problem.model.priors:
        way_out += ", or pass prior=priors.Jeffreys()"
    raise SeparationError(
        f"No finite estimate exists: every y is {int(intercept > 0)}, and with only "
        "one class there is complete separation by the intercept alone. A normal or "
        f"Laplace prior leaves the intercept flat, so it cannot help. {way_out}.",
        "complete",
        direction,
    )


def is_ruled_out(problem: Problem, X: Features, run: Run) -> bool:
    """Whether a converged run's last step was tiny, even allowing for rounding.

    Under separation, Newton's exact step always moves some score by 1 or more. Here the
    gradient's error is bounded row by row, so that well-fitted outliers add nothing.
    """
    design, first = problem.design, int(problem.design.intercept)
    inverse, clear = linear.invert(run.hessian)
    precision = np.concatenate([np.zeros(first), X.precision]) + 100 * EPSILON
    offsets = np.abs(design.centre / design.scale)[:, None]
    error: Any = 0.0
    for columns, y, weights in problem.parts:
        slope, _ = problem.model.derivatives(y, problem.scores(run.theta, columns))
        pull = np.abs(slope if weights is None else slope * weights)
        error += pull @ (np.abs(columns) + offsets).T * precision
    step = np.abs(run.theta - run.route[-2][0]) + EPSILON * np.abs(run.theta)
    return bool(clear and (step + np.abs(inverse) @ error.ravel()).sum() < 0.003)


def require_overlap(problem: Problem, X: Features, guess: np.ndarray) -> None:
    """Raise SeparationError if some direction helps a row and harms none."""
    model, design = problem.model, problem.design
    first = int(design.intercept)
    typical = design.typical_sizes()  # so that one outlier cannot flatten a column
    rows = design.columns.T / typical
    precision = X.rounding(X.precision)
    errors = np.abs(X.values) * (precision / (design.scale * typical)[first:])

    def search(used: np.ndarray, guess: np.ndarray | None) -> tuple[np.ndarray, int]:
        """The best direction in the columns used, and how many gains it leaves at 0."""
        G = model.gains(rows[:, used], problem.y)
        noise = errors @ used[first:]
        u, positive = cone.widest_solution(
            G, np.tile(noise, len(G) // len(noise)), guess
        )
        direction = np.zeros((*model.shape, len(used)))
        direction[..., used] = u.reshape(*model.shape, -1)
        return direction, int((~positive).sum())

    guess = (guess.reshape(-1, len(typical)) * typical).ravel()
    direction, ties = search(np.ones(len(typical), bool), guess)
    if not direction.any():
        return

    # A witness with few columns says more, so see whether the main ones are enough.
    importance = np.abs(np.atleast_2d(direction)).max(axis=0)[first:]
    used = np.arange(len(typical)) < first
    for j in np.argsort(-importance)[: min(3, len(importance) - 1)]:
        used[first + j] = True
        simpler, its_ties = search(used, None)
        if its_ties == ties:
            direction = simpler
            break
    direction[np.abs(direction) < 1e-14 * np.abs(direction).max()] = 0

    names = dependence.involved(direction, design, X)
    kind = "quasi-complete" if ties else "complete"
    doubt = ""
    if ties and precision[[name in names for name in X.names]].any():
        doubt = (
            " Rows within rounding of the boundary count as on it: float64 cannot tell "
            "a tie from an overlap or a gap as narrow as that."
        )
    firth = " or prior=priors.Jeffreys()" if Jeffreys in model.priors else ""
    witness = design.coefficients(direction / typical)
    raise SeparationError(
        f"No finite maximum likelihood estimate exists: there is {kind} separation by "
        f"{listed(names)}. Moving the coefficients along this error's .direction fits "
        f"{'some rows better and none worse' if ties else 'every row better'}, for "
        f"ever.{doubt} For a finite estimate, pass prior=priors.Normal(scale){firth}.",
        kind,
        witness / np.abs(witness[..., first:]).max(),
        names,
    )
