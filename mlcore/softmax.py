"""Softmax regression: each class has its own score z, and a probability ∝ exp(z).

See lesson 10. ``y`` may hold any labels. The first in sorted order is the baseline,
whose score is 0, and ``theta`` has a row for each of the others.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mlcore import estimate
from mlcore._inputs import arrays, labels, outcomes
from mlcore._numerics import grids, linalg
from mlcore.errors import InputError
from mlcore.likelihood import Model
from mlcore.priors import Normal
from mlcore.results import Fit, frozen

MOST_CLASSES = 100


class _Softmax(Model):
    """The formulas for one row. Its y is the position of its label in ``classes``.

    Here z[c, i] is the score of row i for class c + 1, since the baseline's is 0.
    """

    name = "Softmax"
    priors = (Normal,)

    def __init__(self, classes: np.ndarray) -> None:
        self.classes, self.shape = frozen(classes), (len(classes) - 1,)
        self.positions = np.arange(len(classes))[:, None]

    def mean(self, z: np.ndarray) -> np.ndarray:
        return _softmax(_with_baseline(z), axis=0).T

    def margins(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """By how much each row's own class leads each class."""
        z = _with_baseline(z)
        return (z * (self.positions == y)).sum(axis=-2, keepdims=True) - z

    def loss(self, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        """ln Σ exp(z), less the score of the row's own class."""
        return np.logaddexp.reduce(-self.margins(y, z), axis=-2)

    def derivatives(self, y: np.ndarray, z: np.ndarray) -> tuple[Any, Any]:
        """The residual is 1 − p for the row's own class, and −p for each other."""
        p = _softmax(_with_baseline(z), axis=0)
        q = (1 - np.eye(len(p)))[1:] @ p  # 1 − p, as the sum over the other classes
        return np.where(self.positions[1:] == y, q, -p[1:]), (p, q)

    def information(self, X: np.ndarray, variance: Any, weights: np.ndarray) -> Any:
        """Block (c, d) has the variance p_c (1 − p_c) if c = d, and else −p_c p_d."""
        (_, *p), q = variance
        k = X.shape[1]
        side_by_side = np.concatenate([p_c * X.T for p_c in p]).T
        information = -linalg.gram(side_by_side, weights)
        for c, block in enumerate(linalg.blocks(len(information), k)):
            information[block, block] = linalg.gram(X, weights * p[c] * q[c])
        return information

    def best_constant(self, y: np.ndarray, weights: np.ndarray) -> Any:
        """With no features, each class's probability is its share of the rows."""
        counts = np.bincount(y, weights)
        return np.log(counts[1:] / counts[0])


class SoftmaxFit(Fit):
    """A ``Fit`` whose ``coef`` has a row for each class but the first. See lesson 10.

    ``predict`` gives a column of probabilities for each of ``classes``, and ``cov``
    follows the order of ``coef.ravel()``.
    """

    @property
    def classes(self) -> np.ndarray:
        """The labels in sorted order. The first is the baseline."""
        return self._likelihood.model.classes

    def _row_names(self) -> list[str]:
        return [f"{label}: {name}" for label in self.classes[1:] for name in self.names]

    def _notes(self) -> list[str]:
        return [f"baseline class {self.classes[0]}", *super()._notes()]


def fit(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    intercept: bool = True,
    prior: Normal | None = None,
) -> SoftmaxFit:
    """The θ that maximises the sum of ln p over the rows' own classes. See lesson 10.

    Args:
        y: A label for each row, all text or all numbers, with from 2 to 100 classes.
        prior: A ``priors.Normal``. It acts on the slopes of all classes alike, the
            baseline's included, so renaming classes never changes a prediction.
        X, weights, intercept: As for ``logistic.fit``.

    Returns:
        A ``SoftmaxFit``.

    Raises:
        SeparationError: If ℓ has no peak, as when a hyperplane cuts one class off from
            the rest. The other errors are those of ``logistic.fit``.

    >>> from mlcore import softmax
    >>> fit = softmax.fit([0, 0, 0, 1, 1, 1, 1], ["a", "b", "c", "a", "b", "c", "c"])
    >>> print(fit.classes, fit.predict([1]).round(4))
    ['a' 'b' 'c'] [[0.25 0.25 0.5 ]]
    """
    model, data = _read(X, y, weights, intercept)
    return SoftmaxFit(estimate.from_data(model, data, prior))


def log_likelihood(theta: ArrayLike, X: Any, y: Any, **options: Any) -> np.ndarray:
    """ℓ(θ): the sum of each row's own score less its log-sum-exp. See lesson 10.

    Args:
        theta: One θ, laid out like ``coef``, or a grid of them along further axes.
        X, y: As for ``softmax.fit``.
        options: ``weights`` and ``intercept``, as for ``softmax.fit``.

    Returns:
        One number for each θ.

    Raises:
        InputError: If the data cannot be used, or theta does not match them.

    >>> from mlcore import softmax
    >>> theta = [[0, 0], [0, 0]]
    >>> print(softmax.log_likelihood(theta, [0, 1, 2], ["a", "b", "c"]).round(4))
    -3.2958
    """
    model, data = _read(X, y, **options)
    return grids.value(model, theta, data)


@np.errstate(under="ignore")
def log_sum_exp(z: ArrayLike) -> np.ndarray:
    """ln Σ exp(z) along the last axis, without overflow. See lesson 10.

    A score that is missing or infinite raises ``InputError``.

    >>> from mlcore import softmax
    >>> print(softmax.log_sum_exp([1000, 1000]).round(4))
    1000.6931
    """
    z = np.sort(np.atleast_1d(arrays.finite(z, "z")), axis=-1)
    return z[..., -1] + np.log1p(np.exp(z[..., :-1] - z[..., -1:]).sum(axis=-1))


@np.errstate(under="ignore")
def probabilities(z: ArrayLike) -> np.ndarray:
    """The softmax exp(z) / Σ exp(z) along the last axis. See lesson 10.

    A score that is missing or infinite raises ``InputError``.

    >>> from mlcore import softmax
    >>> print(softmax.probabilities([0, 0, 1]).round(4))
    [0.2119 0.2119 0.5761]
    """
    return _softmax(np.atleast_1d(arrays.finite(z, "z")), axis=-1)


def _softmax(z: np.ndarray, axis: int) -> np.ndarray:
    shifted = np.exp(z - z.max(axis=axis, keepdims=True))
    return shifted / shifted.sum(axis=axis, keepdims=True)


def _with_baseline(z: np.ndarray) -> np.ndarray:
    """Scores with a row for each class, given those of all but the baseline."""
    return np.concatenate([np.zeros_like(z[..., :1, :]), z], axis=-2)


def _read(X: Any, y: Any, weights: Any = None, intercept: bool = True) -> tuple:
    """The model for these classes, and the data with each label as its position."""
    features, observed = outcomes.read(X, y, labels.classes, intercept, weights=weights)
    classes, positions = arrays.categories(observed.y, "y")
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"y has {len(classes)} distinct label(s), and softmax takes from 2 to "
            f"{MOST_CLASSES}. Check that y is the column of classes."
        )
    return _Softmax(classes), (features, observed._replace(y=positions))
