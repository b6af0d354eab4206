"""The Theta method: simple smoothing of the adjusted series, plus half of its slope."""

import numpy as np
from pydantic import Field

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.kernels import fast_kernel
from rollcast.forecasting.models.loops import deviation_of, extremes, mean_of, minus, observed
from rollcast.forecasting.models.smoothing import (
    ALPHA,
    PHI,
    Smoother,
    first_observed,
    line,
    moving_average,
    seasonal_means,
    smooth,
)
from rollcast.forecasting.timeline import Timeline


class Theta(Smoother):
    """y(n + k) = level + (1 - 1 / theta) slope (k - 1 + (1 - (1 - alpha)^n) / alpha)."""

    name = "theta"

    theta: float = Field(default=2.0, ge=1)
    """1 ignores the slope, 2 takes half of it, and large values take all of it."""

    alpha: float | None = Field(default=None, gt=0, le=1)
    """The smoothing rate. By default, the best of a grid for each series."""

    def extend(self, values: Floats, timeline: Timeline, horizon: int, *, variants: bool) -> Floats:
        alphas = np.linspace(0.07, 1, 32) if self.alpha is None else np.array([self.alpha])
        grid = np.zeros((PHI + 1, len(alphas)), np.float32)
        grid[ALPHA] = alphas
        share = 1 - 1 / self.theta
        return _forecast(np.array(values), grid, share, timeline.season, horizon)[:, None]


@fast_kernel
def _forecast(values: Floats, grid: Floats, share: float, period: int, horizon: int) -> Floats:
    forecasts, sets = np.zeros((len(values), horizon)), grid.shape[1]
    for row in range(len(values)):
        series = values[row, first_observed(values[row]) :]
        n = len(series)
        if n == 0:
            forecasts[row] = np.nan
            continue
        factors, offsets = _season(series, period)
        adjusted, silence = np.empty(n), 0
        for t in range(n):
            adjusted[t] = (series[t] - offsets[t % period]) / factors[t % period]
            silence = silence + 1 if np.isnan(series[t]) else 0
        # The kernel is single precision: give it changes of about one.
        origin, unit = adjusted[0], max(deviation_of(observed(adjusted)), 1e-300)
        scaled = np.zeros(n, np.float32)
        for t in range(n):
            scaled[t] = (adjusted[t] - origin) / unit
        level, unused = np.zeros(sets, np.float32), np.zeros((1, sets), np.float32)
        squares, best = smooth(scaled, grid, level, unused[0], unused, unused), 0
        for k in range(sets):
            best = k if squares[k] < squares[best] else best
        alpha, slope = grid[ALPHA, best], share * line(adjusted)[1]
        lag = silence + (1 - (1 - alpha) ** n) / alpha
        for step in range(horizon):
            path, position = origin + unit * level[best] + slope * (step + lag), (n + step) % period
            forecasts[row, step] = path * factors[position] + offsets[position]
    return forecasts


@fast_kernel
def _season(series: Floats, period: int) -> tuple[Floats, Floats]:
    """Classical factors for a positive series, offsets for any other, neither without a season."""
    factors, offsets, seen = np.zeros(period), np.zeros(period), observed(series)
    factors[:] = 1
    if period == 1 or len(seen) < 2 * period or not _is_seasonal(series, mean_of(seen), period):
        return factors, offsets
    trend = moving_average(series, period)
    multiplies = extremes(seen)[0] > 0 and len(observed(trend)) > 0
    detrended = minus(series, trend)
    if multiplies:
        for t in range(len(series)):
            detrended[t] = series[t] / trend[t]
    season = seasonal_means(detrended, period, 1.0)
    mean = mean_of(season)
    for position in range(period):
        if multiplies:
            factors[position] = season[position] / mean
        else:
            offsets[position] = season[position] - mean
    return factors, offsets


@fast_kernel
def _is_seasonal(series: Floats, mean: float, period: int) -> bool:
    """Whether the autocorrelation at one period is significant at 10%, by Bartlett's formula."""
    n = len(series)
    centred, covariances, shorter = np.zeros(n), np.zeros(period + 1), 0.0
    for t in range(n):
        centred[t] = 0.0 if np.isnan(series[t]) else series[t] - mean
    for lag in range(period + 1):
        for t in range(n - lag):
            covariances[lag] += centred[t] * centred[t + lag]
    for lag in range(1, period):
        shorter += (covariances[lag] / covariances[0]) ** 2
    return n * (covariances[period] / covariances[0]) ** 2 / (1 + 2 * shorter) > 1.645**2
