"""Each series' regression on its terms, with trend and season out of the way."""

from typing import NamedTuple

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, Ints, observed_mean, ratio
from rollcast.forecasting.kernels import fast_kernel
from rollcast.forecasting.models.effects.terms import Terms
from rollcast.forecasting.panel import SPARSE_SHARE, Panel

MAX_LOG_EFFECT = 3
# In logs, a period with next to no sales would outweigh all the others. A share of the level.
LEAST_VALUE = 0.05
# A longer season is smooth enough for the moving average to take, and its means are too noisy.
MAX_SEASON = 24
_WINDOWS = {"hourly": 169, "daily": 113, "quarterly": 9}


class Moments(NamedTuple):
    """A row for each series, in relative units that series can share.

    Attributes:
        gram, moment: X'X and X'y over the noise variance.
        multiplies: Whether the slopes are in logs. If not, they are shares of `level`.
        stepped: The series whose slopes are one step from the start, and not a solution.
        scatter: (series, 2): how squared errors and squared effects covary, and the latter vary.
        errors: (series, time) in standard deviations.
    """

    gram: Floats
    moment: Floats
    multiplies: Bools
    level: Floats
    stepped: Bools
    scatter: Floats
    errors: Floats


def moments_of(panel: Panel, terms: Terms, least: Floats, start: Floats) -> Moments:
    """A term that has moved by less than `least` is left out.

    A series with many zeros has no logarithm. It takes a scoring step from the slopes `start`,
    towards those that leave its history uncorrelated with the terms.
    """
    values, known = panel.values, ~np.isnan(panel.values)
    level = np.nan_to_num(observed_mean(np.abs(values), axis=1))
    relative = np.nan_to_num(ratio(values, level[:, None]))
    regular = (values <= 0).sum(axis=1) <= SPARSE_SHARE * panel.counts
    stepped = ~regular & panel.never_negative
    logs = np.log(np.maximum(relative, LEAST_VALUE)) * known
    # The Jacobian makes the two likelihoods comparable.
    jacobian = np.exp(2 * logs.sum(axis=1) / panel.counts.clip(1))
    if stepped.any():
        effect = terms.times(np.tile(start, (len(panel), 1)))[stepped]
        effect = effect.clip(-MAX_LOG_EFFECT, MAX_LOG_EFFECT)
        plain = values[stepped] * np.exp(-effect)
        logs[stepped] = effect + np.nan_to_num(ratio(plain, observed_mean(plain, axis=1)[:, None]))
    jacobian = np.where(stepped, 0, np.where(regular, jacobian, np.inf))
    window = _WINDOWS.get(panel.timeline.frequency, 13)
    season = panel.season if panel.season <= MAX_SEASON else 1
    gram, moment, multiplies, scatter, errors = _regress(
        relative, logs, known, *terms, jacobian, least, window, season
    )
    return Moments(gram, moment, multiplies, level, stepped, scatter, errors)


@fast_kernel
def _regress(
    relative: Floats,
    logs: Floats,
    known: Bools,
    own: Floats,
    places: Ints,
    calendar: Floats,
    jacobian: Floats,
    least: Floats,
    window: int,
    season: int,
) -> tuple[Floats, Floats, Bools, Floats, Floats]:
    count, length = relative.shape
    drivers, terms = own.shape[1], len(least)
    gram, moment = np.zeros((count, terms, terms), np.float32), np.zeros((count, terms))
    multiplies, scatter = np.zeros(count, np.bool_), np.zeros((count, 2))
    errors = np.zeros((count, length))
    for row in range(count):
        times = np.flatnonzero(known[row])
        raw = np.empty((len(times), terms + 3))
        for i, t in enumerate(times):
            raw[i, 0], raw[i, 1], raw[i, 2] = t / length, relative[row, t], logs[row, t]
            for k in range(drivers):
                raw[i, 3 + k] = own[row, k, t]
            for k in range(terms - drivers):
                raw[i, 3 + drivers + k] = calendar[places[row], t, k]
        phases = season if len(times) >= 2 * season else 1
        freedom = len(times) * (1 - 1 / window) - 3 - phases * (phases > 1)
        if freedom <= 0:
            continue
        table = _filtered(raw, times, window, phases)
        products = table.T @ table
        # A series that never moves says nothing about the others, and is left as it is.
        if products[1, 1] <= 1e-12:
            continue
        moved = np.diag(products)[3:] >= least
        square = products[3:, 3:] * np.outer(moved, moved)
        crossed = products[3:, 1:3] * moved.reshape(-1, 1)
        slopes = np.linalg.solve(square + 1e-4 * np.eye(terms), crossed)
        left = np.maximum(np.diag(products)[1:3] - (slopes * crossed).sum(axis=0), 1e-8)
        form = int(left[1] * jacobian[row] < left[0])
        # Where the terms use up the history, the noise is taken to be all that there is.
        spare = freedom - moved.sum()
        noise = left[form] / spare if spare >= 4 else products[1 + form, 1 + form] / freedom
        noise = max(noise, 1e-8)
        gram[row], moment[row], multiplies[row] = square / noise, crossed[:, form] / noise, form
        weights = np.zeros(terms + 3)
        weights[3:] = -slopes[:, form]
        weights[1 + form] = 1
        missed = table @ weights
        errors[row, times] = missed / np.sqrt(noise)
        weights[:3] = weights[3 + drivers :] = 0
        size = (raw @ weights) ** 2
        size -= size.mean()
        scatter[row] = (size * missed**2).sum(), (size**2).sum()
    return gram, moment, multiplies, scatter, errors


@fast_kernel
def _filtered(raw: Floats, times: Ints, window: int, season: int) -> Floats:
    """Each column less its seasonal means, line, moving average and first-order memory.

    One linear filter serves a series and its terms, so the slopes between them are unchanged.
    Column 0 is the time. Season and line go first: at its ends the average would leave some of
    them, in the series and in a yearly holiday alike, and that would pass for an effect.
    """
    count, width = raw.shape
    table = raw.copy()
    _less_season(table, times, season)
    time = table[:, 0].copy()
    line = time @ table / max(float(time @ time), 1e-9)
    for i in range(count):
        for k in range(width):
            table[i, k] -= line[k] * time[i]
    smooth, sums, first, stop = np.empty_like(table), np.zeros(width), 0, 0
    for i in range(count):
        while stop < count and times[stop] <= times[i] + window // 2:
            for k in range(width):
                sums[k] += table[stop, k]
            stop += 1
        while times[first] < times[i] - window // 2:
            for k in range(width):
                sums[k] -= table[first, k]
            first += 1
        share = 1 / (stop - first)
        for k in range(width):
            smooth[i, k] = table[i, k] - sums[k] * share
    _less_season(smooth, times, season)
    series = smooth[:, 1].copy()
    memory = min(max(series[1:] @ series[:-1] / max(float(series @ series), 1e-30), 0.0), 0.9)
    for i in range(count - 1, 0, -1):
        kept = memory ** (times[i] - times[i - 1])
        for k in range(width):
            smooth[i, k] -= kept * smooth[i - 1, k]
    return smooth


@fast_kernel
def _less_season(table: Floats, times: Ints, season: int) -> None:
    means, counts = np.zeros((season, table.shape[1])), np.zeros(season)
    for i, t in enumerate(times):
        phase = t % season
        counts[phase] += 1
        for k in range(table.shape[1]):
            means[phase, k] += table[i, k]
    means /= np.maximum(counts, 1).reshape(-1, 1)
    for i, t in enumerate(times):
        phase = t % season
        for k in range(table.shape[1]):
            table[i, k] -= means[phase, k]
