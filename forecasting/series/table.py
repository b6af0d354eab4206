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
    bounds = {name: forecast.quantile(level) for name, level in BOUNDS.items()}
    numbers = {"forecast": forecast.mean, **bounds, **(more or {})}
    table, rows = period_table(panel, numbers), np.flatnonzero(panel.live)
    models = labels.array.take(rows.repeat(forecast.mean.shape[1]))
    table.insert(panel.keys.shape[1] + 1 + len(numbers), "model", models)
    return table


def period_table(panel: Panel, numbers: Mapping[str, Floats]) -> pd.DataFrame:
    """A row for each live series and period, from (series, horizon) arrays."""
    live, horizon = np.flatnonzero(panel.live), next(iter(numbers.values())).shape[1]
    columns = {name: values[live].ravel() for name, values in numbers.items()}
    periods = np.tile(panel.future(horizon), len(live))
    return series_table(panel, live.repeat(horizon), {"period": periods, **columns})


def series_table(panel: Panel, rows: Ints, columns: Mapping[str, Any]) -> pd.DataFrame:
    """The keys of these rows, the columns, and where there are totals, each row's level.

    The table takes the columns over, without a copy.
    """
    # Only the forecast table's columns are kept free of keys. Here a key keeps its name.
    named = {name + "_" * (name in panel.keys): values for name, values in columns.items()}
    keys = panel.keys.iloc[rows].reset_index(drop=True)
    table = pd.concat([keys, pd.DataFrame(named, keys.index, copy=False)], axis=1)
    if (hierarchy := hierarchy_of(panel)).totals:
        table["level"] = pd.Series(hierarchy.levels).astype(str).array.take(rows)
    return table
