"""Solve and invert the symmetric matrices that Newton's method meets.

On one small matrix NumPy's wrappers cost more than the arithmetic, so LAPACK is called
through SciPy. On a large one SciPy would start threads that compete with NumPy's.
"""

from typing import Any

import numpy as np
import scipy

SMALL = 64


def solve(hessian: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """H⁻¹ times a vector, for one H or a stack. A singular H does not raise."""
    if hessian.ndim == 2 and 0 < len(hessian) <= 2 * SMALL - 8:
        _, solution, failed = scipy.linalg.lapack.dposv(hessian, vector)
        if not failed:
            return solution
    return np.linalg.solve(_nudged(hessian), vector[..., None])[..., 0]


def whitener(matrix: np.ndarray) -> np.ndarray | None:
    """The triangular W with WᵀW = matrix⁻¹, or None unless it is positive definite."""
    if len(matrix) <= SMALL:
        root, failed = scipy.linalg.lapack.dpotrf(matrix, lower=True)
        return None if failed else scipy.linalg.lapack.dtrtri(root, lower=True)[0]
    try:
        return np.linalg.inv(np.linalg.cholesky(matrix))
    except np.linalg.LinAlgError:
        return None


def invert(hessian: np.ndarray) -> tuple[np.ndarray, Any]:
    """H⁻¹, and whether H is far enough from singular for ten digits of it to be right.

    The test is that no column is a combination of the others to one part in a thousand.
    """
    diagonal = hessian.diagonal(0, -2, -1)
    is_small = hessian.ndim == 2 and len(hessian) <= SMALL
    if is_small and (W := whitener(hessian)) is not None:
        inverse = W.T @ W
        return inverse, (inverse.diagonal() * diagonal).max() < 1e6
    scale = 1 / np.sqrt(diagonal + 1e-300)
    scales = scale[..., None] * scale[..., None, :]
    inverse = np.linalg.inv(_nudged(hessian * scales)) * scales
    inflation = inverse.diagonal(0, -2, -1) * diagonal
    return inverse, ((inflation > 0) & (inflation < 1e6)).all(axis=-1)


def _nudged(hessian: np.ndarray) -> np.ndarray:
    """H with its diagonal raised by a rounding error, so that it is not singular."""
    nudged = hessian.copy()
    diagonal = np.einsum("...ii->...i", nudged)  # a view
    diagonal += 4e-15 * diagonal + 1e-300
    return nudged
