"""Five measures of a signal's complexity. Each maps (signals, time) to (signals,).

A measure is NaN where it is undefined: for a signal that is flat, too short or not finite.
"""

from typing import Literal, get_args

import numpy as np
from scipy.special import entr

from rollcast.forecasting.arrays import Floats, Ints, ratio
from rollcast.forecasting.kernels import kernel

Measure = Literal["hurst", "lyapunov", "fisher", "svd", "shannon"]
MEASURES: tuple[Measure, ...] = get_args(Measure)

DIMENSION = 3
BINS = 10
SHORTEST_RANGE = 4
RANGE_SIZES = 6
DIVERGENCE_STEPS = 5


def complexity(signals: Floats, *, delay: int) -> Floats:
    """Every measure in the order of `MEASURES`, (measures, signals)."""
    return np.stack(
        [
            hurst_exponent(signals),
            lyapunov_exponent(signals, delay=delay),
            fisher_information(signals, delay=delay),
            svd_entropy(signals, delay=delay),
            shannon_entropy(signals),
        ]
    )


def hurst_exponent(signals: Floats) -> Floats:
    """The slope of log rescaled range on log size: near 0.5 for noise, near 1 for a walk."""
    return _hurst(np.ascontiguousarray(signals, dtype=float), _range_sizes(signals.shape[1]))


def lyapunov_exponent(signals: Floats, *, delay: int = 1) -> Floats:
    """The rate a step at which nearest neighbours drift apart, by Rosenstein's method."""
    return _lyapunov(np.ascontiguousarray(signals, dtype=float), delay)


def fisher_information(signals: Floats, *, delay: int = 1) -> Floats:
    """sum((w[i+1] - w[i])^2 / w[i]) over the embedding's singular values, as shares w."""
    shares = _singular_shares(signals, delay)
    return np.asarray((np.diff(shares) ** 2 / np.maximum(shares[:, :-1], 1e-12)).sum(axis=1))


def svd_entropy(signals: Floats, *, delay: int = 1) -> Floats:
    """The entropy in bits of the embedding's singular values, as shares."""
    return _bits(_singular_shares(signals, delay))


def shannon_entropy(signals: Floats) -> Floats:
    """The entropy in bits of the values, in ten equal bins over each signal's range."""
    bins = _binned(signals) + BINS * np.arange(len(signals))[:, None]
    counts = np.bincount(bins.ravel(), minlength=BINS * len(signals)).reshape(-1, BINS)
    return np.where(_varies(signals), _bits(counts / signals.shape[1]), np.nan)


def embedding_delay(signal: Floats, *, longest: int) -> int:
    """The first lag at which a signal's mutual information with its past stops falling."""
    (bins,) = _binned(signal[None])
    previous = np.inf
    for lag in range(1, min(longest + 2, len(signal))):
        pairs = np.bincount(bins[:-lag] * BINS + bins[lag:], minlength=BINS**2)
        joint = pairs.reshape(BINS, BINS) / pairs.sum()
        information = _bits(joint.sum(axis=0)) + _bits(joint.sum(axis=1)) - _bits(joint.ravel())
        if information >= previous:
            return lag - 1
        previous = float(information)
    return max(longest, 1)


def _bits(shares: Floats) -> Floats:
    return np.asarray(entr(shares).sum(axis=-1) / np.log(2))


def _varies(signals: Floats) -> Floats:
    return np.isfinite(signals).all(axis=1) & (signals != signals[:, :1]).any(axis=1)


def _binned(signals: Floats) -> Ints:
    signals = np.where(_varies(signals)[:, None], signals, 0)
    place = ratio(signals - signals.min(axis=1)[:, None], np.ptp(signals, axis=1)[:, None])
    return np.minimum(np.nan_to_num(place) * BINS, BINS - 1).astype(int)


def _singular_shares(signals: Floats, delay: int) -> Floats:
    span = (DIMENSION - 1) * delay + 1
    if signals.shape[1] < span + DIMENSION:
        return np.full((len(signals), DIMENSION), np.nan)
    usable = np.where(_varies(signals)[:, None], signals, 0).astype(float)
    embedded = np.lib.stride_tricks.sliding_window_view(usable, span, axis=1)[..., ::delay]
    singular = np.linalg.svd(embedded, compute_uv=False)
    return ratio(singular, singular.sum(axis=1, keepdims=True))


def _range_sizes(length: int) -> Ints:
    return np.unique(np.geomspace(min(SHORTEST_RANGE, length), length, RANGE_SIZES).round()).astype(
        int
    )


@kernel
def _slope(x: Floats, y: Floats) -> float:
    """Of the least-squares line through the points whose y is finite."""
    count = sum_x = sum_y = sum_xx = sum_xy = 0.0
    for i in range(len(x)):
        if np.isfinite(y[i]):
            count, sum_x, sum_y = count + 1, sum_x + x[i], sum_y + y[i]
            sum_xx, sum_xy = sum_xx + x[i] * x[i], sum_xy + x[i] * y[i]
    return (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x**2) if count > 1 else np.nan


@kernel
def _hurst(signals: Floats, sizes: Ints) -> Floats:
    exponents, log_ranges = np.empty(len(signals)), np.empty(len(sizes))
    log_sizes = np.log(sizes)
    for row, signal in enumerate(signals):
        for i, size in enumerate(sizes):
            total, count = 0.0, 0
            for start in range(0, len(signal) - size + 1, size):
                mean = signal[start : start + size].mean()
                walk = low = high = squares = 0.0
                for value in signal[start : start + size]:
                    walk += value - mean
                    low, high = min(low, walk), max(high, walk)
                    squares += (value - mean) ** 2
                # A flat piece has no rescaled range, though rounding would give it one.
                if not squares <= 1e-24 * mean**2:
                    total, count = total + (high - low) / np.sqrt(squares / size), count + 1
            log_ranges[i] = np.log(total / count) if count else np.nan
        exponents[row] = _slope(log_sizes, log_ranges)
    return exponents


@kernel
def _squared_distance(signal: Floats, a: int, b: int, delay: int) -> float:
    total = 0.0
    for axis in range(DIMENSION):
        total += (signal[a + axis * delay] - signal[b + axis * delay]) ** 2
    return total


@kernel
def _lyapunov(signals: Floats, delay: int) -> Floats:
    exponents = np.full(len(signals), np.nan)
    starts = signals.shape[1] - (DIMENSION - 1) * delay - DIVERGENCE_STEPS + 1
    for row, signal in enumerate(signals):
        if starts < 2 or not np.isfinite(signal).all():
            continue
        nearest, neighbours = np.full(starts, np.inf), np.full(starts, -1)
        for a in range(starts):
            # Points within a delay of each other are neighbours in time, not in state.
            for b in range(a + delay + 1, starts):
                distance = _squared_distance(signal, a, b, delay)
                if distance < nearest[a]:
                    nearest[a], neighbours[a] = distance, b
                if distance < nearest[b]:
                    nearest[b], neighbours[b] = distance, a
        log_distances = np.empty(DIVERGENCE_STEPS)
        for step in range(DIVERGENCE_STEPS):
            total, count = 0.0, 0
            for a, b in enumerate(neighbours):
                distance = _squared_distance(signal, a + step, b + step, delay) if b >= 0 else 0.0
                if distance > 0:
                    total, count = total + np.log(distance) / 2, count + 1
            log_distances[step] = total / count if count else np.nan
        exponents[row] = _slope(np.arange(DIVERGENCE_STEPS) * 1.0, log_distances)
    return exponents
