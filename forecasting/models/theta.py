"""The Theta method: simple smoothing of the adjusted series, plus half of its slope."""

import numpy as np
from pydantic import Field

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.kernels import fast_kernel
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
    forecasts = np.full((len(values), horizon), np.nan)
    sets = grid.shape[1]
    for row in range(len(values)):
        series = values[row, first_observed(values[row]) :]
        n = len(series)
        if n == 0:
            continue
        factors, offsets = _season(series, period)
        position = np.arange(n + horizon) % period
        adjusted = (series - offsets[position[:n]]) / factors[position[:n]]
        # The kernel is single precision: give it changes of about one.
        origin, unit = adjusted[0], max(np.nanstd(adjusted), 1e-300)
        level, unused = np.zeros(sets, np.float32), np.zeros((1, sets), np.float32)
        scaled = ((adjusted - origin) / unit).astype(np.float32)
        best = smooth(scaled, grid, level, unused[0], unused, unused).argmin()
        alpha, silence = grid[ALPHA, best], first_observed(series[::-1].copy())
        lag = silence + (1 - (1 - alpha) ** n) / alpha
        path = origin + unit * level[best] + share * line(adjusted)[1] * (np.arange(horizon) + lag)
        forecasts[row] = path * factors[position[n:]] + offsets[position[n:]]
    return forecasts


@fast_kernel
def _season(series: Floats, period: int) -> tuple[Floats, Floats]:
    """Classical factors for a positive series, offsets for any other, neither without a season."""
    factors: Floats = np.ones(period)
    offsets: Floats = np.zeros(period)
    if period > 1 and (~np.isnan(series)).sum() >= 2 * period and _is_seasonal(series, period):
        trend = moving_average(series, period)
        if np.nanmin(series) > 0 and np.isfinite(trend).any():
            factors = seasonal_means(series / trend, period, 1.0)
            factors /= factors.mean()
        else:
            offsets = seasonal_means(series - trend, period, 1.0)
            offsets -= offsets.mean()
    return factors, offsets


@fast_kernel
def _is_seasonal(series: Floats, period: int) -> bool:
    """Whether the autocorrelation at one period is significant at 10%, by Bartlett's formula."""
    centred = series - np.nanmean(series)
    centred[np.isnan(centred)] = 0
    n, covariances = len(series), np.zeros(period + 1)
    for lag in range(period + 1):
        for t in range(n - lag):
            covariances[lag] += centred[t] * centred[t + lag]
    squared = (covariances / covariances[0]) ** 2
    return n * squared[period] / (1 + 2 * squared[1:period].sum()) > 1.645**2
