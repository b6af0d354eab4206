"""Exponential smoothing as a weighted average over a grid, in place of one optimised fit."""

from functools import cache
from itertools import product
from typing import Literal

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.kernels import fast_kernel
from rollcast.forecasting.models.loops import deviation_of, extremes, mean_of, minus, observed
from rollcast.forecasting.models.smoothing import (
    PHI,
    Smoother,
    first_observed,
    line,
    moving_average,
    seasonal_means,
    smooth,
)
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.timeline import Timeline

# Rows of the grid after those that `smooth` reads.
SLOPE_SHARE, PENALTY, GROUPS = 5, 6, 7
# No season, one or two; then the same in logs. The variants: no season, a season, logs.
FORMS = 6
FORM_VARIANTS = np.array([[1, 0, 0, 1, 0, 0], [0, 1, 1, 0, 1, 1], [0, 0, 0, 1, 1, 1]], np.float32)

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
NEGLIGIBLE = 9.0
# Errors are not independent, so a long series says no more than this many observations would.
MAX_EVIDENCE = 100
# A starting season counts each cycle this much as the one before, and a position as a parameter.
SEASON_DISCOUNT, SEASON_PENALTY = 0.8, 0.75
MAX_CYCLES = 8
# Not a plain int, for which numba would compile the kernel that takes it once more.
WEEK = np.int64(7)
MIN_MEMORY = 500
MIN_HISTORY = 4
# Until this many observations, growth is not compounded and a slope is only partly believed.
TRUSTED_TREND = 8


class ExponentialSmoothing(Smoother):
    """Averages simple, trended and seasonal forms, with and without a log, by how well they fit."""

    name = "ets"

    trend: Literal["auto", "none", "always"] = "auto"
    """Which forms to average: with a trend, without, or both."""

    season: Literal["auto", "none", "always"] = "auto"
    """The same for seasons. A season needs nearly two cycles of history."""

    def min_history(self, panel: Panel) -> int:
        return MIN_HISTORY

    def extend(self, values: Floats, timeline: Timeline, horizon: int, *, variants: bool) -> Floats:
        short, long = (*map(round, timeline.cycles), 1, 1)[:2]
        if self.season == "none":
            short = long = 1
        trends = {"auto": NO_TREND + TRENDS, "none": NO_TREND, "always": TRENDS}[self.trend]
        grids = _grid(trends, (0.0,), variants), _grid(trends, GAMMAS, variants)
        recent = np.array(values[:, -max(MAX_CYCLES * long, MAX_CYCLES * short, MIN_MEMORY) :])
        forms = FORM_VARIANTS if variants else FORM_VARIANTS[:0]
        forecasts = np.zeros((len(values), len(grids[0]) - GROUPS + len(forms), horizon))
        _forecast(recent, grids, forms, (short, long), self.season != "always", forecasts)
        return forecasts


@cache
def _grid(
    trends: tuple[tuple[float, ...], ...], gammas: tuple[float, ...], variants: bool
) -> Floats:
    """(rows, sets). From GROUPS on, each row marks the sets that one path averages."""
    sets = []
    for alpha, (beta, phi, share, spent), gamma in product(ALPHAS, trends, gammas):
        rates = alpha, alpha * beta, gamma * (1 - alpha), gamma * (1 - alpha) / 2
        flat, fixed_season, quick_season = share == beta == 0, gamma == 0, gamma > 0.25
        groups = flat, share == 1, alpha < 0.15, alpha > 0.7, fixed_season, quick_season
        sets.append((*rates, phi, share, spent, True, *(groups if variants else ())))
    return np.array(sets, dtype=np.float32).T.copy()


@fast_kernel
def _forecast(
    values: Floats,
    grids: tuple[Floats, Floats],
    form_variants: Floats,
    cycles: tuple[int, int],
    allow_plain: bool,
    forecasts: Floats,
) -> None:
    groups, (short, long), horizon = len(grids[0]) - GROUPS, cycles, forecasts.shape[2]
    paths, criteria = np.zeros((FORMS * groups, horizon)), np.empty(FORMS)
    every_form = np.zeros(FORMS, np.float32)
    every_form[:] = 1
    for row in range(len(values)):
        series = values[row, first_observed(values[row]) :]
        seen = observed(series)
        mean, deviation, (least, greatest) = mean_of(seen), deviation_of(seen), extremes(seen)
        if len(seen) < MIN_HISTORY or least == greatest:
            forecasts[row] = mean
            continue
        ceiling = 10 * greatest
        seasons = 0 if short == 1 or len(seen) < 1.75 * short else 1
        seasons += seasons > 0 and long > 1 and len(seen) >= 2 * long
        paths[:], criteria[:], scaled, unit = 0, np.inf, np.empty(len(series)), 1.0
        for logged in range(2 if least > 0 and len(seen) >= TRUSTED_TREND else 1):
            if logged:
                # In units of the geometric mean, errors with and without the log are comparable.
                logs = 0.0
                for value in seen:
                    logs += np.log(value)
                unit = np.exp(logs / len(seen))
            for t, value in enumerate(series):
                scaled[t] = (np.log(value / unit) * unit if logged else value - mean) / deviation
            for used in range(0 if allow_plain else min(seasons, 1), seasons + 1):
                form, periods = 3 * logged + used, (short if used else 1, long if used > 1 else 1)
                path, variance, criteria[form] = _average(
                    scaled, grids[min(used, 1)], periods, horizon
                )
                # Half the variance turns the median into the mean.
                lift = min(variance * (deviation / unit) ** 2 / 2, 0.5)
                for group in range(groups):
                    for step in range(horizon):
                        y = path[group, step] * deviation
                        y = min(unit * np.exp(y / unit + lift), ceiling) if logged else y + mean
                        paths[form * groups + group, step] = y
        for number in range(forecasts.shape[1]):
            allowed = every_form if number < groups else form_variants[number - groups]
            weights = _weights(criteria, allowed)[0]
            for form in range(FORMS):
                for step in range(horizon):
                    y = paths[form * groups + (number if number < groups else 0), step]
                    forecasts[row, number, step] += weights[form] * y


