"""Read X together with y and the other values that belong to each row."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mlcore._inputs import arrays, labels, tables
from mlcore._inputs.tables import Table
from mlcore.errors import InputError


class Outcomes(NamedTuple):
    """What is known of each row besides its features. These arrays are our own.

    A row's size is its trials, exposure or precision, and y is its outcome per unit
    of size: a share of successes, or a rate. ℓ then has the same form as for plain
    rows, with each counted ``weights`` = frequency × size times.
    """

    y: np.ndarray
    weights: np.ndarray
    frequencies: np.ndarray
    sizes: np.ndarray
    kept: np.ndarray | None = None  # which of the caller's rows have any weight
    index: Any = None  # pandas' labels for the rows
    observed: bool = True  # false for labels that only stand in for their statistics

    @classmethod
    def plain(cls, y: np.ndarray, frequencies: np.ndarray | None = None) -> "Outcomes":
        """Rows of size 1."""
        ones = np.ones(len(y))
        frequencies = ones if frequencies is None else frequencies
        return cls(y, frequencies, frequencies, ones)

    @property
    def n(self) -> float:
        """The number of observations: each row counts as often as it occurred."""
        n = float(self.frequencies.sum())
        return int(n) if n.is_integer() else n

    @property
    def counts(self) -> np.ndarray:
        """The whole numbers that shares or rates came from."""
        return np.rint(self.y * self.sizes)

    def take(self, which: Any) -> "Outcomes":
        """Just these rows or, from a stack of replicates, just these replicates."""
        return Outcomes(*(values[which] for values in self[:4]))

    def equals(self, other: "Outcomes") -> bool:
        """Whether these are the same observations."""
        return all(map(np.array_equal, self[:4], other[:4]))


Data = tuple[Table, Outcomes]
ZEROS = object()  # stands for y where the result does not depend on it


def read(X: Any, y: Any, check: Callable, intercept: bool, **per_row: Any) -> Data:
    """Check the arguments of a fit, and drop the rows that have no weight.

    ``per_row`` holds the frequencies and then any sizes, under the caller's names for
    them. ``check`` is the model's: given y and the sizes or None, it returns a new y.
    """
    index = arrays.same_rows(X=X, y=y, **per_row)
    table = tables.for_model(X, intercept)
    rows = len(table.values)
    frequencies, sizes, *_ = [
        None if values is None else amounts(values, name, rows)
        for name, values in per_row.items()
    ] + [None]
    y = check(np.zeros(rows) if y is ZEROS else arrays.column(y, "y", rows), sizes)
    outcomes = Outcomes.plain(y, frequencies)._replace(index=index)
    if sizes is not None:
        outcomes = outcomes._replace(sizes=sizes, weights=outcomes.frequencies * sizes)
    elif frequencies is None:
        return table, outcomes
    return without_empty_rows(table, outcomes)


def read_many(
    X: Any, Y: Any, weights: Any, trials: Any = None, intercept: bool = True
) -> Data:
    """The same for logistic replicates. Each array has a row for each replicate."""
    table, index = tables.for_model(X, intercept), arrays.same_rows(X=X, trials=trials)
    n = len(table.values)
    sizes = amounts(1 if trials is None else trials, "trials", n)
    Y = labels.shares(_stack(Y, "Y", n, index), None if trials is None else sizes, "Y")
    weights = _stack(np.ones(n) if weights is None else weights, "weights", n, index)
    counts = arrays.not_negative(weights, "weights")
    arrays.paired(Y=Y, weights=counts)
    Y, counts, sizes = np.broadcast_arrays(Y, counts, sizes)
    return table, Outcomes(Y, counts * sizes, counts, sizes)


def _stack(values: Any, name: str, n: int, index: Any) -> np.ndarray:
    stack = arrays.array(values, name)
    if stack.ndim == 1:
        arrays.same_rows(index, **{name: values})
    if stack.ndim not in (1, 2) or stack.shape[-1] != n or stack.size == 0:
        raise InputError(
            f"{name} has shape {stack.shape}. It needs a row for each replicate, "
            f"each as long as X, which has {n} rows."
        )
    return np.atleast_2d(stack)


def without_empty_rows(table: Table, outcomes: Outcomes) -> Data:
    """The rows whose weight is not 0."""
    kept = outcomes.weights > 0
    if kept.all():
        return table, outcomes
    if not kept.any():
        raise InputError("Every weight is 0. At least one row of data is needed.")
    table.check_finite()
    table = table._replace(values=table.values[kept], rows=np.flatnonzero(kept))
    return table, outcomes.take(kept)._replace(kept=kept, index=outcomes.index)


def group_numbers(groups: Any, outcomes: Outcomes) -> np.ndarray:
    """For each row that has any weight, the number of its group."""
    arrays.same_rows(outcomes.index, groups=groups)
    kept = np.ones(len(outcomes.y), bool) if outcomes.kept is None else outcomes.kept
    _, numbers = arrays.categories(arrays.column(groups, "groups", len(kept)), "groups")
    if np.ptp(numbers[kept]) == 0:
        raise InputError("Only one group has any weight. The sandwich needs many.")
    return numbers[kept]


def amounts(values: Any, name: str, rows: int) -> np.ndarray:
    """A new array of numbers from 0 up, one for each row. One number serves for all."""
    values = arrays.array(values, name)
    if values.ndim:
        values = arrays.column(values, name, rows)
    return np.full(rows, arrays.not_negative(values, name))
