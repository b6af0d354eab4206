"""From the dates in a table to the timeline that they lie on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Ints, sorted_distinct
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.periods import Periods
from rollcast.forecasting.settings.data import DataSettings, Frequency
from rollcast.forecasting.tables.labels import Stamps
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.timeline import MONTHS_IN, Timeline

FINE_TO_COARSE: list[Frequency] = ["hourly", "daily", "weekly", "monthly", "quarterly", "yearly"]
_USUALLY = 0.8


@dataclass(frozen=True)
class Calendar:
    """`native` is the spacing of the rows themselves; None for events at any time of day."""

    timeline: Timeline
    native: Frequency | None

    @property
    def coarsens(self) -> bool:
        return _rank(self.native) < _rank(self.timeline.frequency)

    def columns(self, stamps: Stamps) -> Ints:
        """Where rows belong. One that is a little early or late goes to the nearest period."""
        timeline = self.timeline
        if self.coarsens or timeline.frequency not in ("hourly", "weekly"):
            return timeline.columns(stamps)
        early = {"hourly": 1800, "weekly": (-3 if timeline.labels_ends else 3) * 86400}
        return timeline.columns(stamps + np.timedelta64(early[timeline.frequency], "s"))


def spacing(periods: Periods) -> Frequency | None:
    """How far apart the rows usually are; None for events at any time of day."""
    if periods.undated:
        return "undated"
    stamps = sorted_distinct(periods.distinct)
    days = np.unique(stamps.astype("M8[D]"))
    if len(days) < _USUALLY * len(stamps):
        hours = np.diff(stamps).astype(float) / 3600
        on_the_hour = np.mean(np.abs(hours - np.maximum(hours.round(), 1)) < 0.05) > _USUALLY
        return "hourly" if on_the_hour and np.median(hours) < 1.5 else None
    unit: Frequency = min(set(periods.units), key=_rank)
    months = np.diff(np.unique(days.astype("M8[M]"))).astype(int)
    gaps = np.diff(days).astype(int)
    on_edges = (_day_of_month(days) == 1) | _is_month_end(days)
    if unit != "weekly" and (
        (on_edges.all() and (len(days) == 1 or gaps.max() > 1))
        or (len(gaps) and np.mean(gaps > 24) >= _USUALLY)
    ):
        for frequency in ("yearly", "quarterly"):
            if len(months) and np.mean(months % MONTHS_IN[frequency] == 0) >= _USUALLY:
                return frequency
        return max(unit, "monthly", key=_rank)
    same_weekday = np.bincount(days.astype(int) % 7).max() >= _USUALLY * len(days)
    return "weekly" if same_weekday and len(days) > 1 else unit


def is_irregular(periods: Periods) -> bool:
    """Whether rows come at any time, as payments do, and not at a steady pace."""
    gaps = np.diff(sorted_distinct(periods.distinct)).astype(float)
    if len(gaps) < 10 or _rank(spacing(periods)) > _rank("daily"):
        return False
    return bool(np.isclose(gaps, np.median(gaps), rtol=0.1).mean() < 0.5)


def choose_calendar(periods: Periods, settings: DataSettings, source: str) -> Calendar:
    native, wanted = spacing(periods), settings.frequency
    stamps = sorted_distinct(periods.distinct)
    if periods.undated:
        if wanted not in (None, "undated"):
            raise Refusal(f"{source} has no dates, so it cannot be {wanted}. Add a column of them.")
        return Calendar(Timeline("undated", first_step=int(stamps[0].astype(int))), "undated")
    if wanted is None:
        days = (stamps[-1] - stamps[0]) / np.timedelta64(1, "D")
        if (
            native is None
            or (native == "daily" and days > 4 * len(stamps))
            or _skips(stamps, native)
        ):
            raise Unsettled(
                f"The dates in {source} are not an hour, day, week, month, quarter or year apart.",
                "Choose a --frequency, and say how rows combine with --aggregate.",
                {"frequency": "monthly" if days > 365 else "daily"},
            )
        wanted = native
    # A few dates may lie a week or a quarter apart by chance.
    surely = native if len(stamps) > 5 else min(set(periods.units) - {"daily"} or [None], key=_rank)
    if _rank(surely) > _rank(wanted) and not settings.verbatim:
        raise Refusal(
            f"{source} is {native}, and cannot be split into {wanted} periods. "
            f"Give --frequency {native}."
        )
    if len(stamps) == 1 and periods.units[0] == "daily":
        native = wanted
    own_labels = _rank(native) >= _rank(wanted)
    return Calendar(_timeline(stamps, wanted, native, own_labels, settings), native)


def _timeline(
    stamps: Stamps,
    frequency: Frequency,
    native: Frequency | None,
    own_labels: bool,
    settings: DataSettings,
) -> Timeline:
    """A timeline that starts near the first date. Labels follow the user's, or the calendar."""
    days = stamps.astype("M8[D]")
    if frequency == "hourly":
        minute = _commonest(stamps.astype("M8[m]").astype(int) % 60) if own_labels else 0
        return Timeline(
            frequency, pd.Timestamp(stamps[0]).floor("h") + pd.Timedelta(minutes=minute)
        )
    if frequency == "daily":
        weekdays = settings.weekdays_only
        if weekdays is None:
            # Two weekends without a row.
            weekdays = bool(np.is_busday(days).all()) and len(np.unique(days)) > 10
        first = np.busday_offset(days[0], 0, roll="forward") if weekdays else days[0]
        return Timeline(frequency, pd.Timestamp(first), weekdays_only=weekdays)
    if frequency == "weekly":
        # Day 0 of NumPy's calendar is a Thursday, so day 4 is a Monday.
        weekday = _commonest(days.astype(int) % 7) if own_labels else 4
        return Timeline(frequency, pd.Timestamp(days[0] - (days[0].astype(int) - weekday) % 7))

    step, months = MONTHS_IN[frequency], days.astype("M8[M]").astype(int)
    day = _commonest(_day_of_month(days))
    same_day = np.mean(_day_of_month(days) == day) >= _USUALLY and day <= 28
    month_end = native in MONTHS_IN and bool(
        _is_month_end(days).all() or (not same_day and np.median(_day_of_month(days)) > 24)
    )
    phase = _commonest(months % step) if own_labels else (step - 1) * month_end
    month = pd.Timestamp(np.datetime64(int(months[0] - (months[0] - phase) % step), "M"))
    day = month.days_in_month if month_end else day if same_day and own_labels else 1
    return Timeline(frequency, month.replace(day=day), month_end)


def _skips(stamps: Stamps, native: Frequency) -> bool:
    """Whether the dates keep a longer step of their own, such as a fortnight or half a year."""
    if native in MONTHS_IN:
        steps = np.diff(stamps.astype("M8[M]")).astype(int) // MONTHS_IN[native]
    else:
        steps = np.diff(stamps.astype("M8[D]")).astype(int) // 7
    return len(steps) > 2 and _rank(native) >= _rank("weekly") and np.gcd.reduce(steps) > 1


def _rank(frequency: Frequency | None) -> int:
    return FINE_TO_COARSE.index(frequency) if frequency in FINE_TO_COARSE else -1


def _commonest(numbers: Ints) -> int:
    return int(np.bincount(numbers).argmax())


def _day_of_month(days: Stamps) -> Ints:
    return np.asarray((days - days.astype("M8[M]")).astype(int) + 1)


def _is_month_end(days: Stamps) -> np.ndarray:
    return np.asarray(_day_of_month(days + np.timedelta64(1, "D")) == 1)
