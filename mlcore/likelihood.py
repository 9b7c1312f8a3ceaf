"""The log-likelihood of a regression and its derivatives. See lessons 3 to 5.

Row i has features x̃ᵢ, which begin with a 1 for the intercept, and a score zᵢ = θᵀx̃ᵢ.
A ``Model`` gives the formulas for one row, and ``Likelihood`` adds up the rows:

    ℓ(θ)  = −Σ lossᵢ
    ∇ℓ(θ) =  Σ residualᵢ x̃ᵢ
    I(θ)  =  Σ varianceᵢ x̃ᵢ x̃ᵢᵀ

In logistic regression the residual is y − p and the variance is v = p(1 − p), so the
last two are lesson 5's X̃ᵀ(y − p) and X̃ᵀVX̃, written row by row.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from mlcore._inputs.outcomes import Outcomes
from mlcore._numerics import linalg
from mlcore._numerics.scaling import Design


class Model(ABC):
    """The distribution of one row's outcome y, given its score z."""

    name: str
    priors: tuple[type, ...]  # the kinds that it can be fitted with
    shape: tuple[int, ...] = ()  # of one row's score, which is a vector only in softmax
    can_separate = True  # whether some data leave ℓ with no peak (lesson 6)

    @abstractmethod
    def mean(self, z: np.ndarray) -> np.ndarray:
        """The expected outcome."""

    @abstractmethod
    def loss(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Minus the log of the probability of y, less terms that do not involve z."""

    @abstractmethod
    def derivatives(self, y: np.ndarray, z: np.ndarray) -> tuple[Any, Any]:
        """The residual and the variance: the loss has slope −residual in z, and
        curvature equal to the variance."""

    @abstractmethod
    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> Any:
        """The best score if all rows must share one. It may be infinite."""

    def margins(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Positive where adding z to the score, again and again, keeps improving the
        fit. Zero where it changes nothing, and otherwise negative. See lesson 6."""
        raise NotImplementedError

    def omitted_terms(self, outcomes: Outcomes) -> float:
        """The part of ℓ that the losses leave out."""
        return 0.0

    def least_loss(self, y: np.ndarray) -> np.ndarray:
        """The loss of a row that has a score of its own, chosen to fit it best."""
        return np.zeros(len(y))

    def information(self, X: np.ndarray, variance: Any, weights: np.ndarray) -> Any:
        """Σ varianceᵢ x̃ᵢ x̃ᵢᵀ, with each row counted as often as its weight says."""
        return linalg.gram(X, weights * variance)  # a quicker X.T @ (v[:, None] * X)


class Likelihood:
    """ℓ as a function of theta, for one model and one set of data.

    ``design.X`` has a row x̃ᵢ for each observation. A row's weight says how many times
    it counts, and is 1 unless the caller said otherwise.
    """

    def __init__(self, model: Model, design: Design, outcomes: Outcomes) -> None:
        self.model, self.design, self.outcomes = model, design, outcomes
        self.y, self.weights = design.rescaled(outcomes.y), outcomes.weights
        self.size = math.prod(model.shape) * design.X.shape[1]  # the length of theta
        # The sums run over blocks of rows, each small enough for the processor's cache.
        self.blocks = [
            (design.X[rows], self.y[rows], self.weights[rows])
            for rows in linalg.blocks(len(self.y), max(4096, 2**19 // (16 + self.size)))
        ]

    def scores(self, theta: np.ndarray, X: np.ndarray) -> np.ndarray:
        """zᵢ = θᵀx̃ᵢ for each row of X."""
        if self.model.shape:  # softmax has a θ for each class, one after another
            theta = theta.reshape(*theta.shape[:-1], *self.model.shape, -1)
        return theta @ X.T

    def value(self, theta: np.ndarray) -> Any:
        """ℓ(θ), less the terms that the model omits."""
        total = 0.0
        for X, y, weights in self.blocks:
            total -= self.model.loss(y, self.scores(theta, X)) @ weights
        return total

    def derivatives(
        self, theta: np.ndarray, with_information: bool = True
    ) -> tuple[Any, Any]:
        """∇ℓ(θ) and I(θ). The second costs far more, and is 0 if it is not wanted."""
        gradient: Any = 0.0
        information: Any = 0.0
        for X, y, weights in self.blocks:
            residual, variance = self.model.derivatives(y, self.scores(theta, X))
            gradient += (weights * residual) @ X  # X.T @ (y - p), if rows count once
            if with_information:
                information += self.model.information(X, variance, weights)
        return gradient.reshape(theta.shape), information

    def row_gradients(self, theta: np.ndarray) -> np.ndarray:
        """The gradient from one occurrence of each row, as the columns of a matrix."""
        X = self.design.X
        residual, _ = self.model.derivatives(self.y, self.scores(theta, X))
        gradients = (self.outcomes.sizes * residual)[..., None, :] * X.T
        return gradients.reshape(self.size, -1)

    def coefficients(self, theta: np.ndarray) -> np.ndarray:
        """Theta, or each row of them, in the units of the caller's data."""
        theta = theta.reshape(*theta.shape[:-1], *self.model.shape, -1)
        return self.design.coefficients(theta)

    def jacobian(self, theta: np.ndarray) -> np.ndarray:
        """The derivative of those coefficients with respect to theta."""
        one_set = self.design.changes(np.eye(self.design.X.shape[1])).T
        return linalg.for_each_class(one_set, self.model.shape)

    def using(self, design: Design) -> "Likelihood":
        """The likelihood of the same outcomes, with other columns."""
        return Likelihood(self.model, design, self.outcomes)
