"""What is known ahead: the user's driver columns, and which calendar the series keep."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.calendars import places_of
from rollcast.forecasting.series.columns import series_names
from rollcast.forecasting.series.holidays import calendar_of
from rollcast.forecasting.settings.planning import PlanningSettings

USUAL_PERIODS = 13


def with_drivers(panel: Panel, settings: PlanningSettings, *, horizon: int) -> Panel:
    """Every driver as (series or 1, time + horizon), and the calendar on the timeline.

    A blank among a series' future values takes the driver's usual value. A series with no future
    value at all keeps NaN there.
    """
    span = panel.length + horizon
    drivers = {}
    for name, values in panel.drivers.items():
        padded, blanks = np.asarray(values[:, :span], float), _blanks(values, panel, horizon)
        if padded.shape[1] < span or blanks.any():
            padded = np.pad(padded, ((0, 0), (0, span - padded.shape[1])), constant_values=np.nan)
            rows = np.flatnonzero(blanks.any(axis=1))
            usual = _usual(padded[rows], panel)[:, None]
            padded[rows, -horizon:] = np.where(blanks[rows], usual, padded[rows, -horizon:])
        drivers[name] = padded
    panel = replace(panel, drivers=drivers) if drivers else panel
    if not (settings.holidays or settings.trading_days):
        return panel
    if panel.timeline.first is None:
        raise Refusal("The periods have no dates. Leave out 'holidays' and 'trading_days'.")
    dated = replace(panel.timeline, holidays=settings.holidays, trading_days=settings.trading_days)
    panel = replace(panel, timeline=dated)
    for place in filter(None, places_of(panel)[1]):
        calendar_of(place, range(0))
    return panel


def as_planned(panel: Panel, cutoff: int) -> Panel:
    """The panel at a cutoff, without the later values of a driver that is not known ahead now.

    So the backtest, and the intervals drawn from it, are those of the forecast that is really made.
    """
    return panel.once(("as planned", cutoff), partial(_as_planned, panel, cutoff))


def _as_planned(panel: Panel, cutoff: int) -> Panel:
    past, hidden = panel.until(cutoff), {}
    for name, driver in past.drivers.items():
        ahead = driver.shape[1] - panel.length
        unplanned = panel.live & lacks_future(driver, panel, ahead)
        if cutoff < panel.length and unplanned.any():
            later = np.arange(driver.shape[1]) >= cutoff
            hidden[name] = np.where(unplanned[:, None] & later, np.nan, driver)
    return replace(past, drivers={**past.drivers, **hidden}) if hidden else past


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
                "{count:,} series {count:has|have} no future value of {driver!r}, so it is held at "
                "its usual level. If it is planned, add rows for the next {horizon} "
                "{horizon:period|periods}, with the value column empty."
            )
            findings.append(
                Finding.of("missing_driver", count, message, driver=name, horizon=horizon)
            )
        past, plan = np.hsplit(np.nan_to_num(driver), [panel.length])
        if plan[:, :horizon].any() and not past.any():
            message = (
                "{driver!r} is planned, but the history never has it, so it gets no effect. "
                "Check its spelling, or use an override."
            )
            findings.append(Finding.of("untried_driver", 1, message, driver=name))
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
