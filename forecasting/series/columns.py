"""The columns of a forecast table, and how its series are named and found again."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import interval_levels

# The columns that hold the ends of each published interval, by its percentage.
INTERVALS = {percent: (f"lo_{percent}", f"hi_{percent}") for percent in (80, 95)}
NARROW, WIDE = min(INTERVALS), max(INTERVALS)
# The quantile level in each of those columns.
BOUNDS = {
    name: level
    for percent, names in INTERVALS.items()
    for name, level in zip(names, interval_levels(percent), strict=True)
}
NUMBERS = ("forecast", *BOUNDS)
# Every column that may stand beside the keys, in a file or in a database.
OUTPUT_COLUMNS = (
    *("period", *NUMBERS, "model", "level", "model_forecast", "override", "override_reason"),
    *("span", "actual_so_far", "publication", "cutoff"),
)
KEY_SUFFIX = "_key"
# What a total holds in the key columns that it sums over.
ALL = "(all)"


def quantile_columns(levels: Iterable[float]) -> dict[str, float]:
    """q_50 for 0.5, and q_97.5 for 0.975."""
    return {f"q_{100 * level:.10g}": level for level in sorted(levels)}


def key_renames(keys: pd.DataFrame) -> dict[str, str]:
    """A key column named like an output column gets a suffix. Databases ignore case."""
    taken = {*OUTPUT_COLUMNS, *(name.lower() for name in keys)}
    renames = {name: name for name in keys if name.lower() in OUTPUT_COLUMNS}
    for name in renames:
        while renames[name].lower() in taken:
            renames[name] += KEY_SUFFIX
    return renames


def series_names(keys: pd.DataFrame, separator: str = " / ") -> pd.Series:
    """One line of text for each row of keys."""
    if keys.columns.empty:
        return pd.Series("The series", index=keys.index, dtype=str)
    first, *others = (keys[name].astype(str) for name in keys)
    names = first.str.cat(others, sep=separator) if others else first
    return names.mask((keys == ALL).all(axis=1), "Total")


def find_rows(panel: Panel, keys: pd.DataFrame) -> Ints:
    """The panel's row for each row of `keys`; -1 for a series that it lacks."""
    if panel.keys.columns.empty:
        return np.zeros(len(keys), dtype=int)
    wanted = Panel(np.empty((len(keys), 0)), keys[panel.keys.columns], panel.timeline)
    return wanted.rows_in(panel.ids)


def amount(value: float) -> str:
    """A number for a sentence: whole from 100 up, three significant digits below."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"
