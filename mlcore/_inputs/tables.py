"""Read the table X.

Data frames are recognised by how they behave, so no library of them is imported.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mlcore._inputs import arrays
from mlcore.errors import InputError, listed


class Table(NamedTuple):
    """The table X. Its values may be the caller's own array, so are never written."""

    values: np.ndarray
    names: tuple[str, ...]
    named: bool  # whether the names are the caller's
    precision: np.ndarray  # each column's relative rounding error, as it was stored
    intercept: bool = False  # whether the model adds a column of ones
    rows: np.ndarray | None = None  # the caller's row numbers, if some were dropped

    def check_finite(self) -> None:
        """Raise InputError about the first column that has a gap or an infinity."""
        if not np.isfinite(self.values).all():
            for name, values in zip(self.names, self.values.T, strict=True):
                arrays.finite(values, f"Column {name!r} of X")


def features(X: Any, wanted: Sequence[str] | None = None) -> Table:
    """Read X. If it has column names, pick out the wanted ones in their order."""
    if hasattr(X, "collect"):
        raise InputError("X is a lazy frame. Pass X.collect() instead.")
    if isinstance(X, Mapping):
        return _from_columns(X, list(X), wanted)
    if hasattr(X, "column_names"):  # Arrow's columns are the data, not the names
        return _from_columns(X, list(X.column_names), wanted)
    if hasattr(X, "columns"):
        return _from_columns(X, list(np.asarray(X.columns, object)), wanted)
    if getattr(X, "name", None) not in (None, ""):
        return _from_columns({X.name: X}, [X.name], wanted)
    if isinstance(X, np.ndarray) and X.dtype.names:
        return _from_columns(X, list(X.dtype.names), wanted)
    _refuse_category(X, "X")
    table = arrays.array(X, "X")
    if table.dtype.names:  # a list of records
        return features(table, wanted)
    if table.ndim > 2:
        raise InputError(f"X has shape {table.shape}. Give it as rows and columns.")
    if table.ndim < 2:
        table = table.reshape(-1, 1)
    if len(table) == 0:
        raise InputError("X is empty. At least one row of data is needed.")
    d = table.shape[1]
    names = ("x",) if d == 1 else tuple(f"x{j + 1}" for j in range(d))
    if table.dtype.kind not in "biuf":
        columns = dict(zip(names, table.T, strict=True))
        return _from_columns(columns, list(names), None)._replace(named=False)
    arrays.require_distinguishable(table, "X")
    return Table(table, names, False, np.full(d, _precision(table.dtype)))


def for_model(X: Any, intercept: Any) -> Table:
    """Read the X of a fit."""
    return features(X)._replace(intercept=arrays.flag(intercept, "intercept"))


def new_rows(X: Any, fitted: Table) -> np.ndarray:
    """The values of X, checked against the columns that a fit used."""
    table = features(X, fitted.names if fitted.named else None)
    if len(table.names) != len(fitted.names):
        raise InputError(
            f"X has {len(table.names)} column(s), and the fit has {len(fitted.names)}: "
            f"{listed(fitted.names)}. A flat list is one column, so write a single row "
            "as [[...]]."
        )
    table.check_finite()
    return table.values


def _from_columns(X: Any, keys: list[Any], wanted: Sequence[str] | None) -> Table:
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
    if wanted is None and hasattr(X, "iloc") and set(X.dtypes) == {np.dtype(float)}:
        return features(X.to_numpy())._replace(names=names, named=True)  # with no copy

    given = {f"Column {name!r} of X": X[key_of[name]] for name in names}
    if isinstance(X, Mapping):
        arrays.same_rows(**given)
    columns: list[np.ndarray] = []
    precision = []
    for name, values in given.items():
        _refuse_category(values, name)
        values = np.atleast_1d(arrays.array(values, name))
        values = arrays.column(values, name, len(columns[0]) if columns else None)
        columns.append(arrays.numbers(values, name))
        precision.append(_precision(values.dtype))
    return Table(np.array(columns).T, names, True, np.array(precision))


def _refuse_category(values: Any, name: str) -> None:
    """The codes of a category look like numbers, but do not measure anything."""
    if hasattr(getattr(values, "dtype", getattr(values, "type", None)), "ordered"):
        raise InputError(f"{name} is a category, from row 0 on. {arrays.TEXT}")


def _precision(kind: np.dtype) -> float:
    return max(float(np.finfo(kind).eps) if kind.kind == "f" else 0, arrays.EPSILON)
