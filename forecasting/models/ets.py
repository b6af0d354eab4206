"""Exponential smoothing as a weighted average over a grid, in place of one optimised fit."""

from functools import cache
from itertools import product
from typing import Literal

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.smoothing import (
    PHI,
    Smoother,
    first_observed,
    kernel,
    line,
    moving_average,
    seasonal_means,
    smooth,
)
from rollcast.forecasting.timeline import Timeline

# Rows of the grid after those that `smooth` reads.
SLOPE_SHARE, PENALTY = 5, 6

ALPHAS = (0.01, 0.06, 0.13, 0.23, 0.36, 0.54, 0.75, 0.98)
# beta / alpha, damping, the share of the overall slope to start from, and the parameters spent.
NO_TREND = ((0.0, 1.0, 0.0, 0.0),)
TRENDS = (
    (0.0, 1.0, 0.5, 0.0),
    (0.0, 1.0, 1.0, 1.0),
    (0.03, 0.99, 1.0, 1.5),
    (0.1, 0.93, 0.5, 1.5),
    (0.3, 0.8, 0.0, 1.5),
)
# gamma / (1 - alpha)
GAMMAS = (0.0, 0.12, 0.3, 0.6)
# Dividing the information criterion by 2 would be Bayesian. No form is true, so be less sure.
TEMPERATURE = 6.0
# Errors are not independent, so a long series says no more than this many observations would.
MAX_EVIDENCE = 100
# A starting season counts each cycle this much as the one before, and a position as a parameter.
SEASON_DISCOUNT, SEASON_PENALTY = 0.8, 0.75
MAX_CYCLES = 8
MIN_MEMORY = 500


class ExponentialSmoothing(Smoother):
    """Averages simple, trended and seasonal forms, with and without a log, by how well they fit."""

    name = "ets"

    trend: Literal["auto", "none", "always"] = "auto"
    """Which forms to average: with a trend, without, or both."""

    season: Literal["auto", "none", "always"] = "auto"
    """The same for seasons. A season needs nearly two cycles of history."""

    def extend(self, values: Floats, timeline: Timeline, horizon: int) -> Floats:
        short, long = (*map(round, timeline.cycles), 1, 1)[:2]
        if self.season == "none":
            short = long = 1
        trends = {"auto": NO_TREND + TRENDS, "none": NO_TREND, "always": TRENDS}[self.trend]
        grids = _grid(trends, (0.0,)), _grid(trends, GAMMAS)
        recent = np.array(values[:, -max(MAX_CYCLES * long, MAX_CYCLES * short, MIN_MEMORY) :])
        return _forecast(recent, *grids, short, long, self.season != "always", horizon)


@cache
def _grid(trends: tuple[tuple[float, ...], ...], gammas: tuple[float, ...]) -> Floats:
    sets = [
        (alpha, alpha * beta, gamma * (1 - alpha), gamma * (1 - alpha) / 2, phi, share, spent)
        for alpha, (beta, phi, share, spent), gamma in product(ALPHAS, trends, gammas)
    ]
    return np.array(sets, dtype=np.float32).T.copy()


