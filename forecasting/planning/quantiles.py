"""The quantiles that set safety stock: of each period, and of demand over the lead time."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.sums import Sums
from rollcast.forecasting.series.events import observed
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.limits import limits_of
from rollcast.forecasting.series.spans import Span
from rollcast.forecasting.series.table import series_table


def are_counts(panel: Panel) -> Bools:
    """The series that have only ever been whole numbers. One with no history goes by the rest."""
    values = observed(panel).values
    broken = np.asarray((np.abs(values - np.rint(values)) > 0).any(axis=1))
    broken |= np.isnan(values).all(axis=1) & broken.any()
    return hierarchy_of(panel).add_up(broken[:, None] * 1.0)[:, 0] == 0


def period_quantiles(
    forecast: Forecast, panel: Panel, columns: Mapping[str, float]
) -> dict[str, Floats]:
    """Each named level as (series, horizon)."""
    if not columns:
        return {}
    low, high = limits_of(panel, forecast.mean.shape[1])
    low = np.maximum(low, np.minimum(panel.floor[:, None], forecast.mean))
    counts = are_counts(panel)[:, None]
    return {
        name: _whole(forecast.quantile(level), counts).clip(low, high)
        for name, level in columns.items()
    }


def lead_time_table(sums: Sums, periods: int, columns: Mapping[str, float]) -> pd.DataFrame:
    """A row for each live series: the sum of its next periods, and that sum's quantiles."""
    panel, live = sums.panel, np.flatnonzero(sums.panel.live)
    span = Span(panel.length + np.arange(periods), np.ones(periods))
    total, counts = sums.ahead(span, live, [*{*columns.values()}]), are_counts(panel)[live]
    quantiles = {name: _whole(total.quantile(level), counts) for name, level in columns.items()}
    return series_table(panel, live, {"forecast": total.mean, **quantiles})


def _whole(quantiles: Floats, counts: Bools) -> Floats:
    return np.where(counts, np.rint(quantiles) + 0.0, quantiles)
