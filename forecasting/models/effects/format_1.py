"""Drivers and holidays as the models of format 1 learnt them. Stored models still need these."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import date

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, observed_mean
from rollcast.forecasting.models.protocol import Model, State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.drivers import lacks_future
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.oddities import since_launch
from rollcast.forecasting.timeline import MONTHS_IN, Timeline

EFFECTS = "driver_effects"
MAX_LOG_EFFECT = 3
RUN_UP_DAYS = 7
MAX_HOLIDAYS = 16


def with_drivers(panel: Panel, horizon: int) -> Panel:
    """The calendar is among the drivers, and a driver that has no future has no past either."""
    drivers = {
        name: np.where((panel.live & lacks_future(driver, panel, horizon))[:, None], np.nan, driver)
        for name, driver in panel.drivers.items()
    }
    if panel.timeline.holidays or panel.timeline.trading_days:
        drivers |= _calendar_drivers(panel.timeline, panel.length + horizon)
    return replace(panel, drivers=drivers)


def forecast(inner: Model, state: State, panel: Panel, horizon: int) -> Floats | Forecast:
    factor, shift = _effect_of_drivers(state[EFFECTS], panel, horizon)
    past, future = slice(panel.length), slice(panel.length, None)
    plain = (since_launch(panel.values) - shift[:, past]) / factor[:, past]
    own = {name: value for name, value in state.items() if name != EFFECTS}
    forecasts = inner.forecast(own, panel.holding(plain, drivers={}), horizon)
    return forecasts * factor[:, future] + shift[:, future]


def _effect_of_drivers(effects: State, panel: Panel, steps: int) -> tuple[Floats, Floats]:
    """(factor, shift), each (series, time + steps): value = baseline * factor + shift.

    An unknown driver has no effect, and no driver has any on a series that was not learnt from.
    """
    rows = panel.rows_in(effects["ids"])
    slopes = np.where(rows[:, None] >= 0, effects["slopes"][rows], 0)
    total = np.zeros((len(panel), panel.length + steps))
    unsized = effects["unsized"][rows]
    for name, slope, relative in zip(effects["names"], slopes.T, unsized.T, strict=True):
        if name in panel.drivers:
            if relative.any():
                # The driver had no values then, so the slope is the panel's, for its usual size.
                slope = slope / np.where(
                    relative, np.nan_to_num(_size(panel.drivers[name]), nan=1), 1
                )
            unusual = _from_usual(panel.drivers[name])[:, : total.shape[1]]
            total[:, : unusual.shape[1]] += slope[:, None] * unusual
    multiplies = effects["multiplies"][rows, None]
    factor = np.exp(np.where(multiplies, total, 0).clip(-MAX_LOG_EFFECT, MAX_LOG_EFFECT))
    return factor, np.where(multiplies, 0, total)


def _is_event(driver: Floats) -> Bools:
    return np.asarray((driver == 0).any(axis=1))


def _from_usual(driver: Floats) -> Floats:
    """A driver's distance from its usual value: zero for an event, the mean for a price."""
    usual = np.where(_is_event(driver), 0, observed_mean(driver, axis=1))
    return np.nan_to_num(driver - usual[:, None])


def _size(driver: Floats) -> Floats:
    """A driver's mean size where it is not zero; NaN for a series that has no such value."""
    return observed_mean(np.where(driver == 0, np.nan, np.abs(driver)), axis=1)


def _calendar_drivers(timeline: Timeline, span: int) -> dict[str, Floats]:
    starts, stops = timeline.days(np.arange(span))
    years = range(starts[0].item().year, stops[-1].item().year + 2)
    by_day = timeline.frequency in ("hourly", "daily")
    days_off = _holidays(timeline.holidays, years, observed=True)
    closed = np.unique(np.array([day for days in days_off.values() for day in days], "M8[D]"))
    # In a week or a month, a holiday and the day off in its stead would count as two.
    named = days_off if by_day else _holidays(timeline.holidays, years, observed=False)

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
    if timeline.trading_days:
        drivers["trading days"] = np.busday_count(starts, stops, holidays=closed).astype(float)
    # What falls in the same month every year is part of the season, which the models learn.
    lag = timeline.season if timeline.frequency in MONTHS_IN else 1
    return {name: row[None] for name, row in drivers.items() if (row[lag:] != row[:-lag]).any()}


def _holidays(place: str | None, years: range, *, observed: bool) -> dict[str, list[date]]:
    """Each holiday's dates. With `observed`, a day off in its stead counts as the holiday."""
    if not place:
        return {}
    import holidays

    country, _, region = place.strip().partition("-")
    calendar = holidays.country_holidays(
        country.upper(),
        subdiv=region.upper() or None,
        years=years,
        observed=observed,
        language="en_US",
    )
    named = defaultdict(list)
    for day in sorted(calendar):
        for name in {re.sub(r" \(.*\)", "", name) for name in calendar.get_list(day)}:
            named[name].append(day)
    return dict(sorted(named.items()))
