"""Find the columns that are combinations of others. See lesson 6.

Degrees Celsius and Fahrenheit are dependent, though rounding hides it, while the powers
of a calendar year are not, though they nearly are. The test is therefore whether what
is left of a column, once the others are taken out, is more than rounding could explain.
"""

from typing import Any

import numpy as np

from mlcore._inputs.arrays import EPSILON
from mlcore._numerics import linalg
from mlcore._numerics.scaling import Design
from mlcore.errors import ConvergenceError, InputError, NotUniqueError, listed

BLOCK = 4096  # the rows that are factorised at a time


def require_independent(design: Design) -> None:
    """Raise NotUniqueError if the design's columns are dependent."""
    (n, k), way_out = design.X.shape, "or pass prior=priors.Normal(scale)"
    if k > n:
        raise NotUniqueError(
            f"The estimate is not unique: {k} coefficients need at least {k} rows, "
            f"and X has {n}. Check that X has a row for each observation. Use fewer "
            f"of the columns {listed(design.heading.names)}, {way_out}.",
            design.heading.names,
        )
    idle, _ = null_space(design)
    if len(idle) == 0:
        return
    names = design.involved(idle)
    offsets = np.abs(idle) @ np.abs(design.centre / design.scale) * design.unit
    shifts = np.abs(design.changes(idle)[:, 0]) > 1e-6 * offsets
    partner = ", with the intercept," if design.intercept and shifts.any() else ""
    if len(names) == 1:
        cause = f"column {names[0]!r} is {'constant' if partner else 'all zeros'}"
        cause += " (the intercept is added for you)" * bool(partner)
    else:
        cause = f"the columns {listed(names)}{partner} are linearly dependent"
    raise NotUniqueError(
        f"The estimate is not unique: {cause}, so many coefficients give the same "
        f"scores. Drop {len(idle)} of the columns named, {way_out}.",
        names,
    )


def null_space(design: Design, coarsest: float = 1) -> tuple[np.ndarray, list[int]]:
    """The changes in theta that move no score, as rows, and the independent columns.

    Stored values are trusted to their precision, or to ``coarsest`` if that is finer.
    """
    X, k = design.X, design.X.shape[1]
    if design.is_clearly_independent:
        return np.empty((0, k)), list(range(k))
    # The R of a QR factorisation has the columns' lengths and angles, in few rows.
    left: Any = np.empty((0, k))
    for rows in linalg.blocks(len(X), BLOCK):
        left = np.linalg.qr(np.vstack([left, X[rows]]), mode="r")
    sizes = np.linalg.norm(left, axis=0)
    # In a sum of equal terms, as dummies give, the rounding errors add up.
    noise = np.clip(len(X), 32, BLOCK) * EPSILON * sizes
    if design.basis is None:
        raw_sizes = sizes + np.sqrt(len(X)) * np.abs(design.centre / design.scale)
        rounding = 2 * np.minimum(design.rounding, coarsest)
        noise += np.maximum(rounding, 32 * EPSILON * (rounding > 0)) * raw_sizes

    # Gram-Schmidt: take the intercept, and then the largest column that is left.
    units = np.sqrt(design.squared_slopes.diagonal())
    kept: list[int] = []
    recipes = np.empty((0, k))  # column j = Σ recipes[i, j] × column kept[i]
    while True:
        lengths = np.linalg.norm(left, axis=0)
        allowed = noise + noise[kept] @ np.abs(recipes)
        independent = lengths > allowed
        if not independent.any() or len(kept) == len(left):
            break
        left *= independent
        j = int(np.argmax(np.where(independent, lengths / units, 0)))
        shares = left[:, j] @ left / lengths[j] ** 2
        left -= np.outer(left[:, j], shares)
        recipes = np.vstack([recipes - np.outer(recipes[:, j], shares), shares])
        kept.append(j)
    recipes[np.abs(recipes) * sizes[kept, None] <= allowed] = 0
    idle = np.eye(k)
    idle[:, kept] -= recipes.T
    if len(kept) < k:
        require_no_far_value(design)  # which would drown the other rows in its rounding
    return np.delete(idle, kept, axis=0), kept


def require_no_far_value(design: Design, times: float = 1e8) -> None:
    """Refuse a value that dwarfs its column. Call this only if accuracy is in doubt."""
    if design.basis is not None:
        return
    limits = design.typical_sizes / np.maximum(1 / times, 100 * design.precision)
    far = np.abs(design.X) > limits
    if far.any():
        row, j = np.argwhere(far)[0]
        value = design.X[row, j] * design.scale[j] + design.centre[j]
        ratio = abs(design.X[row, j]) / design.typical_sizes[j]
        name, rows = design.heading.names[j - design.intercept], design.heading.rows
        raise InputError(
            f"Column {name!r} of X has the value {value:.6g} in row "
            f"{row if rows is None else rows[row]} (counting from 0), which lies "
            f"{ratio:.0e} times as far out as the others, so rounding would spoil the "
            "fit. If it is a code for a missing value, remove the row. Otherwise take "
            "logarithms."
        )


def failure(design: Design) -> ConvergenceError:
    """The error for a climb that ran out of steps, unless one value is to blame."""
    require_no_far_value(design, times=1e5)
    return ConvergenceError(
        "Newton's method could not locate the estimate: the objective is so nearly "
        "flat in some direction that float64 cannot tell where its peak is, or whether "
        "it has one. Drop columns that nearly separate the outcomes or nearly depend "
        "on others, or pass prior=priors.Normal with a small scale."
    )


def spans(larger: Design, smaller: Design) -> bool:
    """Whether the columns of one design can reproduce each of the other's."""
    ours, theirs = (each.X / each.typical_sizes for each in (larger, smaller))
    errors = ours @ np.linalg.lstsq(ours, theirs, rcond=None)[0] - theirs
    allowed = 1e-5 + 1e-13 * np.abs(theirs).max(axis=0)
    return bool((np.abs(errors) < allowed).all())
