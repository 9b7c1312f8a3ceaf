"""Say why ``mle.fit`` found no smooth peak, and which parameters are to blame."""

from itertools import compress
from typing import Any

import numpy as np

from mlcore.errors import ConvergenceError, NotUniqueError, listed


def falls(hill: Any, distance: np.ndarray | float) -> np.ndarray:
    """How far ℓ falls this far along each axis: a row for ahead, and one for behind."""
    moves = distance * np.eye(hill.axes.shape[1])
    return hill.value(0 * moves[0]) - hill.value(np.array([moves, -moves]))


def explain(first: Any, last: Any) -> Exception:
    """The error for a climb between the origins of these two hills.

    Each has an axis for each parameter, about one standard error long.
    """

    def where(which: np.ndarray, values: np.ndarray, word: str) -> str:
        pairs = compress(zip(last.names, values, strict=True), which)
        return " and ".join(f"{name!r} {word} {value:.6g}" for name, value in pairs)

    travel, bounds = last.origin - first.origin, last.bounds
    here, scales = last.coefficients(0 * travel), first.axes.diagonal()
    # A rise without limit ends in overflow, which would look like anything else.
    running = np.abs(travel) > np.where(bounds.any, 25, 1e10 * scales)
    nudges = 1e-6 * (scales + np.abs(last.origin)) / last.axes.diagonal()
    at_edge = np.isinf(falls(last, nudges)).any(axis=0)
    if at_edge.any() and not running.any():
        return ConvergenceError(
            f"ℓ is highest at an edge, where {where(at_edge, here, 'is')}: just beyond "
            "it the data are impossible, or the formula breaks down. Standard errors "
            "need a smooth peak. If the edge is a fixed limit, give it in bounds=. "
            "Check too that the function returns ℓ and not −ℓ."
        )

    flat = list(compress(last.names, _idle(first, 1e-10)))
    levelled = _idle(last, 1e-4)
    if flat and levelled.any() and not (running & bounds.any).any():
        return NotUniqueError(
            f"The estimate is not unique: ℓ is flat in a direction that moves "
            f"{listed(flat)}, so the data cannot fix a value. Drop a parameter, or "
            "hold it fixed. In a mixture, start the components apart.",
            flat,
        )

    # A direction that mattered at first, and no longer does, has run away too.
    running = running if running.any() else levelled
    if running.any():
        ends = np.where(travel > 0, bounds.high, bounds.low)
        return ConvergenceError(
            f"ℓ has no peak: it keeps rising as {where(running, ends, 'goes to')}"
            ". There is no standard error at a bound or at infinity. Check that the "
            "function returns logs, and ℓ and not −ℓ. Or try another start, or a "
            "simpler model."
        )

    # A parabola falls 25 times as far over five times the distance. A corner does not.
    near, far = (falls(last, way).mean(axis=0) for way in (1e-3, 5e-3))
    smooth = np.abs(far / near - 25) < 1
    return ConvergenceError(
        f"ℓ has no smooth peak near where {where(~smooth | smooth.all(), here, 'is')}. "
        "It has a corner or a jump there, or the function is too inexact for "
        "differences, so standard errors do not apply. Check that the function returns "
        "logs, or try another start."
    )


def _idle(hill: Any, least: float) -> np.ndarray:
    """The parameters in any direction that changes no observation's log-likelihood."""
    gradients = hill.row_gradients(0 * hill.origin)
    gradients /= np.linalg.norm(gradients, axis=1, keepdims=True).clip(1)
    if not np.isfinite(gradients).all():
        return np.zeros(len(gradients), bool)
    sizes, turn = np.linalg.eigh(gradients @ gradients.T)
    return (np.abs(turn[:, sizes < least]) > 0.01).any(axis=1)
