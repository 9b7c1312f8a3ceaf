"""Softmax regression: each class has its own score z, and a probability ∝ exp(z).

See lesson 10. ``y`` may hold any labels. The first in sorted order is the baseline,
whose score is 0, and ``theta`` has a row for each of the others.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcore import inputs, surface, tables
from mlcore.errors import InputError
from mlcore.linear import gram
from mlcore.model import Model
from mlcore.priors import Normal
from mlcore.results import Fit, frozen
from mlcore.tables import Data

MOST_CLASSES = 100


class _Softmax(Model):
    """Labels are kept as their positions in ``classes``."""

    name = "Softmax"
    priors = (Normal,)

    def __init__(self, classes: np.ndarray) -> None:
        self.classes, self.shape = frozen(classes), (len(classes) - 1,)
        self.codes = np.arange(len(classes))[:, None]
        self.others = 1 - np.eye(len(classes))

    def loss(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        z = _with_baseline(z)
        own = (z * (self.codes == y)).sum(axis=-2)
        return np.logaddexp.reduce(z - own[..., None, :], axis=-2)

    def derivatives(self, y: np.ndarray, z: np.ndarray) -> tuple[Any, Any]:
        p = _softmax(_with_baseline(z), axis=-2)
        p, rest = p[1:], self.others[1:] @ p  # 1 − p, with no cancellation near p = 1
        return np.where(self.codes[1:] == y, -rest, p), (p, rest)

    def hessian(self, columns: np.ndarray, curvature: Any, weights: Any) -> np.ndarray:
        """Block (c, d) has the curvature p_c (1 − p_c) if c = d, or else −p_c p_d."""
        p, rest = curvature
        weighted, k = p if weights is None else p * weights, len(columns)
        hessian = np.empty((len(p), k, len(p), k))
        for c in range(len(p)):
            hessian[c, :, c] = gram(columns, weighted[c] * rest[c])
            for d in range(c):
                hessian[c, :, d] = hessian[d, :, c] = -gram(columns, weighted[c] * p[d])
        return hessian.reshape(len(p) * k, -1)

    def mean(self, z: np.ndarray) -> np.ndarray:
        return _softmax(_with_baseline(z.T), axis=0).T

    def best_constant(self, y: np.ndarray, weights: np.ndarray | None) -> Any:
        counts = np.bincount(y, weights)
        return np.log(counts[1:] / counts[0])

    def gains(self, rows: np.ndarray, y: np.ndarray) -> np.ndarray:
        # Each row's own score must keep up with the score of every rival class.
        K = len(self.classes)
        leads = np.eye(K)[y] - np.eye(K)[(y + self.codes[1:]) % K]
        return (leads[..., 1:, None] * rows[:, None]).reshape((K - 1) * len(y), -1)


class SoftmaxFit(Fit):
    """A ``Fit`` whose ``coef`` has a row for each class but the first. See lesson 10.

    ``predict`` gives a column of probabilities for each of ``classes``, and ``cov``
    follows the order of ``coef.ravel()``.
    """

    @property
    def classes(self) -> np.ndarray:
        """The labels in sorted order. The first is the baseline."""
        return self._peak.problem.model.classes

    def _row_names(self) -> list[str]:
        return [f"{label}: {name}" for label in self.classes[1:] for name in self.names]

    def _notes(self) -> list[str]:
        return [f"baseline class {self.classes[0]}", *super()._notes()]


@np.errstate(under="ignore")
def log_sum_exp(z: ArrayLike) -> np.ndarray:
    """ln Σ exp(z) along the last axis, without overflow. See lesson 10.

    >>> print(log_sum_exp([1000, 1000]).round(4))
    1000.6931
    """
    z = np.sort(np.atleast_1d(inputs.finite(z, "z")), axis=-1)
    return z[..., -1] + np.log1p(np.exp(z[..., :-1] - z[..., -1:]).sum(axis=-1))


@np.errstate(under="ignore")
def probabilities(z: ArrayLike) -> np.ndarray:
    """The softmax exp(z) / Σ exp(z) along the last axis. See lesson 10.

    >>> print(probabilities([0, 0, np.log(2)]))
    [0.25 0.25 0.5 ]
    """
    return _softmax(np.atleast_1d(inputs.finite(z, "z")), axis=-1)


def _softmax(z: np.ndarray, axis: int) -> np.ndarray:
    shifted = np.exp(z - z.max(axis=axis, keepdims=True))
    return shifted / shifted.sum(axis=axis, keepdims=True)


def _with_baseline(z: np.ndarray) -> np.ndarray:
    """Scores with a row for each class, given those of all but the baseline."""
    return np.concatenate([np.zeros_like(z[..., :1, :]), z], axis=-2)


def log_likelihood(
    theta: ArrayLike, X: Any, y: Any, *, weights: Any = None, intercept: bool = True
) -> np.ndarray:
    """ℓ(θ): the sum of each row's own score less its log-sum-exp. See lesson 10.

    >>> print(log_likelihood(np.zeros((2, 2)), [0, 1, 2], ["a", "b", "c"]).round(4))
    -3.2958
    """
    model, data = _prepare(X, y, weights)
    return -surface.evaluate(model, theta, data, intercept, 0)


def fit(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    intercept: bool = True,
    prior: Normal | None = None,
) -> SoftmaxFit:
    """The maximum likelihood estimate, or with a prior the MAP estimate. See lesson 10.

    A class that a hyperplane cuts off from the rest raises SeparationError. A normal
    prior acts on the slopes of all classes alike, the baseline's included, so renaming
    classes never changes a prediction. Other priors are refused.

    >>> result = fit([0, 0, 0, 1, 1, 1, 1], ["a", "b", "c", "a", "b", "c", "c"])
    >>> print(result.classes, result.predict([1]).round(4))
    ['a' 'b' 'c'] [[0.25 0.25 0.5 ]]
    """
    return SoftmaxFit._of(*_prepare(X, y, weights), intercept, prior)


def _prepare(X: Any, y: Any, weights: Any) -> tuple[Model, Data]:
    data = tables.data(X, y, weights, lambda labels: inputs.present(labels, "y"))
    classes, codes = inputs.categories(data.y, "y")
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"y has {len(classes)} distinct label(s), and softmax takes from 2 to "
            f"{MOST_CLASSES}. Check that y is the column of classes."
        )
    return _Softmax(classes), data._replace(y=codes)
