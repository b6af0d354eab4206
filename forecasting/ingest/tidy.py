"""A panel as a long table, and the settings that read that table back to the same panel."""

from typing import Any

import numpy as np
import pandas as pd

from rollcast.forecasting.ingest.retail import calendar_setting
from rollcast.forecasting.panel import Panel


def tidy_table(panel: Panel) -> pd.DataFrame:
    """Keys, period, value and drivers. Future rows have drivers and no value."""
    length = max([panel.length, *(driver.shape[1] for driver in panel.drivers.values())])
    time, value = _column_names(panel)
    arrays = {}
    for name, array in {value: panel.values, **panel.drivers}.items():
        if array.shape[1] < length:
            array = np.pad(array, ((0, 0), (0, length - array.shape[1])), constant_values=np.nan)
        arrays[name] = np.broadcast_to(array, (len(panel), length))
    rows, columns = np.nonzero(np.any([~np.isnan(array) for array in arrays.values()], axis=0))
    table = panel.keys.iloc[rows].reset_index(drop=True)
    table[time] = panel.timeline.labels(np.arange(length))[columns]
    for name, array in arrays.items():
        table[name] = array[rows, columns]
    return table


def tidy_settings(panel: Panel) -> dict[str, Any]:
    time, value = _column_names(panel)
    settings = {
        "layout": "long",
        "time": [time],
        "value": value,
        "keys": list(panel.keys),
        "drivers": list(panel.drivers),
        "frequency": panel.timeline.frequency,
        "weekdays_only": panel.timeline.weekdays_only,
        "absent": "unknown",
        "verbatim": True,
    }
    if calendar := calendar_setting(panel.timeline):
        adds_up = panel.timeline.evened() is not panel.timeline
        settings |= {"calendar": calendar, "aggregate": "sum" if adds_up else "mean"}
    return settings if panel.grace is None else settings | {"grace": panel.grace}


def _column_names(panel: Panel) -> list[str]:
    """'period' and 'value', unless a key or a driver has that name."""
    taken = {name.casefold() for name in (*panel.keys, *panel.drivers)}
    names = []
    for name in ("period", "value"):
        while name in taken:
            name += "_"
        names.append(name)
    return names
