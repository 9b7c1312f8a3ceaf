"""Form, solve and invert the symmetric matrices that Newton's method meets.

On one small matrix NumPy's wrappers cost more than the arithmetic, so LAPACK is called
through SciPy. On a large one SciPy would start threads that compete with NumPy's.
"""

from typing import Any

import numpy as np
import scipy

CACHED = 2**15  # this many floats fit in the processor's nearest caches


def blocks(count: int, size: int) -> list[slice]:
    """Cut a range into slices of this size."""
    if 0 < count <= size:
        return [slice(0, count)]
    return [slice(start, start + size) for start in range(0, count, size)]


def gram(columns: np.ndarray, v: np.ndarray | None = None) -> Any:
    """X̃ᵀ V X̃ = Σ vᵢ x̃ᵢ x̃ᵢᵀ, for one vector v, a stack of them, or None for all ones."""
    k, n = columns.shape
    if n > 6000:  # a block at a time, to stay in the cache
        parts = blocks(n, 4096)
        return sum(gram(columns[:, i], None if v is None else v[..., i]) for i in parts)
    if v is not None and v.size > k * n:  # the products x̃ᵢ x̃ᵢᵀ are worth sharing
        products = (columns[:, None] * columns).reshape(k * k, n)
        return (v @ products.T).reshape(*v.shape[:-1], k, k)
    if k <= 8:  # so few dot products are quicker one by one
        weighted = columns if v is None else columns * v[..., None, :]
        return np.vecdot(weighted[..., None, :], columns)
    scaled = columns if v is None else columns * np.sqrt(v)[..., None, :]
    return scaled @ scaled.mT  # a matrix times its own transpose costs half as much


def solve(hessian: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """H⁻¹ times a vector, for one H or a stack. A singular H does not raise."""
    if _is_small(hessian) and (found := solve_if_positive(hessian, vector)) is not None:
        return found
    return _solve_nudged(hessian, vector[..., None])[..., 0]


def solve_if_positive(hessian: np.ndarray, vector: np.ndarray) -> np.ndarray | None:
    """H⁻¹ times a vector, or None unless H is positive definite."""
    if _is_small(hessian):
        _, solution, failed = scipy.linalg.lapack.dposv(hessian, vector)
        return None if failed else solution
    return None if (W := whitener(hessian)) is None else (W @ vector) @ W


def whitener(matrix: np.ndarray) -> np.ndarray | None:
    """The triangular W with WᵀW = matrix⁻¹, or None unless it is positive definite."""
    if _is_small(matrix):
        root, failed = scipy.linalg.lapack.dpotrf(matrix, lower=True)
        return None if failed else scipy.linalg.lapack.dtrtri(root, lower=True)[0]
    try:
        return np.linalg.inv(np.linalg.cholesky(matrix))
    except np.linalg.LinAlgError:
        return None


def inflation(W: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Each column's variance inflation factor, given the matrix's whitener."""
    return np.vecdot(W.T, W.T) * matrix.diagonal()


def invert(hessian: np.ndarray) -> tuple[np.ndarray, Any]:
    """H⁻¹, and whether H is far enough from singular for ten digits of it to be right.

    The test is that no column is a combination of the others to one part in a thousand.
    """
    diagonal = hessian.diagonal(0, -2, -1)
    if _is_small(hessian) and (W := whitener(hessian)) is not None:
        inverse = W.T @ W
        return inverse, (inverse.diagonal() * diagonal).max() < 1e6
    scale = 1 / np.sqrt(diagonal + 1e-300)
    scales = scale[..., None] * scale[..., None, :]
    inverse = _solve_nudged(hessian * scales, np.eye(hessian.shape[-1])) * scales
    factors = inverse.diagonal(0, -2, -1) * diagonal
    return inverse, ((factors > 0) & (factors < 1e6)).all(axis=-1)


def _is_small(matrix: np.ndarray) -> bool:
    return matrix.ndim == 2 and 0 < len(matrix) <= 120


def _solve_nudged(hessian: np.ndarray, right_side: np.ndarray) -> np.ndarray:
    """Solve with H's diagonal raised by a rounding error. NaN if even that fails."""
    nudged = hessian.copy()
    diagonal = np.einsum("...ii->...i", nudged)  # a view
    diagonal += 4e-15 * diagonal + 1e-300
    try:
        return np.linalg.solve(nudged, right_side)
    except np.linalg.LinAlgError:
        return hessian @ right_side * np.nan
