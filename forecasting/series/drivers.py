"""What is known ahead: the user's driver columns, public holidays and trading days."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import series_names
from rollcast.forecasting.settings.planning import PlanningSettings
from rollcast.forecasting.timeline import MONTHS_IN, Timeline

RUN_UP_DAYS = 7
MAX_HOLIDAYS = 16
USUAL_PERIODS = 13


def with_drivers(panel: Panel, settings: PlanningSettings, *, horizon: int) -> Panel:
    """Every driver as (series or 1, time + horizon).

    A blank among a series' future values takes the driver's usual value. A series with no future
    value at all loses that driver in the past too. So its backtest, and the intervals drawn from
    it, are those of the forecast that it really gets.
    """
    span = panel.length + horizon
    drivers = {}
    for name, values in panel.drivers.items():
        padding = ((0, 0), (0, max(span - values.shape[1], 0)))
        padded = np.pad(values[:, :span].astype(float), padding, constant_values=np.nan)
        blanks = _blanks(values, panel, horizon)
        rows = np.flatnonzero(blanks.any(axis=1))
        usual = _usual(padded[rows], panel)[:, None]
        padded[rows, -horizon:] = np.where(blanks[rows], usual, padded[rows, -horizon:])
        lacking = panel.live & lacks_future(values, panel, horizon)
        drivers[name] = np.where(lacking[:, None], np.nan, padded)
    if settings.holidays or settings.trading_days:
        drivers |= _calendar_drivers(panel.timeline, span, settings)
    return replace(panel, drivers=drivers) if drivers else panel


def lacks_future(driver: Floats, panel: Panel, horizon: int) -> Bools:
    """The series that have no value of the driver in the whole horizon."""
    future = driver[:, panel.length : panel.length + horizon]
    return np.broadcast_to(np.isnan(future).all(axis=1), len(panel))


def _blanks(driver: Floats, panel: Panel, horizon: int) -> Bools:
    """(series or 1, horizon): the periods left out of a plan that covers others."""
    known = ~np.isnan(driver[:, panel.length : panel.length + horizon])
    known = np.pad(known, ((0, 0), (0, horizon - known.shape[1])))
    return ~known & known.any(axis=1, keepdims=True)


def _usual(driver: Floats, panel: Panel) -> Floats:
    """The recent median, or else that of all values: no promotion, an open shop, today's price."""
    recent = driver[:, : panel.length][:, -max(panel.season, USUAL_PERIODS) :]
    medians = [pd.DataFrame(values).median(axis=1) for values in (recent, driver)]
    return medians[0].fillna(medians[1]).to_numpy()


def driver_findings(panel: Panel, horizon: int) -> tuple[Finding, ...]:
    findings = []
    for name, driver in panel.drivers.items():
        if count := int((panel.live & lacks_future(driver, panel, horizon)).sum()):
            message = (
                "{count:,} series have no future value of {driver!r}, and are forecast without it. "
                "Add rows for the next {horizon} periods, with the value column empty."
            )
            findings.append(
                Finding.of("missing_driver", count, message, driver=name, horizon=horizon)
            )
        rows, steps = np.nonzero(_blanks(driver, panel, horizon) & panel.live[:, None])
        if len(rows):
            message = (
                "Future values of {driver!r} that are blank: {count:,}, such as {series} in "
                "{period}. Those periods are forecast at its usual value."
            )
            series = series_names(panel.keys.iloc[rows[:1]]).iloc[0]
            first = {"series": series, "period": panel.timeline.name(panel.length + steps[0])}
            findings.append(Finding.of("blank_driver", len(rows), message, driver=name, **first))
    return tuple(findings)


def _calendar_drivers(
    timeline: Timeline, span: int, settings: PlanningSettings
) -> dict[str, Floats]:
    if timeline.first is None:
        raise Refusal("The periods have no dates. Leave out 'holidays' and 'trading_days'.")
    starts, stops = _days_covered(timeline, span)
    years = range(starts[0].item().year, stops[-1].item().year + 2)
    by_day = timeline.frequency in ("hourly", "daily")
    days_off = _holidays(settings.holidays, years, observed=True)
    closed = np.unique(np.array([day for days in days_off.values() for day in days], "M8[D]"))
    # In a week or a month, a holiday and the day off in its stead would count as two.
    named = days_off if by_day else _holidays(settings.holidays, years, observed=False)

    def count(days: np.ndarray, *offsets: int) -> Floats:
        moved = np.sort(np.add.outer(days, np.array(offsets, "m8[D]")), axis=None)
        return (np.searchsorted(moved, stops) - np.searchsorted(moved, starts)) / len(offsets)

    drivers = {}
    for name, days in sorted(named.items(), key=lambda item: -len(item[1]))[:MAX_HOLIDAYS]:
        drivers[f"holiday: {name}"] = count(np.array(days, "M8[D]"), 0)
        if not by_day:
            # People shop ahead, and that week may fall in the period before.
            run_up = range(-RUN_UP_DAYS, 0)
            drivers[f"run-up to {name}"] = count(np.array(days, "M8[D]"), *run_up)
    if by_day and named:
        drivers["day before a holiday"] = count(closed, -1) * (1 - count(closed, 0))
        drivers["day after a holiday"] = count(closed, 1) * (1 - count(closed, 0))
    if settings.trading_days:
        drivers["trading days"] = np.busday_count(starts, stops, holidays=closed).astype(float)
    # What falls in the same month every year is part of the season, which the models learn.
    lag = timeline.season if timeline.frequency in MONTHS_IN else 1
    return {name: row[None] for name, row in drivers.items() if (row[lag:] != row[:-lag]).any()}


def _days_covered(timeline: Timeline, span: int) -> tuple[np.ndarray, np.ndarray]:
    """Each period's first day, and the day after its last."""
    days = timeline.labels(np.arange(span)).to_numpy().astype("M8[D]")
    if months := MONTHS_IN.get(timeline.frequency):
        first = days.astype("M8[M]") - np.timedelta64((months - 1) * timeline.labels_ends, "M")
        return first.astype("M8[D]"), (first + np.timedelta64(months, "M")).astype("M8[D]")
    day = np.timedelta64(1, "D")
    if timeline.frequency != "weekly":
        return days, days + day
    starts = days - 6 * day if timeline.labels_ends else days
    return starts, starts + 7 * day


def _holidays(place: str | None, years: range, *, observed: bool) -> dict[str, list[date]]:
    """Each holiday's dates. With `observed`, a day off in its stead counts as the holiday."""
    if not place:
        return {}
    import holidays

    country, _, region = place.strip().partition("-")
    try:
        calendar = holidays.country_holidays(
            country.upper(),
            subdiv=region.upper() or None,
            years=years,
            observed=observed,
            language="en_US",
        )
    except NotImplementedError:
        raise Refusal(
            f"There is no holiday calendar for {place!r}. "
            "Give an ISO 3166 code: a country such as US or GB, or a region such as AU-NSW."
        ) from None
    named = defaultdict(list)
    for day in sorted(calendar):
        for name in {re.sub(r" \(.*\)", "", name) for name in calendar.get_list(day)}:
            named[name].append(day)
    return dict(sorted(named.items()))
