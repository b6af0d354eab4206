"""Trend and season from statsmodels. Decomposing models and `decompose` both call this."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, Ints, first_and_last, observed_mean, ratio
from rollcast.forecasting.series.gaps import fill_gaps

MAX_UNDATED_SEASON = 400


class Classical(NamedTuple):
    """Both are (series, time). A series that could not be decomposed is NaN throughout.

    `trend` spans each series' observations. `seasonal` covers every column, and those `ahead`.
    """

    trend: Floats
    seasonal: Floats


def spans(values: Floats) -> tuple[Ints, Ints]:
    """Each series' first observed column, and the periods from there to its last."""
    seen: Bools = ~np.isnan(values)
    first, last = first_and_last(seen)
    return first, (last + 1 - first) * seen.any(axis=1)


def repeating_lag(values: Floats) -> list[int]:
    """Where no calendar says: the first high peak in the autocorrelation of the changes."""
    from scipy.signal import fftconvolve, find_peaks

    changes = np.diff(values, axis=1)
    changes = np.nan_to_num(changes - observed_mean(changes, axis=1)[:, None])
    if (longest := min(values.shape[1] // 2, MAX_UNDATED_SEASON)) < 3:
        return []
    products = fftconvolve(changes, changes[:, ::-1], axes=1)[:, changes.shape[1] - 1 :]
    correlation = observed_mean(ratio(products[:, : longest + 1], products[:, :1]), axis=0)
    lags, peaks = find_peaks(correlation, height=max(0.1, 3 / np.sqrt(changes.size)))
    heights = peaks["peak_heights"]
    return lags[heights >= 0.8 * heights.max(initial=0)][:1].tolist()


def classical(values: Floats, *, season: int, multiplicative: bool, ahead: int = 0) -> Classical:
    """Moving-average decomposition. It needs two seasons, and to multiply, values above zero."""
    from statsmodels.tsa.seasonal import seasonal_decompose

    trend = np.full(values.shape, np.nan)
    pattern = np.full((len(values), season), np.nan)
    first, length = spans(values)
    filled = fill_gaps(values, season=season)
    usable = (length >= 2 * season) & (season > 1)
    if multiplicative:
        # A filled gap can touch zero where no observation does.
        filled = np.maximum(filled, np.fmin.reduce(values, axis=1, keepdims=True))
        usable &= ~(values <= 0).any(axis=1)
    # statsmodels takes many series at once if they are equally long.
    for size in np.unique(length[usable]):
        rows = np.flatnonzero(usable & (length == size))[:, None]
        columns = first[rows] + np.arange(size)
        parts = seasonal_decompose(
            filled[rows, columns].T,
            "multiplicative" if multiplicative else "additive",
            period=season,
            extrapolate_trend="period",
        )
        trend[rows, columns] = parts.trend.T
        pattern[rows, columns[:, :season] % season] = parts.seasonal[:season].T
    if multiplicative:
        # The trend is extended to the ends by a straight line, which may cross zero.
        crossed = (trend <= 0).any(axis=1)
        trend[crossed] = pattern[crossed] = np.nan
    return Classical(trend, pattern[:, np.arange(values.shape[1] + ahead) % season])


def loess_seasons(
    series: Floats, *, seasons: Sequence[int], window: int, robust: bool, ahead: int = 0
) -> Floats:
    """One series' STL component for each rising season length, (seasons, time + ahead).

    Each repeats its last cycle after the last observation. One that the series does not
    cover more than twice is zero.
    """
    from statsmodels.tsa.seasonal import MSTL

    (first,), (length,) = spans(series[None])
    components = np.zeros((len(seasons), len(series) + ahead))
    covered = [season for season in seasons if length > 2 * season]
    if covered:
        filled = fill_gaps(series[None, first : first + length], season=covered[0])[0]
        windows = [window + 4 * rank for rank in range(len(covered))]
        # Degree 0, as in R. A local line overshoots in the last cycle, which is the one repeated.
        options = {"robust": robust, "seasonal_deg": 0}
        fit = MSTL(filled, periods=covered, windows=windows, stl_kwargs=options).fit()
        found = np.atleast_2d(fit.seasonal.T)
        for component, season, past in zip(components, covered, found, strict=False):
            future = np.resize(past[-season:], len(component) - first - length)
            component[first:] = np.concatenate([past, future])
    return components
