"""The design matrix, in coordinates that suit the arithmetic.

A change of origin or units changes the coefficients but not the model. So we centre
each feature, scale it into [−1, 1], fit there, and translate the answer back.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from mlcore._inputs import arrays
from mlcore._inputs.arrays import EPSILON
from mlcore._inputs.tables import Table
from mlcore._numerics import linalg
from mlcore.errors import InputError


@dataclass(eq=False)
class Design:
    """Our own copy of the features, and the way back to the caller's coefficients.

    Column j of ``X`` is (the caller's column − centre[j]) / scale[j], and the first is
    all ones if there is an intercept. Once the columns have been mixed, ``basis @
    theta`` gives the coefficients of the unmixed ones. A Gaussian outcome has units
    too, and is fitted as (y − origin) / unit.
    """

    X: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    precision: np.ndarray  # each column's relative rounding error, as it was stored
    intercept: bool
    heading: Table  # the caller's table without its values: names and row numbers
    basis: np.ndarray | None = None
    origin: float = 0.0
    unit: float = 1.0

    def rescaled(self, y: np.ndarray) -> np.ndarray:
        """The outcomes as they are fitted."""
        return (y - self.origin) / self.unit if self.origin or self.unit != 1 else y

    def unmixed(self, theta: np.ndarray) -> np.ndarray:
        """The coefficients of the columns as they were before any mixing."""
        return theta if self.basis is None else theta @ self.basis.T

    def changes(self, theta: np.ndarray) -> np.ndarray:
        """What a change in theta, or each row of them, does to the coefficients."""
        change = self.unmixed(theta) * (self.unit / self.scale)
        if self.intercept:
            change[..., 0] -= change @ self.centre
        return change

    def coefficients(self, theta: np.ndarray) -> np.ndarray:
        """The caller's coefficients, for one theta or for each row of them."""
        coef = self.changes(theta)
        coef[..., 0] += self.origin
        return coef + 0.0  # so that the lasso's zeros carry no minus sign

    def scores(self, theta: np.ndarray, values: np.ndarray) -> np.ndarray:
        """The scores of new rows in the caller's units, centred to save digits."""
        coef, first = self.unmixed(theta) * (self.unit / self.scale), self.intercept
        at_centre = coef[..., :1] * first + self.origin
        return at_centre + coef[..., first:] @ (values - self.centre[first:]).T

    @cached_property
    def slope_units(self) -> np.ndarray:
        """The caller's slope for a unit of unmixed theta, and 0 for the intercept."""
        units = self.unit / self.scale
        units[: self.intercept] = 0
        return units

    @cached_property
    def squared_slopes(self) -> np.ndarray:
        """The matrix S that makes θᵀSθ the sum of the caller's squared slopes."""
        if self.basis is None:
            return np.diag(self.slope_units**2)
        slopes = self.slope_units[:, None] * self.basis
        return slopes.T @ slopes

    @property
    def is_wide(self) -> bool:
        """Whether there are more coefficients than rows."""
        return self.X.shape[1] > len(self.X) and self.basis is None

    @cached_property
    def gram(self) -> np.ndarray:
        """XᵀX."""
        return self.X.T @ self.X

    @cached_property
    def blur(self) -> float:
        """A bound on the rounding error in any unmixed entry, as it was stored."""
        return (self.precision * (np.abs(self.centre) / self.scale + 1)).max()

    @cached_property
    def is_clearly_independent(self) -> bool:
        """Whether no column comes near to being a combination of the others."""
        return self.blur < 1e-4 and linalg.invert(self.gram)[1] < linalg.CLEAR

    @cached_property
    def rounding(self) -> np.ndarray:
        """Each unmixed column's relative rounding error, which whole numbers lack."""
        rounding = self.precision.copy()
        for j, column in enumerate(self.X.T):
            values = column * self.scale[j] + self.centre[j]
            # Past 2⁵¹ a float is whole whether or not it was rounded.
            if (values == np.rint(values)).all() and np.abs(values).max() <= 2**51:
                rounding[j] = 0
        return rounding

    def errors(self, X: np.ndarray) -> np.ndarray:
        """Bounds on the rounding errors in these unmixed rows, storage's and ours."""
        stored = self.rounding * np.abs(X + self.centre / self.scale)
        return stored + EPSILON * np.abs(X)

    @cached_property
    def typical_sizes(self) -> np.ndarray:
        """A fairly large size for each column's entries, which no outlier can sway."""
        typical = np.ones(self.X.shape[1])
        for j, column in enumerate(self.X.T):
            if (sizes := np.abs(column[column != 0])).size:
                place = (len(sizes) - 1) * 3 // 4
                typical[j] = np.partition(sizes, place)[place]
        return typical

    def involved(self, directions: np.ndarray) -> list[str]:
        """The names of the features that any of these unmixed directions uses."""
        used: Any = np.atleast_2d(directions).any(axis=0)
        return list(compress(self.heading.names, used[self.intercept :]))

    def only(self, used: np.ndarray) -> "Design":
        """The design with just these unmixed columns, which include any intercept."""
        return replace(
            self,
            X=self.X[:, used],
            centre=self.centre[used],
            scale=self.scale[used],
            precision=self.precision[used],
            heading=self.heading._replace(names=tuple(self.involved(used))),
        )

    def mixed(self, X: np.ndarray, mixture: np.ndarray) -> tuple["Design", np.ndarray]:
        """The design whose columns are X = self.X @ mixture, brought into [−1, 1].

        With it comes what each column was divided by.
        """
        reach = power_of_two(np.abs(X).max(axis=0))
        basis = self.unmixed((mixture / reach).T).T
        return replace(self, X=np.asfortranarray(X / reach), basis=basis), reach


def copied(table: Table, centred: bool = False, order: Any = "F") -> Design:
    """The design unscaled. It can be centred only if an intercept takes the shift."""
    n, first = len(table.values), table.intercept
    if (k := first + len(table.names)) == 0:
        raise InputError("X has no columns and there is no intercept: nothing to fit.")
    X, (centre, precision) = np.empty((n, k), order=order), np.zeros((2, k))
    centre[first:] = middle(table.values) if centred and first else 0.0
    precision[first:] = table.precision
    # To subtract a whole block of centres is faster than to subtract row by row.
    shifts = np.tile(centre, (min(n, 4096) if order == "C" else 1, 1))
    for rows in linalg.blocks(n, 4096):
        X[rows, :first], X[rows, first:] = 1.0, table.values[rows]
        X[rows] -= shifts[: len(X[rows])]
    heading = table._replace(values=np.empty((0, k - first)))
    return Design(X, centre, np.ones(k), precision, first, heading)


@np.errstate(all="ignore")
def rescale(table: Table) -> Design:
    """The design centred and scaled, with a check on the way that it is finite."""
    design = copied(table, centred=True)
    n, first = len(design.X), design.intercept
    reach = np.empty(len(table.names))
    for some in linalg.blocks(len(reach), 1 + 2**15 // n):  # to stay in the cache
        block = design.X.T[first:][some]
        reach[some] = np.maximum(block.max(axis=1), -block.min(axis=1))
        scale = design.scale[first:][some] = power_of_two(reach[some])
        block *= 1 / scale[:, None]
    for name, size in zip(table.names, reach.tolist(), strict=True):
        if size and not 1e-100 <= size <= 1e100:
            table.check_finite()
            raise InputError(
                f"Column {name!r} of X varies by more than 1e100 or less than 1e-100. "
                "Express it in other units."
            )
    return design


def with_outcome(design: Design, y: np.ndarray) -> Design:
    """The design, with an origin and a unit that bring y into [−1, 1] too."""
    origin = float(middle(y)) * design.intercept
    reach = arrays.positive(np.abs(y - origin).max() or 1.0, "The range of y")
    return replace(design, origin=origin, unit=float(power_of_two(reach)))


def middle(values: np.ndarray) -> np.ndarray:
    """The median of up to 32 rows, for each column.

    Unlike a mean it ignores outliers, and it is one of the values, so that subtracting
    it from nearby values involves no rounding.
    """
    sample = values[:: 1 + len(values) // 32].copy()
    sample.sort(axis=0)
    return sample[len(sample) // 2]


def power_of_two(size: np.ndarray | float) -> np.ndarray:
    """The next power of two above each size (1 for 0), which divides exactly."""
    return np.ldexp(1.0, np.frexp(size)[1])
