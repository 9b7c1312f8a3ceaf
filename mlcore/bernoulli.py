"""Independent flips of one coin that lands 1 with probability p. See lesson 2.

``y`` holds flips, each 0 or 1, and ``p`` is a probability or an array of them. Any
other value raises ``InputError``.
"""

import numpy as np
from numpy.typing import ArrayLike

from mlcore import losses
from mlcore._inputs import arrays


def pmf(y: ArrayLike, p: ArrayLike) -> np.ndarray:
    """P(Y = y) = pʸ (1 − p)¹⁻ʸ, for each y and p. See lesson 2.

    >>> from mlcore import bernoulli
    >>> print(bernoulli.pmf([0, 1], 0.75))
    [0.25 0.75]
    """
    arrays.paired(y=y, p=p)
    y, p = arrays.labels(y), arrays.probabilities(p, "p")
    return p**y * (1 - p) ** (1 - y)


@np.errstate(under="ignore")
def likelihood(p: ArrayLike, y: ArrayLike) -> np.ndarray:
    """𝓛(p) = pᵏ (1 − p)ⁿ⁻ᵏ for k ones among n flips, at each p. See lesson 1.

    For a long sequence it underflows to 0, and ``log_likelihood`` does not.

    >>> from mlcore import bernoulli
    >>> print(bernoulli.likelihood([0.5, 0.75], [1, 1, 0]))
    [0.125    0.140625]
    """
    p, (k, n) = arrays.probabilities(p, "p"), _count(y)
    return p**k * (1 - p) ** (n - k)


def log_likelihood(p: ArrayLike, y: ArrayLike) -> np.ndarray:
    """ℓ(p) = k ln p + (n − k) ln(1 − p), at each p. See lesson 2.

    >>> from mlcore import bernoulli
    >>> print(bernoulli.log_likelihood([0, 0.5], [1, 1, 0]).round(4))
    [   -inf -2.0794]
    """
    k, n = _count(y)
    total: np.ndarray = np.zeros(np.shape(p))
    for outcome, times in (1, k), (0, n - k):
        if times > 0:  # an outcome that never occurred costs nothing, even if p is 0
            total -= times * losses.log_loss(outcome, p)
    return total[()]


def mle(y: ArrayLike) -> float:
    """The share of ones, k/n, which maximises the likelihood on [0, 1]. See lesson 2.

    >>> from mlcore import bernoulli
    >>> bernoulli.mle([1, 1, 0, 1])
    0.75
    """
    k, n = _count(y)
    return k / n


def _count(y: ArrayLike) -> tuple[int, int]:
    flips = arrays.labels(arrays.column(y, "y"))
    return int(flips.sum()), len(flips)
