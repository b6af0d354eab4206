"""The intervals of a model stored in format 1, which must keep giving the numbers that it gave.

The expected size of an error is a log-linear function of signs in the series' own history. A bound
lies a stored multiple of that size from the forecast. Nothing here may change.
"""

from dataclasses import dataclass, replace

import numpy as np

from rollcast.forecasting.arrays import Floats, ratio
from rollcast.forecasting.kernels import fast_kernel
from rollcast.forecasting.models.smoothing import first_observed
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.oddities import mended

LEVELS = (0.1, 0.9, 0.025, 0.975)
MARGIN = 1.04
CHUNK_FORECASTS = 50_000
# With one observation, errors are taken to be this share of it. The guess fades as more arrive.
FIRST_GUESS = 0.3
# However quiet a series is now, it keeps this share of its usual change.
QUIET_FLOOR = 0.1
SIGN_LIMIT = 2.5


@dataclass(frozen=True, eq=False)
class Format1Intervals:
    """Row 0 of each array is for regular series, and row 1 for sparse ones."""

    slopes: Floats
    quantiles: Floats

    def around(self, forecast: Forecast, guide: Forecast | None, panel: Panel) -> Forecast:
        """A forecast made at the end of `panel`, with quantiles."""
        point = forecast.mean
        parts = chunks(len(panel), max(CHUNK_FORECASTS // point.shape[1], 1))
        bounds = map_threads(lambda rows: self._bounds(point[rows], panel.take(rows)), parts)
        rising = np.moveaxis(np.concatenate(bounds, axis=1)[np.argsort(LEVELS)], 0, -1)
        return replace(forecast, quantiles=rising, levels=tuple(sorted(LEVELS)))

    def _bounds(self, point: Floats, panel: Panel) -> Floats:
        group = panel.sparse.astype(int)
        size, signs = _spread_signs(point, panel)
        spread = MARGIN * size * np.exp(np.einsum("shk,sk->sh", signs, self.slopes[group]))
        distance = self.quantiles[group].T[..., None] * spread
        # Errors are symmetric in the square root of a positive series, so they lean upward.
        room = 2 * (np.abs(point) + spread)
        leaning = np.maximum(distance, -room)
        leaning += np.nan_to_num(ratio(leaning**2, 2 * room))
        distance = np.where((panel.never_negative & ~panel.sparse)[:, None], leaning, distance)
        bounds = np.maximum(point + distance, panel.floor[:, None])
        # Well below its smallest demand, a sparse series can only be zero.
        smallest = np.where(panel.values > 0, panel.values, np.inf).min(axis=1, keepdims=True)
        return np.where(panel.sparse[:, None] & (distance < 0) & (2 * bounds < smallest), 0, bounds)


def _spread_signs(point: Floats, panel: Panel) -> tuple[Floats, Floats]:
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
