"""The calendar as columns of numbers: holidays, windows around feasts, and days of the month."""

import re
from datetime import date
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import ALL
from rollcast.forecasting.series.holidays import calendar_of, days_off, feasts
from rollcast.forecasting.timeline import MONTHS_IN, Timeline

Dates = NDArray[np.datetime64]

HOLIDAY, DAY_OFF, TRADING_DAYS = "holiday: ", "holiday: any", "trading days"
# The last year for which dateutil has its date.
LAST_EASTER = 4099
# Days from a feast, first and last. The windows nest, so a few of them make a run-up of any
# length and shape, and the data picks those. They reach back over the whole of Ramadan.
_RUN_UPS = ((-29, -1), (-21, -1), (-14, -1), (-7, -1), (-4, -1), (-2, -1), (-1, -1))
_WINDOWS_IN_DAYS = (*_RUN_UPS, (1, 1), (1, 3), (1, 7), (1, 14))
_OWN_WINDOWS = {
    "Christmas": (*_WINDOWS_IN_DAYS, (6, 6), (7, 7)),
    "Black Friday": ((-4, -2), (-1, -1), (1, 3)),
}
_WINDOWS_IN_WEEKS = ((-29, -1), (-14, -1), (-7, -1), (1, 7))
# Pay days and bills. Days below zero count back from the month's end.
_DAYS_OF_MONTH = ((1, 1), (1, 3), (1, 7), (1, 14), (15, 17), (-7, -1), (-3, -1), (-1, -1))
_WEEKS_OF_MONTH = ((1, 7), (1, 14), (-7, -1))


def has_calendar(timeline: Timeline) -> bool:
    """Daily data has feasts and days of the month, even where no country is named."""
    asked = bool(timeline.holidays or timeline.trading_days)
    return timeline.first is not None and (asked or timeline.frequency == "daily")


def places_of(panel: Panel) -> tuple[Ints, list[str | None]]:
    """Each series' place, as an index into the list. A total over countries has none."""
    named = panel.timeline.holidays
    if named not in panel.keys:
        return np.zeros(len(panel), int), [named]
    codes, places = pd.factorize(panel.keys[named], use_na_sentinel=False)
    return codes, [None if pd.isna(place) or place in (ALL, "") else place for place in places]


def calendar_names(panel: Panel) -> list[str]:
    """The columns that tell the history's periods apart."""
    timeline = panel.timeline
    names: dict[str, None] = {}
    # What falls in the same month every year is part of the season, which the models learn.
    lag = timeline.season if timeline.frequency in MONTHS_IN else 1
    for place in places_of(panel)[1] if has_calendar(timeline) else ():
        for name, column in calendar_columns(timeline, place, panel.length).items():
            if (column[lag:] != column[:-lag]).any():
                names[name] = None
    return list(names)


def family_of(name: str) -> str:
    """A feast and its windows are one family, and so are the days of the month."""
    return re.sub(r"^holiday: | ?[+-]?\d+ to [+-]?\d+", "", name)


def calendar_table(panel: Panel, names: list[str], span: int) -> tuple[Ints, Floats]:
    """Each series' place, and the columns of each place, (places, span, names)."""
    codes, places = places_of(panel)
    table = np.zeros((len(places), span, len(names)))
    for sheet, place in zip(table, places if names else (), strict=False):
        columns = calendar_columns(panel.timeline, place, span)
        for position, name in enumerate(names):
            sheet[:, position] = columns.get(name, 0)
    if panel.timeline.plain_from is not None:
        table[:, panel.timeline.plain_from :] = 0
    return codes, table


@lru_cache(maxsize=256)
def calendar_columns(timeline: Timeline, place: str | None, span: int) -> dict[str, Floats]:
    """For the first `span` periods: how many of each kind of day they hold.

    Trading days are counted from five in seven.
    """
    starts, stops = timeline.days(np.arange(span))
    years = range(max(starts[0].item().year - 1, 1), min(stops[-1].item().year + 2, LAST_EASTER))
    by_day = timeline.frequency in ("hourly", "daily")

    def count(days: Dates | list[date], first: int = 0, last: int = 0) -> Floats:
        offsets = np.arange(first, last + 1).astype("m8[D]")
        moved = np.sort(np.add.outer(np.array(days, "M8[D]"), offsets), axis=None)
        held = np.searchsorted(moved, stops) - np.searchsorted(moved, starts)
        return np.asarray(held / (1 if by_day else min(len(offsets), 7)), float)

    columns = {}
    # In a week or a month, a holiday and the day off in its stead would count as two.
    named = days_off(place, years, observed=by_day) if place else {}
    if place or timeline.holidays or by_day:
        kept = feasts(place, years)
        for feast, days in kept.items():
            columns[HOLIDAY + feast] = count(days)
            windows = _OWN_WINDOWS.get(feast, _WINDOWS_IN_DAYS) if by_day else _WINDOWS_IN_WEEKS
            for first, last in windows if by_day or feast != "Black Friday" else ():
                columns[f"{feast} {first:+} to {last:+}"] = count(days, first, last)
        columns |= {HOLIDAY + name: count(days) for name, days in named.items() if name not in kept}
        if timeline.frequency not in MONTHS_IN:
            months = np.arange(starts[0], stops[-1] + 62, dtype="M8[M]").astype("M8[D]")
            for first, last in _DAYS_OF_MONTH if by_day else _WEEKS_OF_MONTH:
                offsets = first - (first > 0), last - (last > 0)
                columns[f"days {first} to {last} of the month"] = count(months, *offsets)
    if by_day and named:
        off = sorted({day for days in named.values() for day in days})
        columns[DAY_OFF] = count(off)
        columns["day before a holiday"] = count(off, -1, -1) * (1 - count(off))
        columns["day after a holiday"] = count(off, 1, 1) * (1 - count(off))
    if timeline.trading_days:
        usual = 5 / 7 * (stops - starts).astype(float)
        columns[TRADING_DAYS] = count(_working_days(place, starts[0], stops[-1], years)) - usual
    return columns


def _working_days(
    place: str | None, start: np.datetime64, stop: np.datetime64, years: range
) -> Dates:
    days = np.arange(start, stop)
    if not place:
        return np.asarray(days[np.is_busday(days)])
    calendar = calendar_of(place, years)
    return np.asarray(days[[calendar.is_working_day(day) for day in days.tolist()]])
