"""A forecast as the table that users get."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import BOUNDS
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of


def forecast_table(
    forecast: Forecast, labels: pd.Series, panel: Panel, more: Mapping[str, Floats] | None = None
) -> pd.DataFrame:
    """A row for each live series and period. `labels` say what forecast each series."""
    live, horizon = np.flatnonzero(panel.live), forecast.mean.shape[1]
    rows = live.repeat(horizon)
    periods = np.tile(panel.future(horizon), len(live))
    bounds = {name: forecast.quantile(level)[live].ravel() for name, level in BOUNDS.items()}
    numbers = {"forecast": forecast.mean[live].ravel(), **bounds, **(more or {})}
    return series_table(
        panel, rows, {"period": periods, **numbers, "model": labels.array.take(rows)}
    )


def series_table(panel: Panel, rows: Ints, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The keys of these rows, the columns, and where there are totals, each row's level."""
    table = panel.keys.iloc[rows].reset_index(drop=True).assign(**columns)
    if (hierarchy := hierarchy_of(panel)).totals:
        table["level"] = pd.Series(hierarchy.levels).astype(str).array.take(rows)
    return table
