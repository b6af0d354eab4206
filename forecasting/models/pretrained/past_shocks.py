"""Hides a shock that is over. The network looks past one, but stays unsure for years after it."""

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.kernels import fast_kernel
from rollcast.forecasting.models.loops import extremes, minus
from rollcast.forecasting.models.pretrained.components import (
    ONE,
    compressed,
    median,
    moving_trend,
    season_of,
    typical_change,
)
from rollcast.forecasting.models.pretrained.lags import memory
from rollcast.forecasting.models.smoothing import first_observed
from rollcast.forecasting.series.oddities import with_a_clean_start
from rollcast.forecasting.timeline import Timeline

# In typical changes: how far a shock reaches at its worst, and how far its edges do.
PEAK, EDGE = 7.0, 2.5
# More shocks than this are part of the series, and with fewer cycles one may be its season.
MOST_SHOCKS, FEWEST_CYCLES = 2, 3
CALM_PERIODS = 2


def without_past_shocks(values: Floats, timeline: Timeline) -> Floats:
    """The periods that the network reads, with such shocks and an odd first period unknown."""
    history = with_a_clean_start(values[:, -memory(timeline) :].astype(np.float64))
    _hide(history, timeline.season, FEWEST_CYCLES * max(int(timeline.whole_cycles[-1]), 6))
    return history


@fast_kernel
def _hide(history: Floats, season: int, fewest: int) -> None:
    half = max(season, 12) // 2 + 2
    scratch = np.empty(2 * half + 1)
    for row in range(len(history)):
        raw, sold = history[row, first_observed(history[row]) :], 0
        for value in raw:
            sold += abs(value) > 0
        if sold < max(fewest, 0.8 * len(raw)):
            continue
        series = compressed(raw, season)[0]
        plain = minus(series, season_of(minus(series, moving_trend(series, season)), season)[1])
        unit = typical_change(plain, ONE, len(plain))
        fall, rise = extremes(minus(plain[1:], plain))
        if not max(-fall, rise) > PEAK * unit:
            continue
        away = np.empty(len(plain))
        for t in range(len(plain)):
            away[t] = (plain[t] - median(plain[max(t - half, 0) : t + half + 1], scratch)) / unit
        _hide_runs(raw, away, plain, unit)


@fast_kernel
def _hide_runs(raw: Floats, away: Floats, plain: Floats, unit: float) -> None:
    """Those that are far from their neighbours, and after which the level came back."""
    hidden, scratch = np.zeros(len(away)), np.empty(3)
    shocks = start = 0
    for stop in range(1, len(away) + 1):
        far = stop < len(away) and abs(away[start]) > EDGE
        if far and away[stop] * np.sign(away[start]) > EDGE:
            continue
        low, high = extremes(away[start:stop])
        peak = max(-low, high)
        if peak > PEAK:
            shocks += 1
            before = median(plain[max(start - 3, 0) : start], scratch)
            after = median(plain[stop : stop + 3], scratch)
            if abs(after - before) / unit < peak / 2 and stop <= len(away) - CALM_PERIODS:
                hidden[start:stop] = 1
        start = stop
    for t in range(len(raw)):
        if hidden[t] and shocks <= MOST_SHOCKS:
            raw[t] = np.nan
