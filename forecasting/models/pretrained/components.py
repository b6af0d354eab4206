"""A rough trend and season of one series, for the network to start from and to correct."""

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.kernels import fast_kernel

CYCLES, CYCLE_DISCOUNT = 8, 0.85
# A cycle this many typical deviations from the others is pulled in to that distance.
FARTHEST = 3.5
# Lags. For each plain int that a kernel is given, numba would compile it once more.
ONE, TWO, FIVE = np.array([1, 2, 5], np.int64)


@fast_kernel
def moving_trend(series: Floats, season: int) -> Floats:
    """The centred mean of one season, continued to both ends along its last slope."""
    count, half = len(series), max(season // 2, 1)
    sums, seen = np.zeros(count + 1), np.zeros(count + 1)
    for t in range(count):
        known = not np.isnan(series[t])
        sums[t + 1], seen[t + 1] = sums[t] + (series[t] if known else 0.0), seen[t] + known
    trend = np.empty(count)
    trend[:] = sums[count] / seen[count]
    if count <= 2 * half:
        return trend
    # An even season takes half of each end point.
    inner = 1 - season % 2
    for t in range(half, count - half):
        low, high = t - half, t + half + 1
        weight = seen[high] - seen[low] + seen[high - inner] - seen[low + inner]
        total = sums[high] - sums[low] + sums[high - inner] - sums[low + inner]
        trend[t] = total / weight if weight else trend[t - 1]
    first, last = half, count - half - 1
    span = min(2 * half, last - first)
    for step in range(1, half + 1):
        share = step / (2 * half)
        trend[first - step] = trend[first] - share * (trend[first + span] - trend[first])
        trend[last + step] = trend[last] + share * (trend[last] - trend[last - span])
    return trend


@fast_kernel
def season_of(detrended: Floats, season: int) -> tuple[Floats, Floats]:
    """The coming cycle's pattern, and for each period the pattern by the other cycles alone.

    Leaving a period out keeps its own noise from passing for season.
    """
    count = len(detrended)
    pattern, others = np.zeros(season), np.zeros(count)
    if season == 1:
        return pattern, others
    start, middles, scratch = max(count - CYCLES * season, 0), np.zeros(season), np.empty(CYCLES)
    room, roots, seen = np.empty(CYCLES), 0.0, 0.0
    for phase in range(season):
        cycles = range(start + (count + phase - start) % season, count, season)
        column = room[: len(cycles)]
        for place, t in enumerate(cycles):
            column[place] = detrended[t]
        middles[phase] = middle = median(column, scratch)
        for value in column:
            if not np.isnan(value) and value != middle:
                roots, seen = roots + np.sqrt(abs(value - middle)), seen + 1
    limit = FARTHEST * (roots / max(seen, 1.0)) ** 2
    for phase in range(season):
        low, high = middles[phase] - limit, middles[phase] + limit
        total = weights = 0.0
        for leaving_out in (False, True):
            weight = 1.0
            for t in range(count + phase - season, -1 if leaving_out else start - 1, -season):
                if t < start or np.isnan(detrended[t]):
                    others[t] = pattern[phase]
                    continue
                part = weight * min(max(detrended[t], low), high)
                if not leaving_out:
                    total, weights = total + part, weights + weight
                elif weights > weight:
                    others[t] = (total - part) / (weights - weight)
                weight *= CYCLE_DISCOUNT
            pattern[phase] = total / weights if weights else 0.0
    return pattern, others


@fast_kernel
def median(values: Floats, scratch: Floats) -> float:
    """Of the few values that are not NaN, sorted into `scratch`."""
    count = 0
    for value in values:
        if not np.isnan(value):
            place = count
            while place and scratch[place - 1] > value:
                scratch[place] = scratch[place - 1]
                place -= 1
            scratch[place] = value
            count += 1
    return (scratch[count // 2] + scratch[(count - 1) // 2]) / 2 if count else np.nan


@fast_kernel
def recent_mean(values: Floats, span: int) -> float:
    """Of the last `span` values that are not NaN."""
    total = count = 0.0
    for t in range(len(values) - 1, -1, -1):
        if not np.isnan(values[t]):
            total, count = total + values[t], count + 1
            if count == span:
                break
    return total / count


@fast_kernel
def smoothed(values: Floats, discount: float) -> float:
    """A mean in which each value counts `discount` times the one after it."""
    total = weight = 0.0
    for value in values:
        total, weight = discount * total + value, discount * weight + 1
    return total / weight


@fast_kernel
def typical_change(series: Floats, lag: int, span: int) -> float:
    """The size of the last `span` changes, by their square roots so that a shock counts little."""
    total = count = 0.0
    for t in range(max(lag, len(series) - span), len(series)):
        change = abs(series[t] - series[t - lag])
        if not np.isnan(change):
            total, count = total + np.sqrt(change), count + 1
    return (total / count) ** 2 if count else np.nan


@fast_kernel
def compressed(series: Floats, season: int) -> tuple[Floats, float]:
    """`asinh(series / knee)`, and the knee: a logarithm at the usual size, and straight near zero.

    The more a series is zero or negative, the straighter it stays.
    """
    discount = 1 - 1 / (2 * max(season, 6))
    roots = sized = zeros = 0.0
    negative = False
    for value in series:
        if not np.isnan(value):
            zeros = discount * zeros + (1 - discount) * (value == 0)
            negative |= value < 0
            if value != 0:
                roots, sized = discount * roots + np.sqrt(abs(value)), discount * sized + 1
    knee = (roots / sized) ** 2 * (0.2 + 2 * zeros + 3 * negative) if sized else 1.0
    result = np.empty(len(series))
    for t in range(len(series)):
        result[t] = np.arcsinh(series[t] / knee)
    return result, knee
