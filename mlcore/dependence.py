"""Find the columns that are combinations of others. See lesson 6.

Degrees Celsius and Fahrenheit are dependent, though rounding hides it, while the powers
of a calendar year are not, though they nearly are. The test is therefore whether what
is left of a column, once the others are taken out, is more than rounding could explain.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mlcore import wide
from mlcore.design import Design
from mlcore.errors import NotUniqueError, listed
from mlcore.inputs import EPSILON
from mlcore.linear import blocks
from mlcore.tables import Features


class Dependence(NamedTuple):
    """Column j of the design equals Σ recipes[i, j] × column kept[i]."""

    kept: list[int]
    recipes: np.ndarray

    @property
    def spare(self) -> np.ndarray:
        """The columns that add nothing to the kept ones."""
        return np.setdiff1d(np.arange(self.recipes.shape[1]), self.kept)

    def idle_directions(self) -> np.ndarray:
        """For each spare column, a change in theta that leaves every score alone."""
        spare = self.spare
        directions = np.zeros((len(spare), self.recipes.shape[1]))
        directions[:, self.kept] = -self.recipes[:, spare].T
        directions[np.arange(len(spare)), spare] = 1
        return directions


def find(design: Design, X: Features, huge: float = 1e6) -> Dependence:
    """The columns that are independent, and the recipes for the rest.

    One huge row can drown all the others in its rounding error. Scaling a row changes
    no recipe, so before we believe in a dependence we look again, with the rows level.
    A row counts as huge if it has an entry that many times the typical one.
    """
    found = _gram_schmidt(design, X, np.ones(len(X.values)))
    if len(found.kept) == len(design.columns):
        return found
    sizes = np.ones(len(X.values))
    for column, typical in zip(design.columns, design.typical_sizes(), strict=True):
        np.maximum(sizes, np.abs(column) / typical, out=sizes)
    if sizes.max() < huge:
        return found
    level = _gram_schmidt(design, X, np.minimum(1, 100 / sizes))
    return level if len(level.kept) >= len(found.kept) else found


def _gram_schmidt(design: Design, X: Features, factors: np.ndarray) -> Dependence:
    """Take the intercept, and then the largest column left, with rows scaled so."""
    columns = design.columns
    # The R of a QR factorisation has the columns' lengths and angles, in few rows.
    left: Any = np.empty((0, len(columns)))
    for rows in blocks(columns.shape[1], 4096):
        scaled = (columns[:, rows] * factors[rows]).T
        left = np.linalg.qr(np.vstack([left, scaled]), mode="r")
    sizes = np.linalg.norm(left, axis=0)

    precision = X.rounding(np.maximum(2 * X.precision, 32 * EPSILON))
    stored = precision * np.linalg.norm(X.values * factors[:, None], axis=0)
    noise = 32 * EPSILON * sizes
    noise[design.intercept :] += stored / design.scale[design.intercept :]

    kept: list[int] = []
    recipes = np.empty((0, len(columns)))
    while True:
        lengths = np.linalg.norm(left, axis=0)
        allowed = noise + noise[kept] @ np.abs(recipes)
        independent = lengths > allowed
        if not independent.any() or len(kept) == len(left):
            break
        left *= independent
        first = design.intercept and not kept
        j = 0 if first else int(np.argmax(independent * lengths * design.scale))
        shares = left[:, j] @ left / lengths[j] ** 2
        left -= np.outer(left[:, j], shares)
        recipes = np.vstack([recipes - np.outer(recipes[:, j], shares), shares])
        kept.append(j)
    recipes[np.abs(recipes) * sizes[kept, None] <= allowed] = 0
    recipes[:, kept] = np.eye(len(kept))
    return Dependence(kept, recipes)


def require_independent(design: Design, X: Features) -> None:
    """Raise NotUniqueError if the design's columns are dependent."""
    k, n = design.columns.shape
    way_out = "or pass prior=priors.Normal(scale)"
    if k > n:
        raise NotUniqueError(
            f"The estimate is not unique: {k} coefficients need at least {k} rows, "
            f"and X has {n}. Check that X has a row for each observation. Use fewer "
            f"of the columns {listed(X.names)}, {way_out}.",
            X.names,
        )
    found = find(design, X)
    if len(found.kept) == k:
        return
    idle = found.idle_directions()
    names = involved(idle, design, X)
    offsets = np.abs(idle) @ np.abs(design.centre / design.scale)
    shifts = np.abs(design.coefficients(idle)[:, 0]) > 1e-6 * offsets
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


def involved(directions: np.ndarray, design: Design, X: Features) -> list[str]:
    """The names of the features that any of these directions uses."""
    used = np.abs(np.atleast_2d(directions)).sum(axis=0)[design.intercept :]
    return [name for name, is_used in zip(X.names, used, strict=True) if is_used]


def merge_for_ridge(design: Design, X: Features) -> Design:
    """The design without its spare columns, for use under a normal prior.

    Of all the slopes that give the same scores, that prior prefers the shortest vector.
    So we can fit the kept columns alone, and share out their coefficients afterwards.
    """
    if design.basis is not None:
        return design  # it has been merged already
    k, n = design.columns.shape
    if k > n and (narrow := wide.row_space(design)):
        return narrow
    # The prior makes the estimate unique, so any doubt can go to independence.
    exact = X._replace(precision=np.minimum(X.precision, EPSILON))
    kept, recipes = find(design, exact, huge=100)
    if len(kept) == k:
        return design
    if not kept:  # every column is zero, and one of them will do to say so
        kept, recipes = [0], np.eye(1, k)
    first, scale = int(design.intercept), design.scale
    in_units = recipes[first:] * scale / scale[kept[first:], None]
    shortest = np.linalg.solve(in_units @ in_units.T, np.eye(len(in_units)))
    basis = np.zeros((len(scale), len(kept)))
    basis[:, first:] = scale[:, None] * (in_units.T @ shortest) / scale[kept[first:]]
    if design.intercept:
        basis[0] = np.eye(len(kept))[0] - recipes[0] @ basis
    return replace(design, columns=design.columns[kept], basis=basis)
