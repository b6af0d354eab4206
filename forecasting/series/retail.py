"""Retail calendars: years of 52 or 53 whole weeks, in periods of four or five."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.timeline import Custom, Timeline

Days = NDArray[np.datetime64]

WEEKS = {"4-4-5": (4, 4, 5) * 4, "4-5-4": (4, 5, 4) * 4, "5-4-4": (5, 4, 4) * 4, "13x4": (4,) * 13}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_FIRST_YEAR, _LAST_YEAR = 1800, 3200
_DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class RetailCalendar:
    """Each year ends on the `weekday` nearest the day and month of `anchor`, and its last period
    takes any 53rd week. Without a weekday, years end every 52 weeks from `anchor` itself."""

    pattern: str
    anchor: date
    weekday: int | None = None

    @classmethod
    def parse(cls, text: str) -> "RetailCalendar":
        """The reverse of `str`. The last Saturday of a month is the one nearest its last day
        but three."""
        pattern, _, rule = " ".join(text.replace(",", " ").lower().split()).partition(" ")
        with suppress(ValueError):
            if pattern in WEEKS and (words := re.fullmatch(r"(\w+) nearest (\d+ \w+)", rule)):
                anchor = pd.Timestamp(f"{words[2]} 2001").date()
                return cls(pattern, anchor, _WEEKDAYS.index(words[1].title()))
            if pattern in WEEKS and (words := re.fullmatch(r"last (\w+) (?:of|in) (\w+)", rule)):
                end = pd.Timestamp(f"1 {words[2]} 2001") + pd.offsets.MonthEnd()
                return cls(pattern, end.date() - timedelta(3), _WEEKDAYS.index(words[1].title()))
            if pattern in WEEKS:
                return cls(pattern, date.fromisoformat(rule.removeprefix("52 weeks to ")))
        raise Refusal(
            f"The setting 'calendar' cannot be {text!r}. Give one of {', '.join(WEEKS)} and the "
            "end of its year, as in '4-5-4, Saturday nearest 31 January' or "
            "'4-4-5, last Friday of June'."
        )

    def __str__(self) -> str:
        if self.weekday is None:
            return f"{self.pattern}, 52 weeks to {self.anchor}"
        day = f"{self.anchor.day} {pd.Timestamp(self.anchor).month_name()}"
        return f"{self.pattern}, {_WEEKDAYS[self.weekday]} nearest {day}"

    @property
    def periods(self) -> int:
        return len(WEEKS[self.pattern])

    def last_days(self, first_year: int, last_year: int) -> Days:
        """(years, periods): when each period ends, in the years that end in these."""
        years, anchor = np.arange(first_year - 1, last_year + 1), self.anchor
        if self.weekday is None:
            ends = np.datetime64(anchor) + 364 * (years - anchor.year) * _DAY
        else:
            months = (12 * (years - 1970) + anchor.month - 1).astype("M8[M]")
            # Late February counts back from March, as "the last Saturday" does.
            late = anchor.month == 2 and anchor.day > 15
            days = (months + np.timedelta64(late, "M")) + (anchor.day - 1 - 28 * late) * _DAY
            # Day 0 of NumPy's calendar is a Thursday.
            ends = days + ((self.weekday - days.astype(int)) % 7 - 3) * _DAY
        last_days: Days = ends[:-1, None] + 7 * np.cumsum(WEEKS[self.pattern]) * _DAY
        last_days[:, -1] = ends[1:]
        return last_days

    def numbered(self, years: Ints, numbers: Ints) -> Days:
        """When period 1, 2 and so on ends. A year is named for the one that holds most of it."""
        rows = years + (self.anchor.month < 7) - _FIRST_YEAR
        return _edges(self).take(rows * self.periods + numbers - 1, mode="clip") - _DAY


@lru_cache
def _edges(calendar: RetailCalendar) -> Days:
    """The first day of every period."""
    return calendar.last_days(_FIRST_YEAR, _LAST_YEAR).ravel() + _DAY


@dataclass(frozen=True, kw_only=True)
class RetailTimeline(Timeline):
    """Monthly, or nearly. `month_end` says that a period is labelled by its last day.

    `per_week` is false for values such as prices or stock, which do not grow with the period.
    """

    calendar: RetailCalendar
    per_week: bool = True

    @property
    def custom(self) -> Custom:
        periods = self.calendar.periods
        return Custom("period", (periods,), periods, periods)

    @property
    def labels_ends(self) -> bool:
        return self.month_end

    def columns(self, stamps: Days | pd.Index) -> Ints:
        days = np.asarray(stamps, "M8[s]").astype("M8[D]")
        return np.searchsorted(_edges(self.calendar), days, side="right") - 1 - self._origin

    def days(self, columns: Ints) -> tuple[Days, Days]:
        edges = _edges(self.calendar)
        return edges[self._origin + columns], edges[self._origin + columns + 1]

    def labels(self, columns: Ints) -> pd.Index:
        starts, stops = self.days(columns)
        return pd.DatetimeIndex((stops - _DAY if self.month_end else starts).astype("M8[s]"))

    def middles(self, columns: Ints) -> pd.Index:
        return pd.DatetimeIndex((self.days(columns)[0] + 14 * _DAY).astype("M8[s]"))

    def lengths(self, columns: Ints) -> Floats:
        starts, stops = self.days(columns)
        return (stops - starts) / (28 * _DAY) if self.per_week else super().lengths(columns)

    def evened(self) -> Timeline:
        return replace(self, per_week=False) if self.per_week else self

    @property
    def _origin(self) -> int:
        first = np.datetime64(self.first, "D")
        return int(np.searchsorted(_edges(self.calendar), first, side="right")) - 1
