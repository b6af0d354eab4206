"""The periods of a panel: their frequency, seasons and labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.settings.data import Frequency

# Cycle lengths in periods, the main one first.
_CYCLES: dict[Frequency, tuple[float, ...]] = {
    "hourly": (24, 168),
    "daily": (7, 365.25),
    "weekly": (365.25 / 7,),
    "monthly": (12,),
    "quarterly": (4,),
    "yearly": (),
    "undated": (),
}
_HORIZONS: dict[Frequency, int] = {
    "hourly": 48,
    "daily": 28,
    "weekly": 13,
    "monthly": 12,
    "quarterly": 8,
    "yearly": 5,
    "undated": 12,
}
_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}
_HOURS = {"hourly": 1, "daily": 24, "weekly": 168}


@dataclass(frozen=True)
class Timeline:
    """Maps a panel's columns to labels. Column 0 is `first`; undated columns count from 1."""

    frequency: Frequency
    first: pd.Timestamp | None = None
    month_end: bool = False
    weekdays_only: bool = False

    @property
    def cycles(self) -> tuple[float, ...]:
        """The calendar's cycle lengths in periods, the main one first."""
        return (5, 365.25 * 5 / 7) if self.weekdays_only else _CYCLES[self.frequency]

    @property
    def season(self) -> int:
        """Periods in the main cycle; 1 where there is none."""
        return round(self.cycles[0]) if self.cycles else 1

    @property
    def default_horizon(self) -> int:
        return _HORIZONS[self.frequency]

    def labels(self, columns: Ints) -> pd.Index:
        """The labels of these columns, past or future, in the user's convention."""
        if self.first is None:
            return pd.Index(columns + 1)
        first = self.first.as_unit("s").to_datetime64()
        if self.weekdays_only:
            stamps = np.busday_offset(first.astype("M8[D]"), columns)
        elif self.frequency in _HOURS:
            stamps = first + (columns * _HOURS[self.frequency]).astype("m8[h]")
        else:
            months = first.astype("M8[M]") + (columns * _MONTHS[self.frequency]).astype("m8[M]")
            ends = (months + np.timedelta64(1, "M")).astype("M8[D]") - np.timedelta64(1, "D")
            days = months.astype("M8[D]") + np.timedelta64(self.first.day - 1, "D")
            stamps = ends if self.month_end else np.minimum(days, ends)
        return pd.DatetimeIndex(stamps.astype("M8[s]"))
