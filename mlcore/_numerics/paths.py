"""The fits under a sequence of priors, each started from the last. See lesson 8."""

from collections.abc import Iterable

import numpy as np

from mlcore import estimate, priors
from mlcore._inputs.outcomes import Data
from mlcore._numerics import ridge, scaling
from mlcore.errors import InputError
from mlcore.likelihood import Likelihood, Model
from mlcore.priors import Normal, Objective, Prior


def checked(given: Iterable[Prior | None], model: Model) -> list[Prior]:
    """The priors of a path, as a list."""
    if not isinstance(given, Iterable):
        raise InputError("priors must be a list, such as [priors.Laplace(1)].")
    return [priors.checked(prior, model) for prior in given]


def follow(model: Model, data: Data, given: Iterable[Prior | None]) -> np.ndarray:
    """A row of coefficients for each prior that the caller gave."""
    likelihood = Likelihood(model, scaling.rescale(data[0]), data[1])
    sequence = checked(given, model)
    return one_by_one(prepared(likelihood, sequence), sequence)


def prepared(likelihood: Likelihood, sequence: list[Prior]) -> Likelihood:
    """The likelihood, with as few columns as all of these priors allow."""
    if likelihood.design.is_wide and set(map(type, sequence)) == {Normal}:
        return likelihood.using(ridge.in_row_space(likelihood.design))
    return likelihood


def one_by_one(likelihood: Likelihood, sequence: list[Prior]) -> np.ndarray:
    """A row of coefficients for each prior."""
    rows = np.empty((len(sequence), len(likelihood.design.scale)))
    guess = None
    for row, prior in zip(rows, sequence, strict=True):
        peak = estimate.find_peak(Objective(likelihood, prior), guess)
        row[:] = peak.objective.likelihood.coefficients(peak.run.theta)
        # A theta in other coordinates is no guide. Nor is Firth's, which exists even
        # when there is only one class.
        is_guide = peak.objective.likelihood is likelihood and prior.has_one_mode
        guess = peak.run if is_guide else None
    return rows
