"""How much each driver moves each series, with trend and season out of the way."""

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, observed_mean, ratio
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads

CHUNK_VALUES = 2_000_000
ROUNDS = 8
# How many series' worth of say the panel has in the size of one series' effect.
POOLING = 4
MAX_LOG_EFFECT = 3
# Drivers that have nearly always moved together would get huge slopes that cancel, until the
# year in which they part. Understating their correlation a little makes them share the effect.
CORRELATION_KEPT = 0.97
# A driver that has hardly ever left its trend and season says nothing about the year in which it
# does. These are shares of its size: half an event, or a price change of 1%.
LEAST_EVENT, LEAST_MOVE = 0.5, 0.01
# A longer season is smooth enough for the moving average to take, and its means are too noisy.
MAX_SEASON = 24
_WINDOWS = {"hourly": 169, "daily": 29, "quarterly": 9}


def learn_effects(panel: Panel) -> State:
    """Regress each series on its drivers, shrinking towards the panel's effect, and that to zero.

    Effects multiply where the logarithm fits better, and otherwise add.
    """
    size = max(CHUNK_VALUES // (panel.length * (len(panel.drivers) + 2)), 1)
    parts = map_threads(lambda rows: _moments(panel.take(rows)), chunks(len(panel), size))
    gram, moment, units, unsized, multiplies = map(np.concatenate, zip(*parts, strict=True))
    gram *= np.where(np.eye(len(panel.drivers)), 1, CORRELATION_KEPT)
    # Series share their shocks, so a panel holds less evidence than the sum of its series.
    discount = np.sqrt(len(panel))
    common = _shrunk_solution(
        gram.sum(axis=0)[None] / discount, moment.sum(axis=0)[None] / discount
    )
    own = _shrunk_solution(gram, moment - gram @ common[0])
    return {
        "ids": panel.ids,
        "names": list(panel.drivers),
        "slopes": (common + own) * units,
        "unsized": unsized,
        "multiplies": multiplies,
    }


def effect_of_drivers(effects: State, panel: Panel, steps: int) -> tuple[Floats, Floats]:
    """(factor, shift), each (series, time + steps): value = baseline * factor + shift.

    An unknown driver has no effect, and no driver has any on a series that was not learnt from.
    """
    rows = panel.rows_in(effects["ids"])
    slopes = np.where(rows[:, None] >= 0, effects["slopes"][rows], 0)
    total = np.zeros((len(panel), panel.length + steps))
    unsized = effects["unsized"][rows]
    for name, slope, relative in zip(effects["names"], slopes.T, unsized.T, strict=True):
        if name in panel.drivers:
            if relative.any():
                # The driver had no values then, so the slope is the panel's, for its usual size.
                slope = slope / np.where(
                    relative, np.nan_to_num(_size(panel.drivers[name]), nan=1), 1
                )
            unusual = _from_usual(panel.drivers[name])[:, : total.shape[1]]
            total[:, : unusual.shape[1]] += slope[:, None] * unusual
    multiplies = effects["multiplies"][rows, None]
    factor = np.exp(np.where(multiplies, total, 0).clip(-MAX_LOG_EFFECT, MAX_LOG_EFFECT))
    return factor, np.where(multiplies, 0, total)


def _is_event(driver: Floats) -> Bools:
    return np.asarray((driver == 0).any(axis=1))


def _from_usual(driver: Floats) -> Floats:
    """A driver's distance from its usual value: zero for an event, the mean for a price."""
    usual = np.where(_is_event(driver), 0, observed_mean(driver, axis=1))
    return np.nan_to_num(driver - usual[:, None])


def _size(driver: Floats) -> Floats:
    """A driver's mean size where it is not zero; NaN for a series that has no such value."""
    return observed_mean(np.where(driver == 0, np.nan, np.abs(driver)), axis=1)


def _moments(panel: Panel) -> tuple[Floats, Floats, Floats, Bools, Bools]:
    """X'X and X'y over the noise variance, in relative units that series can share.

    Also what turns a relative slope into the series' own, where a driver has no size to do
    that with, and whether it is a slope in logs.
    """
    known = ~np.isnan(panel.values)
    level = np.nan_to_num(observed_mean(np.abs(panel.values), axis=1))
    relative = np.nan_to_num(ratio(panel.values, level[:, None]))
    positive = np.fmin.reduce(panel.values, axis=1) > 0
    logs = np.log(np.where(positive[:, None] & known, relative, 1))
    sizes = np.stack([np.broadcast_to(_size(d), len(panel)) for d in panel.drivers.values()], 1)
    unsized, sizes = np.isnan(sizes), np.nan_to_num(sizes, nan=1)
    rows = [relative, logs]
    for driver, size in zip(panel.drivers.values(), sizes.T, strict=True):
        rows.append(_from_usual(driver)[:, : panel.length] / size[:, None])
    filtered, freedom = _filtered(np.stack(rows, axis=1), known, panel)
    # Events are measured by their size in the past: a larger one may be planned.
    least = np.stack(
        [
            np.where(_is_event(driver), LEAST_EVENT * _size(past), LEAST_MOVE) ** 2
            for driver, past in zip(panel.drivers.values(), rows[2:], strict=True)
        ],
        axis=1,
    )
    filtered[:, 2:][(filtered[:, 2:] ** 2).sum(axis=2) < least] = 0

    products = filtered @ filtered.transpose(0, 2, 1)
    gram, moments = products[:, 2:, 2:], products[:, 2:, :2]
    ridged = gram + 1e-6 * np.eye(len(panel.drivers))
    explained = (moments * np.linalg.solve(ridged, moments)).sum(axis=1)
    left = np.maximum(products[:, [0, 1], [0, 1]] - explained, 1e-8)
    # The Jacobian makes the two likelihoods comparable.
    jacobian = np.exp(2 * logs.sum(axis=1) / np.maximum(known.sum(axis=1), 1))
    multiplies = positive & (left[:, 1] * jacobian < left[:, 0])
    series, form = np.arange(len(panel)), multiplies.astype(int)
    freedom = freedom - (gram.diagonal(axis1=1, axis2=2) > 1e-6).sum(axis=1)
    # A series that never moves says nothing about the others, and is left as it is.
    moves = products[:, 0, 0] > 1e-12
    precision = moves * np.maximum(freedom - 2, 0) / left[series, form]
    units = np.where(multiplies, 1, level)[:, None] * moves[:, None] / sizes
    moment = moments[series, :, form] * precision[:, None]
    return gram * precision[:, None, None], moment, units, unsized, multiplies


def _filtered(rows: Floats, known: Bools, panel: Panel) -> tuple[Floats, Floats]:
    """(series, rows, time) less its moving average, seasonal means and first-order memory.

    One linear filter serves a series and its drivers, so the slopes between them are unchanged.
    Also returns the degrees of freedom that are left.
    """
    from scipy.ndimage import uniform_filter1d

    mask = known[:, None, :].astype(float)
    window = _WINDOWS.get(panel.timeline.frequency, 13)
    weight = np.maximum(uniform_filter1d(mask, window, mode="constant"), 1e-9)
    counts, season = known.sum(axis=1), panel.season
    seasonal = (counts >= 2 * season) & (1 < season <= MAX_SEASON)

    def less_season(rows: Floats) -> Floats:
        if not seasonal.any():
            return rows
        phases = np.arange(panel.length)[:, None] % season == np.arange(season)
        means = rows @ phases / np.maximum(mask @ phases, 1) * seasonal[:, None, None]
        return (rows - means @ phases.T) * mask

    # Season and straight line go first. At its ends the average would leave some of them, in the
    # series and in a yearly holiday or price rise alike, and that would pass for an effect.
    time = np.arange(panel.length) * mask
    time = less_season(
        time - mask * time.sum(axis=2, keepdims=True) / counts.clip(1)[:, None, None]
    )
    rows = less_season(rows * mask)
    rows -= time * (rows @ time.mT) / np.maximum(time @ time.mT, 1e-9)
    rows = less_season((rows - uniform_filter1d(rows, window, mode="constant") / weight) * mask)
    freedom = counts * (1 - 1 / window) - 1 - season * seasonal
    target = rows[:, 0]
    memory = ratio((target[:, 1:] * target[:, :-1]).sum(axis=1), (target**2).sum(axis=1))
    rows[..., 1:] -= np.nan_to_num(memory).clip(0, 0.9)[:, None, None] * rows[..., :-1]
    return rows * mask, freedom


def _shrunk_solution(gram: Floats, moment: Floats) -> Floats:
    """Sparse Bayesian regression by MacKay's updates, for (series, drivers) slopes.

    Each slope has a normal prior whose variance is learnt: it goes to zero for a driver that
    explains no more than noise would, and leaves a clear effect almost untouched.
    """
    slopes, information = np.empty((2, *moment.shape))
    variance = np.full(moment.shape, 0.25)
    blocks = chunks(len(gram), max(CHUNK_VALUES // gram[0].size, 1))

    def update(rows: slice) -> None:
        spread = np.sqrt(variance[rows])
        scaled = gram[rows] * spread[:, :, None] * spread[:, None, :]
        inverse = np.linalg.inv(scaled + np.eye(moment.shape[1]))
        slopes[rows] = spread * (inverse @ (spread * moment[rows])[..., None])[..., 0]
        information[rows] = (1 - inverse.diagonal(axis1=1, axis2=2)).clip(0)

    for _ in range(ROUNDS):
        map_threads(update, blocks)
        squares, evidence = (
            part + POOLING * part.mean(axis=0) for part in (slopes**2, information)
        )
        variance = squares / (evidence + 1e-12)
    return slopes
