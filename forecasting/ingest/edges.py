"""Where history starts and stops: stray dates, partial periods and periods that are not over."""

from datetime import datetime

import numpy as np

from rollcast.forecasting.arrays import Bools, sorted_distinct
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.frequency import Calendar
from rollcast.forecasting.ingest.periods import Periods
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.labels import Stamps
from rollcast.forecasting.tables.table import Table
from rollcast.forecasting.tables.wording import counted, listed
from rollcast.forecasting.timeline import MONTHS_IN

_QUARTER, _YEAR = 90, 366
_STRAGGLERS = 3


def refuse_stray_dates(table: Table, periods: Periods, used: Bools, *, many_series: bool) -> None:
    """A mistyped year would stretch every series, or end all but one.

    `used` marks the distinct periods in which some row has a value.
    """
    days = np.unique(periods.distinct[used].astype("M8[D]"))
    gaps = np.diff(days).astype(int)
    if periods.undated or len(gaps) < 3:
        return
    edge = max(1, min(len(gaps) // 3, 3 + len(gaps) // 100))
    inner = gaps[edge:-edge]
    odd = gaps > 3 * inner.max()
    late = odd & (gaps > (_YEAR if many_series else 3 * _YEAR))
    early = odd & (gaps > max(_YEAR, inner.sum()))
    if odd[-1] and gaps[-1] > _QUARTER * (1 if many_series else 2):
        # One row alone, long after the rest, would move every series' forecast.
        alone = np.count_nonzero((periods.distinct >= days[-1])[periods.codes]) == 1
        late[-1] |= alone and (len(table) > 2 * len(days) or not many_series)
    if late[-edge:].any():
        gap = len(gaps) - edge + int(late[-edge:].argmax())
        stray, side = days[gap + 1], "after"
    elif early[:edge].any():
        gap = int(early[:edge].argmax())
        stray, side = days[gap], "before"
    else:
        return
    row = int((periods.distinct.astype("M8[D]") == stray)[periods.codes].argmax())
    raise Refusal(
        f"{table.place(row)}: the date {stray} is {gaps[gap]:,} days {side} the rest "
        "of the data. Correct or remove the row, or give --verbatim if it is right."
    )


def complete_span(
    stamps: Stamps, calendar: Calendar, settings: DataSettings, source: str
) -> tuple[int, int, list[Finding]]:
    """The first column of history and the one after its last, given the dates that have values."""
    timeline, findings = calendar.timeline, []
    stamps = sorted_distinct(stamps)
    columns = calendar.columns(stamps)
    start, stop = int(columns[0]), int(columns[-1]) + 1
    if timeline.first is None:
        if settings.as_of:
            raise Refusal(f"{source} has no dates, so --as-of cannot apply. Leave it out.")
        return start, stop, []
    careful = not (settings.keep_partial or settings.verbatim)
    now = np.datetime64(datetime.now(), "s")
    if settings.as_of:
        end = np.datetime64(settings.as_of, "s") + np.timedelta64(1, "D")
        now = min(now, end) if careful else end
    current = int(timeline.columns(np.array([now]))[0])
    if (careful or settings.as_of) and current < stop:
        left_out = len(np.unique(columns[columns >= current]))
        when = f"the end of {settings.as_of}" if settings.as_of else "today"
        since = timeline.name(int(columns[columns >= current][0]), iso=True)
        message = f"Left out {counted(left_out, 'period')} not complete by {when}, from {since} on."
        kind = "after_as_of" if settings.as_of else "open_period"
        findings.append(Finding(kind, left_out, message, {"period": since}))
        stop = current

    if careful and calendar.coarsens and settings.aggregate and (count := _stragglers(stamps)):
        beyond = int(columns[-count - 1]) + 1
        strays = np.unique(stamps[-count:].astype("M8[D]")).astype(str).tolist()
        if left_out := len(np.unique(columns[(columns >= beyond) & (columns < stop)])):
            message = (
                f"Left out {counted(left_out, 'partial period')}: "
                f"after a silence, the only rows are on {listed(strays)}."
            )
            findings.append(Finding("partial_period", left_out, message, {"dates": strays}))
        stamps, columns, stop = stamps[:-count], columns[:-count], min(stop, beyond)
    if careful and len(stamps) > 1:
        short_first, short_last = (
            _partial_ends(stamps, calendar)
            if calendar.coarsens and settings.aggregate
            else (False, _stops_early(stamps, calendar))
        )
        for short, position, verb in ((short_first, 0, "starts"), (short_last, -1, "stops")):
            if short and start <= columns[position] < stop:
                when = str(stamps[position]).replace("T", " ").removesuffix(" 00:00:00")
                period = timeline.name(int(columns[position]), iso=True)
                message = f"Left out 1 partial period, {period}: the data {verb} at {when}."
                findings.append(Finding("partial_period", 1, message, {"period": period}))
                start, stop = (start, stop - 1) if position else (start + 1, stop)
    kept = columns[(columns >= start) & (columns < stop)]
    if not len(kept):
        remedy = "Choose a later --as-of" if settings.as_of else "Give --keep-partial to use it"
        raise Refusal(f"{source} has no complete period. {findings[-1].message} {remedy}.")
    return int(kept[0]), int(kept[-1]) + 1, findings


def _stragglers(stamps: Stamps) -> int:
    """How many last dates follow a long silence. Post-dated rows make a partial month look over."""
    gaps = np.diff(stamps) / np.timedelta64(1, "D")
    if len(gaps) < 10 * _STRAGGLERS:
        return 0
    silent = gaps[-_STRAGGLERS:] > max(7, 3 * np.quantile(gaps[:-_STRAGGLERS], 0.999))
    return _STRAGGLERS - int(silent.argmax()) if silent.any() else 0


def _stops_early(stamps: Stamps, calendar: Calendar) -> bool:
    """Whether rows are dated at their periods' ends, and the last one "to date"."""
    timeline = calendar.timeline
    weekly = timeline.frequency == "weekly"
    if calendar.coarsens or not (timeline.labels_ends if weekly else timeline.month_end):
        return False
    early = (timeline.labels(calendar.columns(stamps)).to_numpy() - stamps) / np.timedelta64(1, "D")
    # A holiday may bring the last working day forward.
    return bool(early[-1] > early[:-1].max() + (1 if weekly else 4))


def _partial_ends(stamps: Stamps, calendar: Calendar) -> tuple[bool, bool]:
    """Whether rows that would usually be there are absent from the first and the last period."""
    timeline, native, ends = calendar.timeline, calendar.native, stamps[[0, -1]]
    outward = np.array([-1, 1])
    if timeline.frequency in ("hourly", "daily"):
        return _short_ends(stamps, calendar)
    if native in MONTHS_IN:
        beyond = ends.astype("M8[M]") + outward * MONTHS_IN[native]
    elif native == "weekly":
        beyond = ends + (7 * outward).astype("m8[D]")
    else:
        days = np.unique(stamps.astype("M8[D]"))
        # A shop that never opens on Sundays has not left a month unfinished by closing on one.
        trading = np.isin(np.arange(7), (days.astype(int) + 3) % 7) | (len(days) < 14)
        gaps = np.busday_count(days[:-1], days[1:], weekmask=trading)
        usual = int(np.quantile(gaps, 0.98)) if len(gaps) else 1
        beyond = np.busday_offset(days[[0, -1]], usual * outward, weekmask=trading)
    first, last = timeline.columns(beyond.astype("M8[s]")) == timeline.columns(ends)
    if native == "hourly":
        hours = _short_ends(stamps, calendar, unit="D")
        return bool(first or hours[0]), bool(last or hours[1])
    return bool(first), bool(last)


def _short_ends(stamps: Stamps, calendar: Calendar, unit: str | None = None) -> tuple[bool, bool]:
    """Whether the first day or hour starts unusually late, and the last stops unusually early."""
    unit = unit or ("h" if calendar.timeline.frequency == "hourly" else "D")
    floors = stamps.astype(f"M8[{unit}]")
    into = (stamps - floors).astype(float) / (3600 if unit == "h" else 86400)
    opens = np.unique(floors, return_index=True)[1]
    if len(opens) < 2:
        return False, False
    starts, stops = into[opens], into[np.append(opens[1:], len(stamps)) - 1]
    # Just under an hour of a day.
    margin = 0.04
    return (
        bool(starts[0] > np.quantile(starts[1:], 0.95, method="lower") + margin),
        bool(stops[-1] < np.quantile(stops[:-1], 0.05, method="higher") - margin),
    )
