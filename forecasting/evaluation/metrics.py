"""Forecast errors, pooled over any axes of a backtest."""

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import INTERVALS
from rollcast.forecasting.series.forecast import Forecast


def seasonal_scale(history: Floats, *, season: int) -> Floats:
    """The denominator of MASE: mean absolute change over a season. (series, time) -> (series,).

    A series shorter than a season uses its change over one period. One that never changes
    gets NaN, which keeps it out of averages.
    """
    change = observed_mean(np.abs(history[:, season:] - history[:, :-season]), axis=1)
    short = np.isnan(change)
    change[short] = observed_mean(np.abs(np.diff(history[short], axis=1)), axis=1)
    return np.where(change > 0, change, np.nan)


def window_scales(panel: Panel, windows: Windows) -> Floats:
    """Each series' scale as known at each cutoff, (windows, series, 1)."""
    scales = [seasonal_scale(panel.values[:, :c], season=panel.season) for c in windows.cutoffs]
    return np.reshape(scales, (len(scales), len(panel), 1))


def score(
    forecasts: Floats, actuals: Floats, scales: Floats, *, axis: int | tuple[int, ...] | None = None
) -> dict[str, Floats]:
    """Every metric over `axis`, skipping NaN actuals. sMAPE, WAPE and bias are fractions.

    Bias is the summed error over the summed size of the actuals; positive means too high.
    """
    error = forecasts - actuals
    miss, size = np.abs(error), np.abs(actuals)
    mae, mean_size = observed_mean(miss, axis), observed_mean(size, axis)
    return {
        "rmse": np.sqrt(observed_mean(error**2, axis)),
        "mae": mae,
        "mase": observed_mean(miss / scales, axis),
        "smape": observed_mean(
            np.where(miss == 0, 0, ratio(2 * miss, size + np.abs(forecasts))), axis
        ),
        "wape": ratio(mae, mean_size),
        "bias": ratio(observed_mean(error, axis), mean_size),
    }


def coverage(low: Floats, high: Floats, actuals: Floats) -> Floats:
    """The share of known actuals that fell inside their interval."""
    inside = (low <= actuals) & (actuals <= high)
    return ratio(inside.sum(), (~np.isnan(actuals)).sum())


def coverages(forecast: Forecast, actuals: Floats) -> dict[str, float]:
    """The coverage of each published interval."""
    return {f"coverage_{p}": float(coverage(*forecast.interval(p), actuals)) for p in INTERVALS}
