"""Recognising a retail calendar in a table's dates."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from itertools import product

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.frequency import Calendar, spacing
from rollcast.forecasting.ingest.periods import Periods
from rollcast.forecasting.ingest.rows import Rows
from rollcast.forecasting.series.retail import WEEKS, Days, RetailCalendar, RetailTimeline
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.labels import THIRTEENTH
from rollcast.forecasting.timeline import MONTHS_IN, Timeline

_DAY = np.timedelta64(1, "D")
_STARTS = r"start|begin|commenc|from|anfang|\bvon\b|début|inici|inizio"
_ENDS = r"end|clos|\bbis\b|\bfin"
_USUAL_YEAR_ENDS = (12, 1, 6, 9, 3)


def stated_calendar(settings: DataSettings) -> RetailCalendar | None:
    text = settings.calendar
    return None if text is None or text in ("months", *WEEKS) else RetailCalendar.parse(text)


def calendar_setting(timeline: Timeline) -> str | None:
    return str(timeline.calendar) if isinstance(timeline, RetailTimeline) else None


def on_last_days(periods: Periods, calendar: RetailCalendar | None) -> Periods:
    """Labels such as 2024 P03 or Mar 2024 as the last days of the calendar's periods."""
    extra = periods.units == THIRTEENTH
    named = (extra | (periods.units == "monthly")) & ~np.isnat(periods.distinct)
    if calendar is None or not named.any():
        return periods
    stamps = periods.distinct.copy()
    years, months = np.divmod(stamps[named].astype("M8[M]").astype(int) + 1970 * 12, 12)
    if periods.numbered or extra.any():
        stamps[named] = calendar.numbered(years, months + 1 + extra[named])
    else:
        timeline = _timeline(calendar, stamps[named][0], ends=True)
        stamps[named] = timeline.labels(timeline.columns(stamps[named] + 14 * _DAY))
    return replace(periods, distinct=stamps, units=np.where(named, "daily", periods.units))


def retail_calendar(
    rows: Rows, amounts: Floats, periods: Periods, settings: DataSettings
) -> tuple[Calendar, list[Finding]] | None:
    """The calendar that the settings state or the dates show; None for an ordinary one.

    `periods` are those of the rows that have amounts.
    """
    source = rows.table.name
    if settings.calendar == "months" or periods.undated:
        return None
    stated, native = stated_calendar(settings), spacing(periods)
    if not settings.calendar and (native != "monthly" or set(periods.units) != {"daily"}):
        return None
    days = np.unique(periods.distinct.astype("M8[D]"))
    # A last row may be "to date".
    whole = days[:-1] if len(days) > 3 and days[-1] - days[-2] < 28 * _DAY else days
    if not (settings.calendar or _whole_weeks_apart(whole)):
        return None
    if settings.frequency not in (None, "monthly"):
        raise Refusal(
            f"{source} has a retail calendar, which is forecast by its own periods. Leave out "
            "--frequency: the results hold quarters and years too."
        )
    for ends in (True, False) if stated else ():
        if stated and _fits(stated, whole, ends=ends):
            return Calendar(_timeline(stated, days[0], ends=ends), "monthly"), []
    if stated and native not in MONTHS_IN:
        return Calendar(_timeline(stated, days[0], ends=True), native), []
    patterns = [settings.calendar] if settings.calendar in WEEKS else list(WEEKS)
    found = min(
        _fitting(whole, patterns, _sides(rows, amounts, whole)),
        key=lambda fit: _rarity(fit[0], fit[1], days),
        default=None,
    )
    if found and not stated:
        wording = (
            "Read the periods as the retail calendar {calendar!r}. The end of its year decides "
            "where a 53rd week falls: if yours ends otherwise, give --calendar."
        )
        finding = Finding.of("retail_calendar", 1, wording, calendar=str(found[0]))
        return Calendar(_timeline(found[0], days[0], ends=found[1]), "monthly"), [finding]
    if not settings.calendar and len(np.unique(days.astype("M8[M]"))) == len(days):
        return None
    raise Refusal(
        f"The dates in {source} are not the first or last days of "
        + (f"the periods of {settings.calendar!r}." if settings.calendar else "retail periods.")
        + (
            f" They fit --calendar {str(found[0])!r}."
            if found
            else " Check them, state the whole calendar, as in --calendar '4-5-4, Saturday "
            "nearest 31 January', or give --calendar months."
        )
    )


