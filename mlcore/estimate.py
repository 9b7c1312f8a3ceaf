"""From data to the peak of the likelihood, or to the reason why there is none.

Every regression is fitted in the same four stages.

1. Rescale the features, so that their units do not matter to the arithmetic.
2. Start from the best fit that has only an intercept.
3. Climb by Newton's method (lesson 5). Ordinary data reach a clear peak, and end here.
4. Otherwise look for the reason (lesson 6): dependent columns or separated classes. If
   there is neither, the peak is only hard to reach, so keep climbing.

With lessons 1 to 5 behind you, read as far as ``climb``, and then go on to
``newton.maximise``. Its gradient and information come from ``likelihood.Likelihood``.
Whatever comes from ``_numerics`` guards against rounding or saves time, and can wait.
"""

from typing import Any, NamedTuple

import numpy as np

from mlcore import newton, priors
from mlcore._inputs.outcomes import Data
from mlcore._numerics import (
    conditioning,
    firth,
    lasso,
    quasi_newton,
    rank,
    ridge,
    scaling,
    separation,
)
from mlcore.errors import InputError
from mlcore.likelihood import Likelihood, Model
from mlcore.priors import FLAT, Jeffreys, Laplace, Objective, Prior

STEPS = 8  # Newton steps between one look at the progress and the next
ROUNDS = 40  # the most looks that are taken
MOST_COEFFICIENTS = 5000


class Peak(NamedTuple):
    """The top of a hill. ``run.theta`` is the estimate, for the rescaled features."""

    objective: Any  # an Objective, or the like of one from mle
    run: newton.Run
    inverse_information: Any = None  # the source of standard errors (lesson 9)


def from_data(model: Model, data: Data, prior: Prior | None) -> Peak:
    """The peak of ℓ for this model and these data, or with a prior the MAP estimate."""
    X, outcomes = data
    design = scaling.rescale(X)  # adds the column of ones too
    likelihood = Likelihood(model, design, outcomes)  # adds up the model's formulas
    # The objective is the hill to climb. With no prior it is just the likelihood.
    return find_peak(Objective(likelihood, priors.checked(prior, model)))


@np.errstate(all="ignore")  # a trial step may overflow, and is then halved
def find_peak(objective: Objective, guess: newton.Run | None = None) -> Peak:
    """Choose where to start, and climb. A guess is the run under a similar prior."""
    _require_manageable(objective)
    if objective.prior != FLAT:  # FLAT stands for no prior
        return _find_peak_under_prior(objective, guess)
    start = without_slopes(objective.likelihood)
    # On large data, cheap approximate steps come first. They only save time.
    return climb(objective, quasi_newton.head_start(objective, start))


def without_slopes(likelihood: Likelihood) -> np.ndarray:
    """The best theta that ignores the features: w = 0, with b fitted alone."""
    model, design = likelihood.model, likelihood.design
    theta = np.zeros((*model.shape, design.X.shape[1]))  # a vector, except in softmax
    if design.intercept:
        theta[..., 0] = model.best_constant(likelihood.y, likelihood.weights)
        separation.require_finite_intercept(likelihood, theta.flat[0])
    return theta.ravel()


def climb(objective: Objective, start: np.ndarray) -> Peak:
    """Run Newton's method, and accept the result if it is clearly the one peak."""
    # objective.step is newton.newton_step, unless a prior changes it.
    run = newton.maximise(objective, start, STEPS, find_step=objective.step)
    inverse = conditioning.inverse_at_clear_peak(run, objective.likelihood.design)
    if inverse is not None:  # the steps died away, and the hill curves down all round
        return Peak(objective, run, inverse)
    return _climb_with_care(objective, run)


def _climb_with_care(objective: Objective, run: newton.Run) -> Peak:
    """Raise an error if there is no single peak, and otherwise go on to it."""
    likelihood, prior = objective
    if not prior.shrinks:
        rank.require_independent(likelihood.design)
    elif merged := ridge.without_spare_columns(likelihood.design):
        smaller = likelihood.using(merged)  # the prior makes the peak unique
        return climb(Objective(smaller, prior), without_slopes(smaller))

    for _ in range(ROUNDS):  # look for separation, tidy the arithmetic, climb further
        if objective.may_have_no_peak:
            separation.require_overlap(likelihood, objective.likelihood.design, run)
        objective, run = conditioning.straightened(objective, run, likelihood.design)
        more = newton.maximise(objective, run.theta, STEPS, find_step=objective.step)
        run = run.then(more)
        inverse = conditioning.inverse_at_narrow_peak(run, objective, likelihood)
        if inverse is not None:
            return Peak(objective, run, inverse)
    raise rank.failure(likelihood.design)


def _find_peak_under_prior(objective: Objective, guess: newton.Run | None) -> Peak:
    """Each prior of lesson 8 adds a twist."""
    likelihood, prior = objective
    if isinstance(prior, Jeffreys):  # there may be several peaks
        near = quasi_newton.head_start(Objective(likelihood), np.zeros(likelihood.size))
        return firth.better_of_two_modes(objective, near, climb)
    start = without_slopes(likelihood) if guess is None else guess.theta
    information = None if guess is None else guess.information
    if isinstance(prior, Laplace):  # most slopes may stay at 0
        rates = prior.rates(likelihood)
        return Peak(objective, lasso.climb(objective, rates, start, information))
    if likelihood.design.is_wide:  # ridge needs no more columns than there are rows
        narrow = likelihood.using(ridge.in_row_space(likelihood.design))
        return climb(Objective(narrow, prior), without_slopes(narrow))
    return climb(objective, quasi_newton.head_start(objective, start, information))


def _require_manageable(objective: Objective) -> None:
    likelihood, prior = objective
    rows, columns = likelihood.design.X.shape
    if columns > rows and not prior.shrinks:
        rank.require_independent(likelihood.design)
    if likelihood.size * min(1, rows / columns) > MOST_COEFFICIENTS:
        raise InputError(
            f"This model has {likelihood.size} coefficients, and mlcore stops at "
            f"{MOST_COEFFICIENTS}. Use fewer columns or classes."
        )
