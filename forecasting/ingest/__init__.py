"""From a user's table to a panel."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.timeline import Frequency, Timeline

_DAYS: dict[Frequency, float] = {
    "hourly": 1 / 24,
    "daily": 1,
    "weekly": 7,
    "monthly": 30,
    "quarterly": 91,
    "yearly": 365,
}


@dataclass(frozen=True)
class Ingested:
    panel: Panel
    findings: tuple[Finding, ...]


def ingest(settings: DataSettings, frame: pd.DataFrame | None = None) -> Ingested:
    """Read `frame`, or else `settings.data`: key columns, then period, then value."""
    table = pd.read_csv(settings.data) if frame is None else frame
    *keys, time, value = table.columns
    stamps = pd.to_datetime(table[time])
    distinct = pd.DatetimeIndex(stamps.unique()).sort_values()
    days = distinct.to_series().diff().min() / pd.Timedelta(days=1)
    timeline = Timeline(min(_DAYS, key=lambda name: abs(_DAYS[name] - days)), distinct[0])
    rows = table.groupby(keys).ngroup().to_numpy() if keys else np.zeros(len(table), int)
    values = np.full((rows.max() + 1, len(distinct)), np.nan)
    values[rows, distinct.get_indexer(stamps)] = table[value]
    names = table[keys].iloc[np.unique(rows, return_index=True)[1]].astype(str)
    return Ingested(Panel(values, names.reset_index(drop=True), timeline, grace=12), ())
