"""What the solver needs to know about a model, and the sums that all models share.

Each row has a score z and a loss, which is minus the log of its outcome's probability.
By the chain rule the total loss has gradient Σ loss′ x̃ and Hessian Σ loss″ x̃ x̃ᵀ.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from mlcore.linear import gram
from mlcore.priors import Laplace, Normal


class Model(ABC):
    """A distribution for the outcome of one row, given its score."""

    name: str
    priors: tuple[type, ...] = (Normal, Laplace)
    shape: tuple[int, ...] = ()  # of one row's scores: a single number, but for softmax
    quadratic = False  # whether the Hessian is the same everywhere
    # A Gaussian outcome has units. The solver sees (y − origin) / unit, whose
    # negative log-likelihood is the loss divided by the dispersion.
    origin, unit, dispersion = 0.0, 1.0, 1.0
    sigma: float | None = None
    classes: np.ndarray  # of softmax

    @abstractmethod
    def loss(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Each row's loss."""

    @abstractmethod
    def derivatives(self, y: np.ndarray, z: np.ndarray) -> tuple[Any, Any]:
        """The slope and curvature of each row's loss, as a function of its score."""

    @abstractmethod
    def mean(self, z: np.ndarray) -> np.ndarray:
        """The expected outcome at each score."""

    @abstractmethod
    def best_constant(self, y: np.ndarray, weights: np.ndarray | None) -> Any:
        """The best score if all rows must share one. It may be infinite."""

    def gains(self, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
        """A matrix G such that no row's loss ever rises along u exactly if G u ≥ 0."""
        raise NotImplementedError  # a quadratic loss always has a minimum

    def constant(self, y: np.ndarray, weights: np.ndarray | None) -> float:
        """The part of the log-likelihood that the loss leaves out."""
        return 0.0

    def hessian(self, columns: np.ndarray, curvature: Any, weights: Any) -> np.ndarray:
        """The Hessian of the total loss, from each row's curvature."""
        return gram(columns, curvature if weights is None else curvature * weights)


def total(values: np.ndarray, weights: np.ndarray | None) -> Any:
    """Σ values over the rows, counting each row as often as its weight says."""
    return values.sum(axis=-1) if weights is None else np.vecdot(values, weights)


def average(values: np.ndarray, weights: np.ndarray | None) -> Any:
    """The mean of the values, counted in the same way."""
    return total(values, weights) / (len(values) if weights is None else weights.sum())
