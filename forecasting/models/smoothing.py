"""Compiled building blocks of exponential smoothing and Theta. Gaps are NaN throughout."""

from abc import abstractmethod

import numpy as np
from numba import njit

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.kernels import fast_kernel
from rollcast.forecasting.models.loops import mean_of
from rollcast.forecasting.models.protocol import Model, State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads
from rollcast.forecasting.series.oddities import mended
from rollcast.forecasting.timeline import Timeline

ALPHA, BETA, GAMMA, LONG_GAMMA, PHI = range(5)
CHUNK_CELLS = 20_000


class Smoother(Model):
    """A model with nothing to learn, whose kernel forecasts each row of an array alone."""

    @abstractmethod
    def extend(self, values: Floats, timeline: Timeline, horizon: int, *, variants: bool) -> Floats:
        """(series, time) -> (series, paths, horizon), on the calling thread.

        The first path is the forecast. Any `variants` are what other assumptions would give.
        """

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        forecasts = np.empty((len(panel), horizon))

        def fill(rows: slice) -> None:
            values = mended(panel.values[rows], season=panel.season)
            forecasts[rows] = self.extend(values, panel.timeline, horizon, variants=False)[:, 0]

        map_threads(fill, chunks(len(panel), max(CHUNK_CELLS // max(panel.length, 1), 1)))
        return forecasts


@fast_kernel
def smooth(
    series: Floats, grid: Floats, level: Floats, trend: Floats, season: Floats, long_season: Floats
) -> Floats:
    """Run every parameter set through the additive recursion. Returns their summed squared errors.

        e = y - (l + phi b + s + S)
        l <- l + phi b + alpha e,  b <- phi b + beta e,  s <- s + gamma e,  S <- S + long_gamma e

    `grid` is (parameters, sets). The states are (sets,) or (season length, sets), and are updated
    in place. Sets are the innermost loop, so that it compiles to vector instructions.
    """
    alpha, beta, phi = grid[ALPHA], grid[BETA], grid[PHI]
    gamma, long_gamma = grid[GAMMA], grid[LONG_GAMMA]
    squares, errors = np.zeros(len(level), level.dtype), np.zeros(len(level), level.dtype)
    for t in range(len(series)):
        y, short, long = series[t], season[t % len(season)], long_season[t % len(long_season)]
        # Separate loops: with every array in one, the compiler's overlap checks give up.
        for k in range(len(level)):
            trend[k] *= phi[k]
            level[k] += trend[k]
        if np.isnan(y):
            continue
        for k in range(len(level)):
            errors[k] = y - level[k] - short[k] - long[k]
            squares[k] += errors[k] * errors[k]
        _add_scaled(level, alpha, errors)
        _add_scaled(trend, beta, errors)
        if len(season) > 1:
            _add_scaled(short, gamma, errors)
        if len(long_season) > 1:
            _add_scaled(long, long_gamma, errors)
    return squares


@njit(inline="always")
def _add_scaled(state: Floats, rate: Floats, errors: Floats) -> None:
    for k in range(len(state)):
        state[k] += rate[k] * errors[k]


@fast_kernel
def line(series: Floats) -> tuple[float, float]:
    """Least-squares intercept, at the first position, and slope."""
    n = times = values = squares = products = 0.0
    for t in range(len(series)):
        if not np.isnan(series[t]):
            n += 1
            times += t
            values += series[t]
            squares += t * t
            products += t * series[t]
    slope = (n * products - times * values) / (n * squares - times * times) if n > 1 else 0.0
    return (values - slope * times) / max(n, 1.0), slope


@fast_kernel
def moving_average(series: Floats, period: int) -> Floats:
    """The centred mean over one period. NaN at the ends, and where most of it is missing."""
    totals, counts = np.zeros(len(series) + 1), np.zeros(len(series) + 1)
    for t in range(len(series)):
        seen = not np.isnan(series[t])
        totals[t + 1] = totals[t] + (series[t] if seen else 0.0)
        counts[t + 1] = counts[t] + seen
    average = np.empty(len(series))
    average[:] = np.nan
    half, inner = period // 2, (period - 1) // 2
    for t in range(half, len(series) - half):
        count = counts[t + half + 1] - counts[t - half] + counts[t + inner + 1] - counts[t - inner]
        total = totals[t + half + 1] - totals[t - half] + totals[t + inner + 1] - totals[t - inner]
        if count > period:
            average[t] = total / count
    return average


@fast_kernel
def seasonal_means(detrended: Floats, period: int, discount: float) -> Floats:
    """The mean at each position of the period, or the overall mean where none was seen.

    Each cycle counts `discount` times as much as the one before it.
    """
    totals, weights = np.zeros(period), np.zeros(period)
    for t in range(len(detrended)):
        if np.isfinite(detrended[t]):
            totals[t % period] = totals[t % period] / discount + detrended[t]
            weights[t % period] = weights[t % period] / discount + 1
    overall = mean_of(totals) / max(mean_of(weights), 1e-300)
    for position in range(period):
        totals[position] = totals[position] / weights[position] if weights[position] else overall
    return totals


@fast_kernel
def first_observed(series: Floats) -> int:
    for t in range(len(series)):
        if not np.isnan(series[t]):
            return t
    return len(series)
