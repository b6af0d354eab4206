"""Sums over several periods: what has been sold so far, and the range of what is to come."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints, ratio
from rollcast.forecasting.evaluation.correlation import mean_correlation
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import in_blocks
from rollcast.forecasting.series.events import observed
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import bridged_history, hierarchy_of
from rollcast.forecasting.series.limits import limits_of
from rollcast.forecasting.series.spans import Span


def so_far(panel: Panel, span: Span) -> tuple[Floats, Floats]:
    """For each series: the sum of its actuals in the span, and an estimate of those it lacks."""
    past = span.between(0, panel.length)
    if not len(past.columns):
        return np.zeros(len(panel)), np.zeros(len(panel))
    bottom = panel.once("observed", lambda: observed(panel))
    actuals = bottom.values[:, past.columns]
    bridged = bottom.once("bridged", lambda: bridged_history(bottom))[:, past.columns]
    sums = [
        np.nan_to_num(v) @ past.shares for v in (actuals, np.where(np.isnan(actuals), bridged, 0))
    ]
    actual, estimated = hierarchy_of(panel).add_up(np.column_stack(sums)).T
    return actual, estimated


@dataclass(frozen=True, eq=False)
class Sums:
    """Bounds do not add up, as good and bad periods partly cancel. The backtest says how far."""

    forecast: Forecast
    panel: Panel
    forecaster: Forecaster

    def ahead(self, span: Span, rows: Ints, levels: Sequence[float]) -> Forecast:
        """The sum of the span's forecast periods for these series: (rows,) with its quantiles."""
        span = span.between(self.panel.length, self.panel.length + self.forecast.mean.shape[1])
        steps, levels = span.columns - self.panel.length, sorted(levels)
        together, limits, floor = self._together(steps), self._limits, self.panel.floor

        def of_block(block: slice) -> Forecast:
            own, cells = rows[block], np.ix_(rows[block], steps)
            forecast = self.forecast[cells] * span.shares
            total = forecast.mean.sum(axis=1)
            quantiles = np.column_stack(
                [total + distance_of_sum(forecast, q, together[own]) for q in levels]
            )
            low, high = ((side[cells] @ span.shares)[:, None] for side in limits)
            least = np.maximum(low, np.minimum(floor[own], total)[:, None])
            return Forecast(total, np.sort(quantiles.clip(least, high)), tuple(levels))

        return Forecast.joined(in_blocks(of_block, len(rows)))

    @cached_property
    def _limits(self) -> tuple[Floats, Floats]:
        return limits_of(self.panel, self.forecast.mean.shape[1])

    def _together(self, steps: Ints) -> Floats:
        """For each series, the mean correlation between the errors of two of these steps."""
        levels, known = hierarchy_of(self.panel).levels, self.forecaster.step_correlation
        # Counted from the bottom, in case a saved forecaster was trained with fewer levels.
        level = np.maximum(levels.codes - (len(levels.categories) - len(known)), 0)
        return np.take([mean_correlation(c, steps, self.forecaster.horizon) for c in known], level)


def distance_of_sum(forecast: Forecast, level: float, together: Floats) -> Floats:
    """From the mean of the sum to its quantile.

    Each period's distance is a half-width and a lean. Half-widths add up as standard deviations
    do. Leans add up as in a Cornish-Fisher expansion, so a long sum is nearer to symmetric.
    """
    own, opposite = (forecast.quantile(q) - forecast.mean for q in (level, round(1 - level, 12)))
    width, lean = (own - opposite) / 2, (own + opposite) / 2
    sizes = np.hypot(width, lean)

    def variance(spreads: Floats) -> Floats:
        return together * spreads.sum(axis=1) ** 2 + (1 - together) * (spreads**2).sum(axis=1)

    squares = (sizes**2).sum(axis=1)
    leaning = np.nan_to_num(ratio((lean * sizes**2).sum(axis=1) * variance(sizes), squares**2))
    return np.sign(level - 0.5) * np.sqrt(variance(width)) + leaning
