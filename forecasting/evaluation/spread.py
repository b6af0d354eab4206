"""What a series' own history says about the size of its forecast errors."""

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.kernels import fast_kernel
from rollcast.forecasting.models.smoothing import first_observed
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.oddities import mended

# With one observation, errors are taken to be this share of it. The guess fades as more arrive.
FIRST_GUESS = 0.3
# However quiet a series is now, it keeps this share of its usual change.
QUIET_FLOOR = 0.1
SIGN_LIMIT = 2.5


def spread_signs(point: Floats, panel: Panel) -> tuple[Floats, Floats]:
    """A rough error size for each series, (series, 1), and the logs of what else bears on it.

    The signs are (series, horizon, signs). The size is zero for a series that was always zero.
    """
    history = mended(panel.values, season=panel.season)
    # A series whose only move was mended would seem never to move.
    still = np.fmin.reduce(history, axis=1) == np.fmax.reduce(history, axis=1)
    history[still] = panel.values[still]
    level, count, size, *others = _summaries(history, panel.season).T[..., None]
    guess = FIRST_GUESS * level / np.maximum(count, 1) ** 3
    size = size + guess
    unit = np.where(size > 0, size, 1)
    average = np.abs(point).mean(axis=1, keepdims=True)
    # Errors grow with the forecast only where zero is a natural floor.
    floored = panel.never_negative[:, None]
    own = [
        *(np.log((other + guess) / unit + 1e-9) for other in others),
        floored * np.log((average + unit) / (level + unit)),
        floored * np.log((np.abs(point) + unit) / (average + unit)),
        np.log(level / unit + 1) / 2 - 1,
        np.log(np.minimum(count.clip(1) / (8 * max(panel.season, 4)), 1)),
    ]
    silence = np.isnan(history[:, ::-1]).argmin(axis=1, keepdims=True)
    steps = (silence + np.arange(1, point.shape[1] + 1))[..., None]
    within = np.log(np.minimum(steps / panel.season, 1))
    beyond = np.log(np.maximum(steps / panel.season, 1))
    columns = np.broadcast_arrays(1, *(sign.clip(-SIGN_LIMIT, SIGN_LIMIT) for sign in own))
    signs = np.nan_to_num(np.stack(columns, axis=-1))
    return size, np.concatenate([signs, signs * within, signs * beyond], axis=-1)


@fast_kernel
def _summaries(history: Floats, season: int) -> Floats:
    """For each series: its level, its count, and mean absolute changes of several kinds."""
    summaries = np.zeros((len(history), 8))
    short, long = 1 - 1 / max(1.5 * season, 8), 1 - 1 / max(8 * season, 40)
    for row in range(len(history)):
        series = history[row, first_observed(history[row]) :]
        seen = series[~np.isnan(series)]
        if len(seen) == 0:
            continue
        lag = season if len(seen) > season + 2 else 1
        steps, seasons = _changes(seen, 1), _changes(series, lag)
        if np.isnan(seasons).all():
            seasons = steps
        surprises = seasons - _discounted_mean(seasons, long, 0.0)
        size = max(
            _discounted_mean(np.abs(seasons), short, 0.0),
            QUIET_FLOOR * _discounted_mean(np.abs(seasons), 1.0, 0.0),
        )
        summaries[row] = (
            _discounted_mean(np.abs(seen), 1 - 1 / max(season, 4), 0.0),
            float(len(seen)),
            size,
            _discounted_mean(np.abs(seasons), long, size),
            _discounted_mean(np.abs(steps), short, size),
            _discounted_mean(np.abs(surprises), long, size) if len(seasons) > 2 else size,
            _discounted_mean(np.abs(_changes(seasons, 1)), short, size),
            _discounted_mean(np.abs(_changes(seasons, lag)), long, size),
        )
    return summaries


@fast_kernel
def _changes(series: Floats, lag: int) -> Floats:
    return series[lag:] - series[: max(len(series) - lag, 0)]


@fast_kernel
def _discounted_mean(values: Floats, discount: float, otherwise: float) -> float:
    total = weight = 0.0
    for value in values:
        if not np.isnan(value):
            total, weight = discount * total + value, discount * weight + 1
    return total / weight if weight else otherwise
