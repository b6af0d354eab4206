"""The periods of a panel: their frequency, seasons and labels."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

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
# Silent periods after which a series has ended: a year, where that suits the frequency.
_GRACE: dict[Frequency, int] = {
    "hourly": 24 * 28,
    "daily": 365,
    "weekly": 52,
    "monthly": 12,
    "quarterly": 4,
    "yearly": 3,
}
MONTHS_IN = {"monthly": 1, "quarterly": 3, "yearly": 12}
_HOURS = {"hourly": 1, "daily": 24, "weekly": 168}


@dataclass(frozen=True)
class Timeline:
    """Maps a panel's columns to labels. Column 0 is `first`, or `first_step` if undated."""

    frequency: Frequency
    first: pd.Timestamp | None = None
    month_end: bool = False
    weekdays_only: bool = False
    first_step: int = 1
    # Found in the data, where no calendar gives one. It is no part of a fingerprint.
    undated_cycles: tuple[int, ...] = field(default=(), repr=False)

    @property
    def cycles(self) -> tuple[float, ...]:
        """The calendar's cycle lengths in periods, the main one first."""
        if self.weekdays_only:
            return 5, 365.25 * 5 / 7
        return _CYCLES[self.frequency] or self.undated_cycles

    @property
    def season(self) -> int:
        """Periods in the main cycle; 1 where there is none."""
        return round(self.cycles[0]) if self.cycles else 1

    @property
    def whole_cycles(self) -> Ints:
        """The cycles in whole seasons, so that a year of days keeps its weekdays; at least one."""
        return self.season * np.rint(np.array(self.cycles or [1]) / self.season).astype(np.int64)

    @property
    def default_horizon(self) -> int:
        return _HORIZONS[self.frequency]

    @property
    def default_grace(self) -> int | None:
        return 260 if self.weekdays_only else _GRACE.get(self.frequency)

    @property
    def labels_ends(self) -> bool:
        """Whether a label lies at the end of its period, as a Friday or a December does."""
        if self.first is None or self.frequency in ("hourly", "daily"):
            return False
        if self.frequency == "weekly":
            return self.first.day_name() in ("Friday", "Saturday")
        return self.month_end or self.first.month % MONTHS_IN[self.frequency] == 0

    def starting(self, column: int) -> "Timeline":
        """The same periods, with this column as the first."""
        label = self.labels(np.array([column]))[0]
        return (
            replace(self, first_step=int(label))
            if self.first is None
            else replace(self, first=label)
        )

    def columns(self, stamps: NDArray[np.datetime64] | pd.Index) -> Ints:
        """The column in which each date falls, past or future. Steps fall in their own."""
        if self.first is None:
            return np.asarray(stamps).astype(np.int64) - self.first_step
        first, moments = self.first.as_unit("s").to_datetime64(), np.asarray(stamps, "M8[s]")
        if self.weekdays_only:
            days = np.busday_offset(moments.astype("M8[D]"), 0, roll="forward")
            return np.asarray(np.busday_count(first.astype("M8[D]"), days))
        if self.frequency in _HOURS:
            hours = (moments - first) // np.timedelta64(1, "h") + 6 * 24 * self.labels_ends
            return np.asarray(hours // _HOURS[self.frequency])
        step = MONTHS_IN[self.frequency]
        months = (moments.astype("M8[M]") - first.astype("M8[M]")).astype(np.int64)
        return np.asarray((months + (step - 1) * self.labels_ends) // step)

    def labels(self, columns: Ints) -> pd.Index:
        """The labels of these columns, past or future, in the user's convention."""
        if self.first is None:
            return pd.Index(columns + self.first_step)
        first = self.first.as_unit("s").to_datetime64()
        if self.weekdays_only:
            stamps = np.busday_offset(first.astype("M8[D]"), columns)
        elif self.frequency in _HOURS:
            stamps = first + (columns * _HOURS[self.frequency]).astype("m8[h]")
        else:
            months = first.astype("M8[M]") + (columns * MONTHS_IN[self.frequency]).astype("m8[M]")
            ends = (months + np.timedelta64(1, "M")).astype("M8[D]") - np.timedelta64(1, "D")
            days = months.astype("M8[D]") + np.timedelta64(self.first.day - 1, "D")
            stamps = ends if self.month_end else np.minimum(days, ends)
        return pd.DatetimeIndex(stamps.astype("M8[s]"))
