"""What the network sees of a series, in units of that series' own noise."""

from typing import NamedTuple

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, Ints
from rollcast.forecasting.kernels import fast_kernel
from rollcast.forecasting.models.loops import deviation_of, extremes, mean_of, minus, observed
from rollcast.forecasting.models.pretrained.components import (
    FIVE,
    ONE,
    TWO,
    compressed,
    median,
    moving_trend,
    recent_mean,
    season_of,
    smoothed,
    typical_change,
)
from rollcast.forecasting.models.pretrained.lags import LAGS, lag_distances, memory, reach
from rollcast.forecasting.models.smoothing import first_observed
from rollcast.forecasting.timeline import Timeline

# The order is part of the weights.
FREQUENCIES = ("hourly", "daily", "weekly", "monthly", "quarterly", "yearly")
COARSE, FINE, CHANNELS = 24, 48, 7
TRAITS, CUES = 32, LAGS + 4
SEASONAL, REPEATS, LEVELS, SLOPES = 5, 4, 8, 3
MOVES = 3 * LAGS + SEASONAL + REPEATS + LEVELS + SLOPES
# A season that is many times the noise is beyond doubt, so moves that undo it are cut short.
FARTHEST_MOVE, FARTHEST_DOUBT = 200.0, 8.0


class Features(NamedTuple):
    """One row for each series. A value is `knee * sinh(anchor + noise * x)`.

    Attributes:
        window: The history as averages of blocks, then its latest periods, (rows, 72, channels).
        traits: Summaries of the whole history, and its frequency.
        moves: Ways in which a step may differ from its anchor, (rows, steps, moves). The network
            says how far to follow each.
        cues: How far ahead a step is, and which periods like it are unknown or were zero.
        anchor: The latest level plus the usual season, (rows, steps).
    """

    window: Floats
    traits: Floats
    moves: Floats
    cues: Floats
    anchor: Floats
    noise: Floats
    knee: Floats

    def values(self, scaled: Floats) -> Floats:
        """From the network's (rows, steps, levels) to the series' own units."""
        compressed = self.anchor[..., None] + self.noise[:, None, None] * scaled
        return self.knee[:, None, None] * np.sinh(compressed.clip(-30, 30))

    def scaled(self, values: Floats) -> Floats:
        """From (rows, steps) in the series' own units to the network's."""
        return (np.arcsinh(values / self.knee[:, None]) - self.anchor) / self.noise[:, None]


def features_at(values: Floats, timeline: Timeline, steps: Ints, siblings: Floats) -> Features:
    """The features of these steps (from 1) after the last column of `values`.

    `siblings` is the coming cycle of the season that similar series have, (rows, any length).
    It is NaN in rows that have none.
    """
    history = np.ascontiguousarray(values[:, -memory(timeline) :], dtype=np.float64)
    distances = lag_distances(timeline, values.shape[1], steps)
    rows, season, longest = len(values), timeline.season, int(timeline.whole_cycles[-1])
    features = Features(
        np.zeros((rows, COARSE + FINE, CHANNELS), np.float32),
        np.zeros((rows, TRAITS), np.float32),
        np.zeros((rows, len(steps), MOVES), np.float32),
        np.zeros((rows, len(steps), CUES), np.float32),
        np.full((rows, len(steps)), np.nan),
        np.ones(rows),
        np.ones(rows),
    )
    trained = np.minimum(steps, reach(timeline))
    siblings = np.array(siblings, dtype=np.float64, order="C")
    lent = ~np.isnan(siblings[:, 0]), np.nan_to_num(siblings)
    _describe(history, *lent, season, longest, steps, trained, distances, *features)
    features.traits[:, -7:-1] = [timeline.frequency == name for name in FREQUENCIES]
    features.traits[:, -1] = np.log(season) / 2
    features.cues[..., -4:] = np.column_stack(
        [np.log(trained) / 2, 1 / trained, trained / reach(timeline), np.tanh(trained / season)]
    )
    return features


