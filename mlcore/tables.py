"""Read the table X, and check it together with y and the weights.

Data frames are recognised by how they behave, so neither pandas nor polars is imported.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from mlcore import inputs
from mlcore.errors import InputError, listed


class Features(NamedTuple):
    """The table X. Its values may be the caller's own array, so are never written."""

    values: np.ndarray
    names: tuple[str, ...]
    named: bool
    precision: np.ndarray  # each column's relative rounding error, as it was stored
    remainder: np.ndarray | None = None  # what float64 lost of any huge integers

    def pick(self, rows: Any = slice(None), columns: Any = None) -> "Features":
        """Some of the rows, or the columns where ``columns`` is true."""
        if columns is None:
            columns = np.ones(len(self.names), bool)
        return Features(
            self.values[rows][:, columns],
            tuple(compress(self.names, columns)),
            self.named,
            self.precision[columns],
            None if self.remainder is None else self.remainder[rows][:, columns],
        )

    def rounding(self, precision: np.ndarray | float) -> np.ndarray:
        """This relative rounding error for each column, but 0 for whole numbers."""
        whole = (self.values == np.rint(self.values)).all(axis=0)
        # Past 2⁵¹ a float is whole whether or not it was rounded.
        small = np.abs(self.values).max(axis=0) <= np.float64(2**51)
        exact = whole & (small | (self.precision == 0))
        return np.where(exact, 0.0, precision)

    def check_finite(self) -> None:
        """Raise InputError about the first column that has a gap or an infinity."""
        if not np.isfinite(self.values).all():
            for name, values in zip(self.names, self.values.T, strict=True):
                inputs.finite(values, f"Column {name!r} of X")


class Data(NamedTuple):
    """Checked data for a fit, less the rows of weight 0, which ``kept`` leaves out."""

    X: Features
    y: np.ndarray
    weights: np.ndarray | None
    kept: np.ndarray | None = None
    index: Any = None  # pandas' labels for the rows

    def weighted(self, weights: np.ndarray) -> "Data":
        """These data with weights, and without the rows whose weight is 0."""
        kept, table = weights > 0, self.X
        if not kept.all():
            table.check_finite()
            table = table.pick(rows=kept)
        return Data(table, self.y[kept], weights[kept], kept, self.index)


def data(
    X: Any, y: Any, weights: Any, read: Callable[..., np.ndarray], needs_y: bool = True
) -> Data:
    """Check X, y and weights together. ``read`` checks the outcomes for one model."""
    index = inputs.same_rows(X=X, y=y, weights=weights)
    table = features(X)
    if y is None and not needs_y:
        y = np.zeros(len(table.values))
    y = read(inputs.column(y, "y", len(table.values)))
    checked = Data(table, y, None, None, index)
    if weights is None:
        return checked
    return checked.weighted(
        inputs.frequencies(inputs.column(weights, "weights", len(y)))
    )


def features(X: Any, wanted: Sequence[str] | None = None) -> Features:
    """Read X. If it has column names, pick out the wanted ones in their order."""
    if type(X) is not np.ndarray:
        if hasattr(X, "collect"):
            raise InputError("X is a lazy frame. Pass X.collect() instead.")
        if isinstance(X, Mapping):
            return _from_columns(X, list(X), wanted)
        if hasattr(X, "columns"):
            return _from_columns(X, list(np.asarray(X.columns, object)), wanted)
        if getattr(X, "name", None) not in (None, ""):
            return _from_columns({X.name: X}, [X.name], wanted)
        _refuse_category(X, "X")
    table = inputs.array(X, "X")
    if table.dtype.names:
        return _from_columns(table, list(table.dtype.names), wanted)
    if table.ndim > 2:
        raise InputError(f"X has shape {table.shape}. Give it as rows and columns.")
    if table.ndim < 2:
        table = table.reshape(-1, 1)
    if len(table) == 0:
        raise InputError("X is empty. At least one row of data is needed.")
    names = _default_names(table.shape[1])
    if table.dtype.kind not in "biuf":
        columns = dict(zip(names, table.T, strict=True))
        return _from_columns(columns, list(names), None)._replace(named=False)
    precision = np.array([_precision(table.dtype)] * len(names))
    return Features(table, names, False, precision, remainder(table))


def remainder(values: np.ndarray) -> np.ndarray | None:
    """What rounding to float64 takes off integers past 2⁵³, or None if there are none.

    Timestamps in nanoseconds are that large. Their remainder is added back after
    centring, when there is room for it.
    """
    if values.dtype.kind not in "iu" or not np.abs(values).max(initial=0) > 2**53:
        return None
    low = values % 2048  # the rest has at most 53 bits, and so is exact as a float
    return ((values - low).astype(float) - values.astype(float)) + low


def _from_columns(X: Any, keys: list[Any], wanted: Sequence[str] | None) -> Features:
    has = [str(key) for key in keys]
    names = tuple(has if wanted is None else wanted)
    key_of = dict(zip(has, keys, strict=True))
    if len(key_of) < len(has) and (twice := {n for n in names if has.count(n) > 1}):
        raise InputError(f"X has {listed(sorted(twice))} twice. Rename or drop one.")
    if absent := [name for name in names if name not in key_of]:
        raise InputError(
            f"X lacks {listed(absent)}, which the fit used. It has {listed(has)}. For "
            "one row of a frame, write frame.iloc[[i]]."
        )
    if not names:
        return features(np.empty((0 if isinstance(X, Mapping) else len(X), 0)))
    if wanted is None and (whole := _from_plain_frame(X, names)):
        return whole

    given = {f"Column {name!r} of X": X[key_of[name]] for name in names}
    if isinstance(X, Mapping):
        inputs.same_rows(**given)
    columns: list[np.ndarray] = []
    for name, values in given.items():
        _refuse_category(values, name)
        values = np.atleast_1d(inputs.array(values, name))
        values = inputs.column(values, name, len(columns[0]) if columns else None)
        is_plain = values.dtype.kind in "biuf"
        columns.append(values if is_plain else inputs.numbers(values, name))
    precision = np.array([_precision(values.dtype) for values in columns])
    table = Features(np.array(columns, float).T, names, True, precision)
    lost = [remainder(values) for values in columns]
    if all(part is None for part in lost):
        return table
    lost = [np.zeros(len(columns[0])) if part is None else part for part in lost]
    return table._replace(remainder=np.array(lost).T)


def _from_plain_frame(X: Any, names: tuple[str, ...]) -> Features | None:
    """A pandas frame of plain numbers can be read whole, and often with no copy."""
    if not hasattr(X, "iloc") or len(X) == 0:
        return None
    types = X.dtypes.tolist()
    if not all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in types):
        return None
    values = X.to_numpy(float)
    integers = [kind.kind in "iu" for kind in types]
    if any(integers) and np.abs(values[:, integers]).max(initial=0) >= 2**53:
        return None
    return Features(values, names, True, np.array([_precision(t) for t in types]))


def _refuse_category(values: Any, name: str) -> None:
    """The codes of a pandas category look like numbers, but do not measure anything."""
    if hasattr(getattr(values, "dtype", None), "ordered"):
        raise InputError(f"{name} is a category, from row 0 on. {inputs.TEXT}")


@lru_cache(maxsize=8)
def _default_names(d: int) -> tuple[str, ...]:
    return ("x",) if d == 1 else tuple(f"x{j + 1}" for j in range(d))


@cache
def _precision(kind: np.dtype) -> float:
    return max(float(np.finfo(kind).eps), inputs.EPSILON) if kind.kind == "f" else 0.0