@kernel
def _forecast(
    values: Floats,
    plain_grid: Floats,
    seasonal_grid: Floats,
    short: int,
    long: int,
    allow_plain: bool,
    horizon: int,
) -> Floats:
    forecasts = np.full((len(values), horizon), np.nan)
    for row in range(len(values)):
        series = values[row, first_observed(values[row]) :]
        seen = series[~np.isnan(series)]
        if len(seen) == 0:
            continue
        if len(seen) < 4 or seen.min() == seen.max():
            forecasts[row] = seen.mean()
            continue
        seasons = 0 if short == 1 or len(seen) < 1.75 * short else 1
        seasons += seasons > 0 and long > 1 and len(seen) >= 2 * long
        paths, criteria = np.zeros((6, horizon)), np.full(6, np.inf)
        for logged in range(2 if seen.min() > 0 else 1):
            # In units of the geometric mean, errors with and without the log are comparable.
            unit = np.exp(np.log(seen).mean()) if logged else 1.0
            scaled = np.log(series / unit) * unit if logged else series - seen.mean()
            scaled /= seen.std()
            for used in range(0 if allow_plain else min(seasons, 1), seasons + 1):
                form = 3 * logged + used
                grid = seasonal_grid if used else plain_grid
                periods = (short if used else 1), (long if used > 1 else 1)
                path, variance, criteria[form] = _average(scaled, grid, periods, horizon)
                path *= seen.std()
                if logged:
                    # Half the variance turns the median into the mean.
                    lift = min(variance * (seen.std() / unit) ** 2 / 2, 0.5)
                    path = np.minimum(unit * np.exp(path / unit + lift), 10 * seen.max())
                paths[form] = path if logged else path + seen.mean()
        weights = np.exp((criteria.min() - criteria) / TEMPERATURE)
        for form in range(6):
            paths[form] *= weights[form] / weights.sum()
        forecasts[row] = paths.sum(axis=0)
    return forecasts


@kernel
def _average(
    series: Floats, grid: Floats, periods: tuple[int, int], horizon: int
) -> tuple[Floats, float, float]:
    """One form's mean path over the grid, its one-step variance and its information criterion."""
    sets, n = grid.shape[1], len(series)
    adjusted = series.copy()
    season, spent = _take_season(adjusted, periods[0], sets)
    long_season, long_spent = _take_season(adjusted, periods[1], sets)
    slope = line(adjusted)[1]
    opening = adjusted[: max(periods[0] // 2, 4)]
    level, trend = np.zeros(sets, np.float32), grid[SLOPE_SHARE] * np.float32(slope)
    start = np.nanmean(opening)
    for k in range(sets):
        level[k] = start - trend[k] * (len(opening) + 1) / 2
    squares = smooth(series.astype(np.float32), grid, level, trend, season, long_season)

    observed = n - np.isnan(series).sum()
    criteria = np.empty(sets)
    for k in range(sets):
        fit = observed * np.log(squares[k] / observed + 1e-12) if squares[k] < 1e30 else np.inf
        criteria[k] = fit + 2 * (grid[PENALTY, k] + SEASON_PENALTY * (spent + long_spent))
    criteria *= min(1.0, MAX_EVIDENCE / observed)
    weights = np.exp((criteria.min() - criteria) / TEMPERATURE)
    total = weights.sum()
    path = np.zeros(horizon)
    for k in range(sets):
        if weights[k] <= 1e-4:
            continue
        for step in range(horizon):
            trend[k] *= grid[PHI, k]
            level[k] += trend[k]
            seasonal = season[(n + step) % periods[0], k] + long_season[(n + step) % periods[1], k]
            path[step] += weights[k] * (level[k] + seasonal)
    path /= weights[weights > 1e-4].sum()
    criterion = criteria.min() - TEMPERATURE * np.log(total / sets)
    return path, squares[criteria.argmin()] / observed, criterion


@kernel
def _take_season(series: Floats, period: int, sets: int) -> tuple[Floats, float]:
    """Subtract a starting season in place. Returns it for each set, and the parameters it spent."""
    states = np.zeros((period, sets), np.float32)
    if period == 1:
        return states, 0.0
    detrended = series - moving_average(series, period)
    if len(series) < 2 * period:
        detrended = series - line(series)[1] * np.arange(len(series))
    season = seasonal_means(detrended, period, SEASON_DISCOUNT)
    spent = period - 1.0
    if period > 200:
        # A year of days has too few cycles to estimate each day alone.
        season = moving_average(np.concatenate((season, season, season)), 7)[period : 2 * period]
        spent /= 7
    season -= season.mean()
    for t in range(len(series)):
        series[t] -= season[t % period]
    for position in range(period):
        states[position] = season[position]
    return states, spent
