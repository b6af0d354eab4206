"""For kernels, in place of NumPy's masks and reductions, which take seconds to compile."""

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.kernels import fast_kernel


@fast_kernel
def observed(series: Floats) -> Floats:
    """A copy of the values that are not NaN."""
    kept, count = np.empty(len(series)), 0
    for t in range(len(series)):
        if not np.isnan(series[t]):
            kept[count] = series[t]
            count += 1
    return kept[:count]


@fast_kernel
def mean_of(values: Floats) -> float:
    total = 0.0
    for t in range(len(values)):
        total += values[t]
    return total / len(values)


@fast_kernel
def deviation_of(values: Floats) -> float:
    mean, squares = mean_of(values), 0.0
    for t in range(len(values)):
        squares += (values[t] - mean) ** 2
    return np.sqrt(squares / len(values))


@fast_kernel
def extremes(values: Floats) -> tuple[float, float]:
    """The least and the greatest value that is not NaN."""
    least, greatest = np.inf, -np.inf
    for t in range(len(values)):
        least = values[t] if values[t] < least else least
        greatest = values[t] if values[t] > greatest else greatest
    return least, greatest


@fast_kernel
def minus(one: Floats, other: Floats) -> Floats:
    """As long as `one`. `other` may be longer, so `minus(x[lag:], x)` gives the changes of x."""
    differences = np.empty(len(one))
    for t in range(len(one)):
        differences[t] = one[t] - other[t]
    return differences
