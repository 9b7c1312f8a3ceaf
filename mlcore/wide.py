"""Ridge with more columns than rows, in as many coordinates as rows. See lesson 8.

Any part of the slopes that is perpendicular to the rows moves no score, so a normal
prior sets it to zero. We can therefore describe each row along perpendicular axes that
span the rows, fit there, and turn the slopes back. With an intercept, only differences
between rows count.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlcore import linear
from mlcore.design import Design


@dataclass(eq=False, kw_only=True)
class RowSpace(Design):
    """A design along the axes ``whitener @ rows``, which are costly to multiply out.

    ``basis @ theta`` gives any intercept, and then the slopes along those axes.
    """

    basis: np.ndarray
    rows: np.ndarray  # in the caller's units, measured from the origin
    whitener: np.ndarray
    origin: np.ndarray  # measured from the centre

    def centred_coefficients(self, theta: np.ndarray) -> np.ndarray:
        """The slopes in the caller's units, after the score at the centre."""
        along, first = theta @ self.basis.T, int(self.intercept)
        slopes = along[..., first:] @ self.whitener @ self.rows
        at_centre = along[..., :first] - slopes @ self.origin[:, None]
        return np.concatenate([at_centre, slopes], axis=-1)

    @cached_property
    def slope_gram(self) -> np.ndarray:
        """Turning the axes leaves the length of the slopes as it was."""
        return linear.gram(self.basis[self.intercept :].T)


def row_space(design: Design) -> RowSpace | None:
    """The design along such axes, or None unless its rows are clearly independent."""
    first = int(design.intercept)
    rows = np.multiply(design.columns[first:].T, design.scale[first:], order="C")
    seen: dict[bytes, int] = {}  # a repeated row, as in a bootstrap, adds no axis
    copy_of = [seen.setdefault(row.tobytes(), len(seen)) for row in rows]
    if len(seen) < len(rows):
        rows = rows[np.unique(copy_of, return_index=True)[1]]
    origin = rows[0] * first
    rows = rows[first:]
    rows -= origin
    products = rows @ rows.T
    W = linear.whitener(products) if len(rows) else None
    if W is None or not linear.inflation(W, products).max() < 1e5:
        return None

    columns = np.zeros((len(seen), len(seen)))
    columns[:first], columns[first:, first:] = 1.0, W @ products
    columns = columns.take(copy_of, axis=1)
    reach = np.abs(columns).max(axis=1)
    return RowSpace(
        columns / reach[:, None],
        design.centre,
        design.scale,
        design.intercept,
        basis=np.diag(1 / reach),
        rows=rows,
        whitener=W,
        origin=origin,
    )
