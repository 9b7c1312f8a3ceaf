"""The design matrix, in coordinates that suit the solver. See lessons 5 and 7.

A change of origin or units changes the coefficients but not the model. So we centre
each feature, scale it into [−1, 1], fit there, and translate the answer back.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlcore import inputs, linear
from mlcore.errors import InputError
from mlcore.linear import CACHED, blocks
from mlcore.tables import Features


@dataclass(eq=False)
class Design:
    """The design's columns, and the way back to the caller's coefficients.

    ``columns[j]`` is the j-th column, so scores are ``theta @ columns``. The first is
    the column of ones, if there is an intercept. Once the columns have been mixed,
    ``basis @ theta`` gives the coefficients of the unmixed ones.
    """

    columns: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    intercept: bool
    basis: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.extent = np.abs(self.centre) + self.scale  # no entry of X is larger

    def centred_coefficients(self, theta: np.ndarray) -> np.ndarray:
        """The slopes in the caller's units, after the score at the centre."""
        return (theta if self.basis is None else theta @ self.basis.T) / self.scale

    def coefficients(self, theta: np.ndarray) -> np.ndarray:
        """The caller's coefficients, for one theta or for each row of them."""
        coef = self.centred_coefficients(theta)
        if self.intercept:
            coef.T[0] -= self.centre @ coef.T
        return coef

    @cached_property
    def slope_gram(self) -> np.ndarray:
        """The matrix S that makes θᵀSθ the sum of the caller's squared slopes."""
        if self.basis is None:
            is_slope = np.arange(len(self.scale)) >= self.intercept
            return np.diag(is_slope / self.scale**2)
        return linear.gram((self.basis.T / self.scale)[:, self.intercept :])

    @cached_property
    def gram(self) -> np.ndarray:
        """Σ x̃ x̃ᵀ over the rows."""
        return linear.gram(self.columns)

    @cached_property
    def log_volume(self) -> float:
        """ln |det| of the map from theta to the caller's coefficients."""
        mixing = 0.0 if self.basis is None else np.linalg.slogdet(self.basis)[1]
        return float(mixing - np.log(self.scale).sum())

    def spans(self, other: "Design") -> bool:
        """Whether our columns can reproduce each of the other's."""
        recipes = np.linalg.lstsq(self.columns.T, other.columns.T, rcond=None)[0]
        errors = np.abs(recipes.T @ self.columns - other.columns).max(axis=1)
        return bool((errors < 1e-5 * other.typical_sizes() + 1e-13).all())

    def typical_sizes(self) -> np.ndarray:
        """A middling size for each column's entries, which no outlier can sway."""
        sizes = (np.abs(column[column != 0]) for column in self.columns)
        # Of two middle values, this takes the smaller.
        return np.array([-middle(-size) if size.size else 1.0 for size in sizes])

    @cached_property
    def is_clearly_independent(self) -> bool:
        """Whether no column comes near to being a combination of the others."""
        return bool(linear.invert(self.gram)[1])

    def only(self, used: np.ndarray) -> "Design":
        """The design with just these unmixed columns, which include any intercept."""
        if used.all():
            return self
        parts = self.columns[used], self.centre[used], self.scale[used]
        return Design(*parts, self.intercept)

    def mixed(self, mixture: np.ndarray) -> tuple["Design", np.ndarray, np.ndarray]:
        """The design of these mixtures, each divided by its reach into [−1, 1].

        With it come the mixtures as divided, and the reaches.
        """
        columns = mixture.T @ self.columns
        reach = np.abs(columns).max(axis=1)
        reach[reach == 0] = 1
        columns /= reach[:, None]
        mixture = mixture / reach
        basis = mixture if self.basis is None else self.basis @ mixture
        return replace(self, columns=columns, basis=basis), mixture, reach


def design_columns(X: Features, intercept: bool) -> np.ndarray:
    """The columns of the design matrix just as the caller gave them."""
    X.check_finite()
    return np.vstack(
        [np.ones((int(inputs.flag(intercept, "intercept")), len(X.values))), X.values.T]
    )


def standardise(X: Features, intercept: bool) -> Design:
    """Copy X into a design, checking on the way that it is finite."""
    intercept = inputs.flag(intercept, "intercept")
    n, d = X.values.shape
    if d + intercept == 0:
        raise InputError("X has no columns and there is no intercept: nothing to fit.")
    columns = np.empty((intercept + d, n))
    centre, scale = np.zeros(intercept + d), [1.0] * intercept
    if intercept:
        columns[0] = 1.0
        centre[1:] = middle(X.values)
    features, origins = columns[intercept:], centre[intercept:, None]
    for rows in blocks(n, 4096):
        np.subtract(X.values[rows].T, origins, out=features[:, rows])
    for some in blocks(d, 1 + CACHED // n):
        block = features[some]
        if X.remainder is not None:
            block += X.remainder.T[some]
        scales = _scales(block, X, X.names[some])
        block *= np.reciprocal(scales)[:, None]
        scale += scales
    return Design(columns, centre, np.array(scale), intercept)


def _scales(centred: np.ndarray, X: Features, names: tuple[str, ...]) -> list[float]:
    """What to divide each of these columns by, to bring it into [−1, 1]."""
    scales = []
    highs, lows = centred.max(axis=1).tolist(), centred.min(axis=1).tolist()
    for name, high, low in zip(names, highs, lows, strict=True):
        reach = max(high, -low)
        if reach and not 1e-100 <= reach <= 1e100:
            X.check_finite()
            raise InputError(
                f"Column {name!r} of X varies by more than 1e100 or less than 1e-100. "
                "Express it in other units."
            )
        scales.append(power_of_two(reach))
    return scales


def middle(values: np.ndarray) -> np.ndarray:
    """The median of up to 32 rows, for each column.

    Unlike a mean it ignores outliers, and it is one of the values, so that subtracting
    it from nearby values involves no rounding.
    """
    sample = values[:: 1 + len(values) // 32].copy()
    sample.sort(axis=0)
    return sample[len(sample) // 2]


def power_of_two(size: float) -> float:
    """The next power of two above the size (1 for 0), which divides exactly."""
    return 2.0 ** math.frexp(size)[1]
