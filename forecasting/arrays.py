"""Array types, and arithmetic on arrays with gaps that raises no warnings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def ratio(numerator: Any, denominator: Any) -> Floats:
    """Division that gives NaN where the denominator is zero."""
    return np.asarray(numerator / np.where(denominator != 0, denominator, np.nan))


def observed_mean(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """The mean of the values that are not NaN; NaN where there are none."""
    seen = ~np.isnan(values)
    return ratio(np.where(seen, values, 0).sum(axis=axis), seen.sum(axis=axis))


def first_and_last(seen: Bools) -> tuple[Ints, Ints]:
    """Each row's first and last true column. A row with none spans them all."""
    return seen.argmax(axis=1), seen.shape[1] - 1 - seen[:, ::-1].argmax(axis=1)


def sorted_distinct(values: NDArray[Any]) -> NDArray[Any]:
    """`np.unique` by sorting. Its hashing is many times slower on millions of distinct values."""
    return np.unique(values, return_counts=True)[0]
