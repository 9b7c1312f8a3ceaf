"""Check what the caller gives to ``mle.fit``."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mlcore._inputs import arrays
from mlcore.errors import InputError, listed


def read(start: Any, bounds: Any) -> tuple[tuple[str, ...], Any, Any, Any]:
    """The parameters' names, starting values, lower bounds and upper bounds."""
    bounds = {} if bounds is None else bounds
    if not (isinstance(start, Mapping) and start and isinstance(bounds, Mapping)):
        raise InputError(
            "Give each parameter by name, as in mle.fit(log_likelihood, {'rate': 1}, "
            "bounds={'rate': (0, None)})."
        )
    if unknown := [name for name in bounds if name not in start]:
        raise InputError(f"bounds has {listed(unknown)}, which start does not.")
    rows = []
    for name, value in start.items():
        pair = bounds.get(name, (None, None))
        if np.ndim(value) or np.shape(pair) != (2,):
            raise InputError(
                f"{name!r} needs one number to start from, and any bounds as a pair "
                "(low, high). For several numbers, use a parameter for each."
            )
        value = float(arrays.finite(value, f"The start of {name!r}"))
        low = -np.inf if pair[0] is None else pair[0]
        high = np.inf if pair[1] is None else pair[1]
        if not low < value < high:
            raise InputError(f"{name!r} must start strictly between {low} and {high}.")
        rows.append((value, low, high))
    values, lows, highs = np.array(rows, float).T
    return tuple(start), values, lows, highs


def first_values(
    function: Callable[..., Any], names: tuple[str, ...], values: np.ndarray
) -> np.ndarray:
    """Each observation's log-likelihood at the start."""
    named = dict(zip(names, values, strict=True))
    start = ", ".join(f"{name} = {value:g}" for name, value in named.items())
    if not callable(function):
        raise InputError("Pass the function itself, with no brackets after its name.")
    try:
        inspect.signature(function).bind(**named)
    except TypeError as error:
        raise InputError(
            f"log_likelihood must be a function of {listed(names)}, by name: {error}."
        ) from None
    try:
        result = function(**named)
    except (ArithmeticError, ValueError) as error:  # as from math.log(0)
        raise InputError(
            f"log_likelihood fails at the start, {start}: {error}. Check the formula, "
            "and start from values that the model allows."
        ) from error
    if np.ndim(result) == 0:
        way_out = ", so leave out any sum" * (np.asarray(result).dtype.kind == "f")
        raise InputError(
            f"log_likelihood returned {result}. It must return an array with one value "
            f"for each observation{way_out}."
        )
    each = arrays.numbers(arrays.column(result, "log_likelihood's result"), "It")
    if not np.isfinite(each).all():
        row = np.isfinite(each).argmin()
        raise InputError(
            f"log_likelihood gives {each[row]} in row {row} (counting from 0) at the "
            f"start, {start}. That observation is impossible there, or the formula "
            "breaks down. Start from more plausible values, and check the data for a "
            "missing value."
        )
    return each


def require_logarithms(hill: Any) -> None:
    """Refuse probabilities. Far from the start they die away, but never go below 0."""
    if hill.outcomes.y.min() < 0:
        return
    far = np.diag(np.where(hill.bounds.any, 30, 1e6 * (1 + np.abs(hill.origin))))
    values = [hill.each(x) for x in hill.coefficients(np.vstack([far, -far]))]
    if 0 <= np.fmin.reduce(values, axis=None) < 1e-9:
        raise InputError(
            "log_likelihood is never negative, even far from the start, so it seems to "
            "give probabilities or densities. Return their logarithms, with no minus "
            "sign: use np.log, or logpdf and logpmf in place of pdf and pmf."
        )
