"""Forecast errors, pooled over any axes of a backtest."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, observed_mean, ratio
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import in_blocks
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

    def of_block(rows: slice) -> Floats:
        values = panel.values[rows]
        scales = [seasonal_scale(values[:, :c], season=panel.season) for c in windows.cutoffs]
        return np.reshape(scales, (len(scales), len(values), 1))

    return np.concatenate(in_blocks(of_block, len(panel)), axis=1)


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
    terms = _all_terms(forecasts, actuals, scales)
    return _all_scores({name: observed_mean(term, axis) for name, term in terms})


def _all_terms(forecasts: Floats, actuals: Floats, scales: Floats) -> Iterator[tuple[str, Floats]]:
    yield from error_terms(forecasts, actuals)
    miss = np.abs(forecasts - actuals)
    yield "mase", miss / scales
    yield "smape", np.where(miss == 0, 0, ratio(2 * miss, np.abs(actuals) + np.abs(forecasts)))


def _all_scores(means: Mapping[str, Floats]) -> dict[str, Floats]:
    scores = {**means, **scores_from(means)}
    return {name: scores[name] for name in ("rmse", "mae", "mase", "smape", "wape", "bias")}


@dataclass(frozen=True, eq=False)
class Tally:
    """One model's backtest, gone through once and in blocks, for all three ways of scoring it.

    Attributes:
        steps: For each term, its sum and its count at each step, (2, horizon).
        series: Each score of each series.
    """

    steps: dict[str, Floats]
    series: dict[str, Floats]

    @classmethod
    def of(cls, forecasts: Floats, actuals: Floats, scales: Floats) -> "Tally":
        def of_block(rows: slice) -> "Tally":
            steps, means = {}, {}
            for name, term in _all_terms(forecasts[:, rows], actuals[:, rows], scales[:, rows]):
                seen = ~np.isnan(term)
                both = np.stack([np.where(seen, term, 0).sum(axis=0), seen.sum(axis=0)])
                steps[name], means[name] = both.sum(axis=1), ratio(*both.sum(axis=2))
            return cls(steps, _all_scores(means))

        first, *_ = blocks = in_blocks(of_block, forecasts.shape[1])
        return cls(
            {name: np.sum([b.steps[name] for b in blocks], axis=0) for name in first.steps},
            {name: np.concatenate([b.series[name] for b in blocks]) for name in first.series},
        )

    def overall(self) -> dict[str, Floats]:
        return _all_scores({name: ratio(*both.sum(axis=1)) for name, both in self.steps.items()})

    def by_step(self) -> dict[str, Floats]:
        return _all_scores({name: ratio(*both) for name, both in self.steps.items()})

    def by_series(self) -> dict[str, Floats]:
        return dict(self.series)


def pinball(forecast: Forecast, actuals: Floats) -> float:
    """The mean quantile loss, over the forecast's levels and the known actuals."""
    misses = ((level, actuals - forecast.quantile(level)) for level in forecast.levels)
    return float(np.mean([observed_mean(miss * (level - (miss < 0))) for level, miss in misses]))


def of_means(metric: Metric | None) -> str:
    """The score by which forecasts without quantiles rank. A median's pinball loss is MAE / 2."""
    return "mae" if metric == "pinball" else metric or "rmse"


def inside(low: Floats, high: Floats, actuals: Floats) -> Bools:
    return (low <= actuals) & (actuals <= high)


def coverage(within: Bools, actuals: Floats) -> float:
    """The share of known actuals that fell inside their interval."""
    return float(ratio(within.sum(), (~np.isnan(actuals)).sum()))
