"""The periods of a panel: their frequency, seasons and labels."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.settings.data import Frequency


class Custom(NamedTuple):
    """What goes with a frequency.

    Attributes:
        cycles: In periods, the main one first.
        grace: Silent periods after which a series has ended: a year, where that suits.
        spoken, iso: How a period is written for planners, and in messages about a file.
    """

    unit: str
    cycles: tuple[float, ...]
    horizon: int
    grace: int | None
    spoken: str = "{0.day} {0:%b %Y}"
    iso: str = "{0:%Y-%m-%d}"


_CUSTOMS: dict[Frequency, Custom] = {
    "hourly": Custom("hour", (24, 168), 48, 672, "{0.day} {0:%b %Y %H:%M}", "{0:%Y-%m-%d %H:%M}"),
    "daily": Custom("day", (7, 365.25), 28, 365),
    "weekly": Custom("week", (365.25 / 7,), 13, 52),
    "monthly": Custom("month", (12,), 12, 12, "{0:%b %Y}", "{0:%Y-%m}"),
    "quarterly": Custom("quarter", (4,), 8, 4, "{0.year} Q{0.quarter}"),
    "yearly": Custom("year", (), 5, 3, "{0.year}"),
    "undated": Custom("period", (), 12, None, "period {0}", "step {0}"),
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
    # The settings of these names. They are no part of a fingerprint either.
    holidays: str | None = field(default=None, repr=False)
    trading_days: bool = field(default=False, repr=False)
    # From this column on no day is special, which shows what the calendar adds to a forecast.
    plain_from: int | None = field(default=None, repr=False)

    @property
    def custom(self) -> Custom:
        return _CUSTOMS[self.frequency]

    @property
    def cycles(self) -> tuple[float, ...]:
        """The calendar's cycle lengths in periods, the main one first."""
        if self.weekdays_only:
            return 5, 365.25 * 5 / 7
        return self.custom.cycles or self.undated_cycles

    @property
    def season(self) -> int:
        """Periods in the main cycle; 1 where there is none."""
        return round(self.cycles[0]) if self.cycles else 1

    @property
    def whole_cycles(self) -> Ints:
        """The cycles in whole seasons, so that a year of days keeps its weekdays; at least one."""
        return self.season * np.rint(np.array(self.cycles or [1]) / self.season).astype(np.int64)

    @property
    def unit(self) -> str:
        return self.custom.unit

    @property
    def default_horizon(self) -> int:
        return self.custom.horizon

    @property
    def default_grace(self) -> int | None:
        return 260 if self.weekdays_only else self.custom.grace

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

    def days(self, columns: Ints) -> tuple[NDArray[np.datetime64], NDArray[np.datetime64]]:
        """Each period's first day, and the day after its last."""
        days = self.labels(columns).to_numpy().astype("M8[D]")
        if months := MONTHS_IN.get(self.frequency):
            first = days.astype("M8[M]") - np.timedelta64((months - 1) * self.labels_ends, "M")
            return first.astype("M8[D]"), (first + np.timedelta64(months, "M")).astype("M8[D]")
        length = np.timedelta64(7 if self.frequency == "weekly" else 1, "D")
        starts = days - np.timedelta64(6 * self.labels_ends, "D")
        return starts, starts + length

    def middles(self, columns: Ints) -> pd.Index:
        """For each period, a date in the month, quarter and year that it counts towards."""
        return self.labels(columns)

    def lengths(self, columns: Ints) -> Floats:
        """How much larger than usual each period's value is, for its length alone."""
        return np.ones(len(columns))

    def evened(self) -> "Timeline":
        """The timeline of values that were divided by those lengths."""
        return self

    def names(self, labels: pd.Index, *, iso: bool = False) -> list[str]:
        """Periods as people write them: Mar 2024, 2024 Q1, 8 Mar 2024."""
        custom = _CUSTOMS["undated"] if self.first is None else self.custom
        return [(custom.iso if iso else custom.spoken).format(label) for label in labels]

    def name(self, column: int, *, iso: bool = False) -> str:
        return self.names(self.labels(np.array([column])), iso=iso)[0]
