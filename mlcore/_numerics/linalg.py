"""Form, solve and invert the symmetric matrices that Newton's method meets."""

from typing import Any

import numpy as np

# With no variance inflation factor above this, an inverse keeps ten of its digits.
CLEAR = 1e6


def blocks(count: int, size: int) -> list[slice]:
    """Cut a range into slices of this size."""
    return [slice(start, start + size) for start in range(0, count, size)]


def gram(X: np.ndarray, v: np.ndarray) -> Any:
    """XᵀVX = Σ vᵢ xᵢ xᵢᵀ, for one vector v from 0 up, or for a stack of them."""
    n, k = X.shape
    if n > 6000:  # a block at a time, to stay in the cache
        return sum(gram(X[rows], v[..., rows]) for rows in blocks(n, 4096))
    if v.size > k * n:  # the products xᵢ xᵢᵀ are worth sharing
        products = (X.T[:, None] * X.T).reshape(k * k, n)
        return (v @ products.T).reshape(*v.shape[:-1], k, k)
    scaled = X.T * np.sqrt(v)[..., None, :]
    return scaled @ scaled.mT  # a matrix times its own transpose costs half as much


def for_each_class(matrix: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A map of one set of coefficients, applied to each set that softmax has."""
    return np.kron(np.eye(shape[0]), matrix) if shape else matrix


def solve(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """matrix⁻¹ vector, for one matrix or a stack. It is NaN if there is no solution.

    The diagonal is raised by a rounding error, so that rounding cannot turn a flat
    direction into one that curves the wrong way.
    """
    try:
        return np.linalg.solve(_nudged(matrix), vector[..., None])[..., 0]
    except np.linalg.LinAlgError:
        return np.full(vector.shape, np.nan)


def solve_uphill(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """The same, but turned round along any axis where it would head for a valley."""
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        if np.isfinite(matrix).all():
            curvatures, axes = np.linalg.eigh(matrix)
            matrix = (axes * np.abs(curvatures)) @ axes.T
    return solve(matrix, vector)


def invert(matrix: np.ndarray) -> tuple[np.ndarray, Any]:
    """The inverse of one matrix or a stack, and its largest variance inflation factor.

    That factor says how much rounding is magnified, and is NaN for a singular matrix.
    """
    scale = matrix.diagonal(0, -2, -1) ** -0.5
    scales = scale[..., None] * scale[..., None, :]
    try:
        inverse = np.linalg.inv(_nudged(matrix * scales))
    except np.linalg.LinAlgError:
        inverse = matrix * np.nan
    return inverse * scales, np.abs(inverse.diagonal(0, -2, -1)).max(axis=-1, initial=1)


def whitener(matrix: np.ndarray) -> np.ndarray | None:
    """The triangular W with WᵀW = matrix⁻¹, or None unless it is positive definite."""
    try:
        return np.linalg.inv(np.linalg.cholesky(matrix))
    except np.linalg.LinAlgError:
        return None


def _nudged(matrix: np.ndarray) -> np.ndarray:
    return matrix * (1 + 4e-15 * np.eye(matrix.shape[-1]))