@fast_kernel
def _weights(criteria: Floats, allowed: Floats) -> tuple[Floats, float]:
    """Weights of the allowed candidates, or of all where none is, and their joint criterion."""
    best = np.inf
    for k in range(len(criteria)):
        if allowed[k]:
            best = min(best, criteria[k])
    everyone = best == np.inf
    best = extremes(criteria)[0] if everyone else best
    weights, total = np.zeros(len(criteria)), 0.0
    for k in range(len(criteria)):
        if (everyone or allowed[k]) and criteria[k] - best < NEGLIGIBLE * TEMPERATURE:
            weights[k] = np.exp((best - criteria[k]) / TEMPERATURE)
            total += weights[k]
    for k in range(len(criteria)):
        weights[k] /= total
    return weights, best - TEMPERATURE * np.log(total / len(criteria))


@fast_kernel
def _average(
    series: Floats, grid: Floats, periods: tuple[int, int], horizon: int
) -> tuple[Floats, float, float]:
    """One form's mean path for each group, its one-step variance and its information criterion."""
    sets, n = grid.shape[1], len(series)
    adjusted, single, count = np.empty(n), np.zeros(n, np.float32), 0
    for t in range(n):
        adjusted[t] = single[t] = series[t]
        count += not np.isnan(series[t])
    season, spent = _take_season(adjusted, periods[0], sets)
    long_season, long_spent = _take_season(adjusted, periods[1], sets)
    slope = line(adjusted)[1] * min(n / TRUSTED_TREND, 1) ** 2
    opening = adjusted[: max(periods[0] // 2, 4)]
    level, trend = np.zeros(sets, np.float32), np.zeros(sets, np.float32)
    start = mean_of(observed(opening))
    for k in range(sets):
        trend[k] = grid[SLOPE_SHARE, k] * np.float32(slope)
        level[k] = start - trend[k] * (len(opening) + 1) / 2
    squares = smooth(single, grid, level, trend, season, long_season)

    criteria, best = np.empty(sets), 0
    for k in range(sets):
        if squares[k] < 1e30:
            fit = count * np.log(squares[k] / count + 1e-12)
            parameters = grid[PENALTY, k] + SEASON_PENALTY * (spent + long_spent)
            criteria[k] = (fit + 2 * parameters) * min(1.0, MAX_EVIDENCE / count)
        else:
            # An unstable set has no weight, but zero times infinity would spoil the sum.
            criteria[k], level[k], trend[k] = np.inf, 0, 0
            season[:, k] = long_season[:, k] = 0
        best = k if criteria[k] < criteria[best] else best
    weights, criterion = np.zeros((len(grid) - GROUPS, sets), np.float32), 0.0
    for group in range(len(weights) - 1, -1, -1):
        shares, criterion = _weights(criteria, grid[GROUPS + group])
        for k in range(sets):
            weights[group, k] = shares[k]
    paths, phi = np.zeros((len(weights), horizon)), grid[PHI]
    for step in range(horizon):
        short, long = season[(n + step) % periods[0]], long_season[(n + step) % periods[1]]
        for k in range(sets):
            trend[k] *= phi[k]
            level[k] += trend[k]
        for group in range(len(weights)):
            total, weight = np.float32(0), weights[group]
            for k in range(sets):
                total += weight[k] * (level[k] + short[k] + long[k])
            paths[group, step] = total
    return paths, squares[best] / count, criterion


@fast_kernel
def _take_season(series: Floats, period: int, sets: int) -> tuple[Floats, float]:
    """Subtract a starting season in place. Returns it for each set, and the parameters it spent."""
    states = np.zeros((period, sets), np.float32)
    if period == 1:
        return states, 0.0
    detrended = minus(series, moving_average(series, period))
    if len(series) < 2 * period:
        slope = line(series)[1]
        for t in range(len(series)):
            detrended[t] = series[t] - slope * t
    season = seasonal_means(detrended, period, SEASON_DISCOUNT)
    spent = period - 1.0
    if period > 200:
        # A year of days has too few cycles to estimate each day alone.
        thrice = np.empty(3 * period)
        for t in range(len(thrice)):
            thrice[t] = season[t % period]
        season = moving_average(thrice, WEEK)[period : 2 * period]
        spent /= WEEK
    mean = mean_of(season)
    for t in range(len(series)):
        series[t] -= season[t % period] - mean
    for position in range(period):
        states[position] = season[position] - mean
    return states, spent