def sized_by_values(timeline: Timeline, values: Floats, settings: DataSettings) -> Timeline:
    """Sales grow with a fifth week, and prices do not. The history shows which these are."""
    if not isinstance(timeline, RetailTimeline) or settings.aggregate in ("sum", "count"):
        return timeline

    def bumps(rows: Floats) -> Floats:
        middle, around = rows[:, 1:-1], (rows[:, :-2] + rows[:, 2:]) / 2
        known = ~np.isnan(middle + around)
        middle, around = (np.where(known, part, 0).sum(axis=0) for part in (middle, around))
        return np.asarray((middle - around) / np.where(middle + around, middle + around, np.nan))

    seen, expected = (
        bumps(np.abs(values)),
        bumps(timeline.lengths(np.arange(values.shape[1]))[None]),
    )
    seen, expected = seen[~np.isnan(seen)], expected[~np.isnan(seen)]
    level = settings.aggregate == "mean"
    if size := expected @ expected:
        slope = expected @ seen / size
        error = np.std(seen - slope * expected) / np.sqrt(size)
        level = level or bool(slope < 0.5 and slope + 2 * error < 1)
    return timeline.evened() if level else timeline


def _whole_weeks_apart(days: Days) -> bool:
    gaps = np.diff(days).astype(int)
    if len(days) < 6 or (gaps % 7).any() or np.isin(gaps, (28, 35)).mean() < 0.6:
        return False
    # The first or last Friday of each month keeps a retail pattern for a year or so, by chance.
    dates = pd.DatetimeIndex(days)
    places = (dates.day - 1) // 7, (dates.days_in_month - dates.day) // 7
    return len(days) > 24 or all(place.nunique() > 1 for place in places)


def _sides(rows: Rows, amounts: Floats, days: Days) -> list[bool]:
    """Whether the dates may be last days (True) or first days (False)."""
    heading, weekday = str(rows.choices.get("time")).lower(), pd.Timestamp(days[0]).day_name()
    if re.search(f"{_STARTS}|{_ENDS}", heading):
        return [not re.search(_STARTS, heading)]
    if weekday != "Sunday":
        return [weekday != "Monday"]
    # A Sunday may be either. Larger amounts show which of its two gaps is a date's own period.
    sizes = pd.Series(amounts).groupby(rows.periods.stamps.astype("M8[D]")).mean()
    changes, steps = np.diff(sizes.reindex(days)), np.diff(days, 2).astype(int)
    before, after = (float(np.sign(part) @ steps) for part in (changes[1:], changes[:-1]))
    clear = max(before, after) > np.abs(steps).sum() / 2
    return [before > after] if clear else [True, False]


def _fitting(
    days: Days, patterns: list[str], sides: list[bool]
) -> Iterator[tuple[RetailCalendar, bool]]:
    """Each calendar that has these dates, and whether they are its last days or its first."""
    weekday = pd.Timestamp(days[0]).weekday()
    for pattern, ends in product(patterns, sides):
        year = (date(2001, 1, 1) + timedelta(day) for day in range(365))
        calendars = [RetailCalendar(pattern, day, (weekday - (not ends)) % 7) for day in year]
        calendars += [RetailCalendar(pattern, day.item()) for day in days[:13] - _DAY * (not ends)]
        yield from ((c, ends) for c in calendars if _fits(c, days, ends=ends))


def _fits(calendar: RetailCalendar, days: Days, *, ends: bool) -> bool:
    edges = calendar.last_days(days[0].item().year - 1, days[-1].item().year + 2)
    return set((days - _DAY * (not ends)).tolist()) <= set(edges.ravel().tolist())


def _rarity(calendar: RetailCalendar, ends: bool, days: Days) -> tuple[int, ...]:
    """A few years without a 53rd week fit many calendars. Those that companies use come first."""
    # Nearest a month's end, the last weekday of a month, or its first.
    usual = [(calendar.anchor + timedelta(ahead)).day == 1 for ahead in (1, 4, 0, -3)]
    rule = [*usual, True].index(True) if calendar.weekday is not None else len(usual) + 1
    month = (calendar.anchor - timedelta(15)).month
    month_rank = [*_USUAL_YEAR_ENDS, month].index(month)
    year = days[0].item().year
    firsts = calendar.last_days(year - 1, year + 2)
    opens_year = days[0] in (firsts[:, 0] if ends else firsts[:, -1] + _DAY)
    common = month in _USUAL_YEAR_ENDS
    return max(rule, len(usual) - 1), not (opens_year and common), month_rank, rule, not opens_year


def _timeline(calendar: RetailCalendar, day: np.datetime64, *, ends: bool) -> Timeline:
    timeline = RetailTimeline("monthly", pd.Timestamp(day), ends, calendar=calendar)
    return timeline.starting(0)