@fast_kernel
def _describe(
    history: Floats,
    has_siblings: Bools,
    siblings: Floats,
    season: int,
    longest: int,
    steps: Ints,
    trained: Ints,
    distances: Ints,
    window: Floats,
    traits: Floats,
    moves: Floats,
    cues: Floats,
    anchor: Floats,
    noises: Floats,
    knees: Floats,
) -> None:
    scratch, span = np.empty(16), max(season, 6)
    half = min(max(season // 2, 2), 6) if longest > season else 2
    for row in range(len(history)):
        raw = history[row, first_observed(history[row]) :]
        if len(raw) == 0:
            continue
        series, knees[row] = compressed(raw, season)
        count, detrended = len(series), minus(series, moving_trend(series, season))
        pattern, usual = season_of(detrended, season)
        plain, borrowed = minus(series, usual), siblings[row]
        known = observed(plain)
        centre = median(known[-3:], scratch)
        noises[row] = noise = _noise(series, plain, known, season)

        channels, shared, local = np.zeros((count, CHANNELS)), np.empty(count), np.empty(count)
        channels[:], local[:], ever_zero = np.nan, np.inf, False
        for t in range(count):
            shared[t] = borrowed[(t - count) % len(borrowed)]
            if not np.isnan(series[t]):
                channels[t, 0] = (series[t] - centre) / noise
                channels[t, 1] = (plain[t] - centre) / noise
                channels[t, 2] = (series[t] - series[t - season]) / noise if t >= season else np.nan
                if longest > season and t >= longest:
                    channels[t, 3] = (series[t] - series[t - longest]) / noise
                if has_siblings[row]:
                    channels[t, 4] = (series[t] - shared[t] - centre) / noise
                channels[t, 5], channels[t, 6] = 1.0, raw[t] == 0
                ever_zero |= raw[t] == 0
        _fill_window(window[row], channels, max(season, 14) if longest > season else 4)
        _fill_traits(traits[row], raw, series, plain, shared, pattern, noise, centre, season)

        levels = (
            known[-1],
            smoothed(known, 0.6),
            smoothed(known, 0.8),
            smoothed(known, 0.92),
            recent_mean(known, span),
            recent_mean(known, 3 * span),
            mean_of(known),
            0.0 if ever_zero else centre,
        )
        raw_levels = (
            recent_mean(series, ONE),
            recent_mean(series, span),
            recent_mean(minus(series, shared), span),
        )
        growth = minus(series[season:], series)
        growths = (recent_mean(growth, ONE), recent_mean(growth, span))
        slopes = (_slope(known, span), _slope(known, 3 * span), _slope(known, count))
        for step in range(len(steps)):
            ahead, move = steps[step] - 1, moves[row, step]
            expected = pattern[ahead % season]
            anchor[row, step] = centre + expected
            for lag in range(LAGS):
                then = count + ahead - distances[step, lag]
                if then < 0 or np.isnan(series[then]):
                    cues[row, step, lag] = -1
                    continue
                before = max(then - ahead - 1, 0)
                for t in (then, before):
                    if np.isinf(local[t]):
                        local[t] = median(plain[max(t - half, 0) : t + half + 1], scratch)
                cues[row, step, lag] = raw[then] == 0
                move[lag] = detrended[then] - expected
                move[LAGS + lag] = plain[then] - local[then]
                if not np.isnan(local[before]):
                    move[2 * LAGS + lag] = local[then] - local[before]
            doubts, repeats = move[3 * LAGS :], move[3 * LAGS + SEASONAL :]
            doubts[0], doubts[1] = expected, borrowed[ahead % len(borrowed)]
            for level in range(3):
                doubts[2 + level] = raw_levels[level] - centre
            for kind in range(SEASONAL):
                doubts[kind] = min(
                    max(doubts[kind], -FARTHEST_DOUBT * noise), FARTHEST_DOUBT * noise
                )
            # The last cycle again, and three measures of its growth over the one before.
            then, cycles = count + ahead - distances[step, 0], (trained[step] - 1) // season + 1
            if then >= season:
                repeats[0] = series[then] - anchor[row, step]
                repeats[1] = cycles * growth[then - season]
                repeats[2], repeats[3] = cycles * growths[0], cycles * growths[1]
            for level in range(len(levels)):
                repeats[REPEATS + level] = levels[level] - centre
            for slope in range(SLOPES):
                move[MOVES - SLOPES + slope] = slopes[slope] * (trained[step] + 1)
            for kind in range(MOVES):
                scaled = 0.0 if np.isnan(move[kind]) else move[kind] / noise
                move[kind] = min(max(scaled, -FARTHEST_MOVE), FARTHEST_MOVE)


@fast_kernel
def _noise(series: Floats, plain: Floats, known: Floats, season: int) -> float:
    """The unit: a typical change, with or without the season, whichever is less."""
    span = 4 * max(season, 12)
    change = np.fmin(typical_change(series, ONE, span), typical_change(plain, ONE, span))
    recent = known[-span:]
    mean, (least, greatest) = mean_of(recent), extremes(recent)
    # A few large moves, as in sparse demand, must not be hundreds of units.
    swing = _distance(recent, mean) / 12 + (greatest - least) / 60
    # A handful of values may be alike by chance.
    return np.fmax(change, swing) + 0.3 / len(known) ** 3 + _distance(recent, 0.0) / 5_000 + 1e-5


@fast_kernel
def _distance(values: Floats, origin: float) -> float:
    """The mean absolute one."""
    total = 0.0
    for t in range(len(values)):
        total += abs(values[t] - origin)
    return total / len(values)


@fast_kernel
def _slope(known: Floats, span: int) -> float:
    """Between the means of the two halves of the last two spans."""
    half = min(span, len(known) // 2)
    if half == 0:
        return 0.0
    return (mean_of(known[-half:]) - mean_of(known[-2 * half : -half])) / max(half, 3)


@fast_kernel
def _fill_window(window: Floats, channels: Floats, block: int) -> None:
    count = len(channels)
    for place in range(COARSE + FINE):
        width, back = (block, COARSE - place) if place < COARSE else (1, COARSE + FINE - place)
        for channel in range(CHANNELS):
            total = seen = 0.0
            for t in range(max(count - back * width, 0), count - (back - 1) * width):
                if not np.isnan(channels[t, channel]):
                    total, seen = total + channels[t, channel], seen + 1
            if channel >= 5:
                window[place, channel] = total / width
            elif seen:
                mean = min(max(total / seen, -FARTHEST_MOVE), FARTHEST_MOVE)
                window[place, channel] = 0.7 * mean / np.sqrt(1 + abs(mean))


@fast_kernel
def _fill_traits(
    traits: Floats,
    raw: Floats,
    series: Floats,
    plain: Floats,
    shared: Floats,
    pattern: Floats,
    noise: float,
    centre: float,
    season: int,
) -> None:
    seen, span = observed(raw), max(season, 12)
    changes, moves = minus(series[1:], series), minus(plain[1:], plain)
    whole, zeros, recent_zeros = True, 0, 0
    for t, value in enumerate(seen):
        whole &= value == np.floor(value)
        zeros += value == 0
        recent_zeros += value == 0 and t >= len(seen) - span
    sizes = (
        typical_change(series, ONE, 8 * span),
        typical_change(series, ONE, span),
        typical_change(series, TWO, 8 * span),
        typical_change(series, season, 8 * span),
        typical_change(changes, season, 8 * span),
        typical_change(plain, ONE, 8 * span),
        typical_change(plain, ONE, span),
        typical_change(plain, TWO, 8 * span),
        typical_change(plain, FIVE, 8 * span),
        typical_change(plain, 2 * span, 8 * span),
        typical_change(moves, ONE, 8 * span),
        typical_change(minus(series, shared), ONE, 8 * span),
        deviation_of(pattern),
        deviation_of(shared),
        abs(centre),
    )
    for place in range(len(sizes)):
        traits[place] = 0 if np.isnan(sizes[place]) else np.log(sizes[place] / noise + 0.05)
    traits[14] /= 3
    traits[15] = 2 * _correlation(changes, minus(shared[1:], shared))
    traits[16] = 2 * _correlation(changes, minus(changes, moves))
    traits[17] = 2 * _correlation(moves[1:], moves[:-1])
    traits[18] = np.log(noise) / 2 + 1.5
    traits[19] = np.log(len(seen)) - 3.5
    traits[20] = min(len(seen) / season, 4.0) - 2
    traits[21] = 3 * zeros / len(seen)
    traits[22] = 3 * recent_zeros / min(span, len(seen))
    traits[23] = extremes(seen)[0] < 0
    traits[24] = 2 / np.sqrt(1 + _distance(seen[-span:], 0.0)) if whole else 0


@fast_kernel
def _correlation(one: Floats, other: Floats) -> float:
    """About zero, and over the pairs that are known."""
    product = first = second = 0.0
    for t in range(len(one)):
        if not np.isnan(one[t] + other[t]):
            product += one[t] * other[t]
            first, second = first + one[t] ** 2, second + other[t] ** 2
    return product / np.sqrt(first * second + 1e-20)
