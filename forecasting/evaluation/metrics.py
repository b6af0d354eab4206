"""Forecast errors, pooled over any axes of a backtest."""

from collections.abc import Iterator, Mapping

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import INTERVALS
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.settings.modelling import Metric

Axes = int | tuple[int, ...] | None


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


def error_terms(forecasts: Floats, actuals: Floats) -> Iterator[tuple[str, Floats]]:
    """What the plain scores are made of, cell by cell. Each adds up over any set of cells."""
    yield "error", (error := forecasts - actuals)
    yield "miss", np.abs(error)
    yield "squared", error**2
    yield "size", np.abs(actuals)


def scores_from(means: Mapping[str, Floats]) -> dict[str, Floats]:
    """From the means of the error terms. WAPE and bias are fractions; positive bias is too high."""
    return {
        "rmse": np.sqrt(means["squared"]),
        "mae": means["miss"],
        "wape": ratio(means["miss"], means["size"]),
        "bias": ratio(means["error"], means["size"]),
    }


def plain_scores(forecasts: Floats, actuals: Floats, *, axis: Axes = None) -> dict[str, Floats]:
    """The scores that need no scale, over `axis`, skipping NaN actuals."""
    return scores_from({k: observed_mean(v, axis) for k, v in error_terms(forecasts, actuals)})


def score(
    forecasts: Floats, actuals: Floats, scales: Floats, *, axis: Axes = None
) -> dict[str, Floats]:
    """Every metric of the leaderboard. sMAPE is a fraction."""
    scores, miss = plain_scores(forecasts, actuals, axis=axis), np.abs(forecasts - actuals)
    symmetric = np.where(miss == 0, 0, ratio(2 * miss, np.abs(actuals) + np.abs(forecasts)))
    scores |= {"mase": observed_mean(miss / scales, axis), "smape": observed_mean(symmetric, axis)}
    return {name: scores[name] for name in ("rmse", "mae", "mase", "smape", "wape", "bias")}


def pinball(forecast: Forecast, actuals: Floats) -> float:
    """The mean quantile loss, over the forecast's levels and the known actuals."""
    misses = ((level, actuals - forecast.quantile(level)) for level in forecast.levels)
    return float(np.mean([observed_mean(miss * (level - (miss < 0))) for level, miss in misses]))


def of_means(metric: Metric | None) -> str:
    """The score by which forecasts without quantiles rank. A median's pinball loss is MAE / 2."""
    return "mae" if metric == "pinball" else metric or "rmse"


def coverage(low: Floats, high: Floats, actuals: Floats) -> Floats:
    """The share of known actuals that fell inside their interval."""
    inside = (low <= actuals) & (actuals <= high)
    return ratio(inside.sum(), (~np.isnan(actuals)).sum())


def coverages(forecast: Forecast, actuals: Floats) -> dict[str, float]:
    """The coverage of each published interval."""
    return {f"coverage_{p}": float(coverage(*forecast.interval(p), actuals)) for p in INTERVALS}
