"""A forecast as the table that users get."""

import numpy as np
import pandas as pd

from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import BOUNDS
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of


def forecast_table(forecast: Forecast, labels: pd.Series, panel: Panel) -> pd.DataFrame:
    """A row for each live series and period. `labels` say what forecast each series."""
    live, horizon = np.flatnonzero(panel.live), forecast.mean.shape[1]
    rows = live.repeat(horizon)
    table = panel.keys.iloc[rows].reset_index(drop=True)
    table["period"] = np.tile(panel.future(horizon), len(live))
    table["forecast"] = forecast.mean[live].ravel()
    for name, level in BOUNDS.items():
        table[name] = forecast.quantile(level)[live].ravel()
    table["model"] = labels.array.take(rows)
    if (hierarchy := hierarchy_of(panel)).totals:
        table["level"] = pd.Series(hierarchy.levels).astype(str).array.take(rows)
    return table
