"""What a network sees of the drivers at one origin: their past, and the plan."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, Ints, observed_mean
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.models.recurrent.views import Viewer, stretch
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.usual import expected_sign, kind_of, log_price

# The periods whose drivers a guide's forecast has absorbed, roughly.
RECENT = 14
# The change in a price's logarithm that counts as one.
PRICE_UNIT = 0.2


class DriverViews(NamedTuple):
    """Each array has one row for each origin.

    Attributes:
        past: Each driver's distance from its usual level, (origins, window, drivers).
        periods: The `RECENT` periods and then those to forecast, (origins, periods, features).
            The first features are those distances again.
    """

    past: Floats
    periods: Floats


def driver_units(panel: Panel) -> State:
    """Each driver's kind, and a mean and spread that all series share, from the history alone."""
    units = {}
    for name, driver in panel.drivers.items():
        past = driver[:, : panel.length]
        mean = float(np.nan_to_num(observed_mean(past)))
        spread = float(np.nan_to_num(observed_mean((past - mean) ** 2))) ** 0.5
        # Rounding gives a constant driver a spread that is not quite zero.
        if spread <= 1e-9 * abs(mean):
            spread = abs(mean) or 1.0
        units[name] = {"kind": kind_of(name, past), "mean": mean, "spread": spread}
    return units


def own_prices(units: State) -> tuple[int, ...]:
    """Which of the drivers may never raise a forecast by rising."""
    signs = (expected_sign(name, unit["kind"]) for name, unit in units.items())
    return tuple(position for position, sign in enumerate(signs) if sign < 0)


def driver_views(
    units: State, panel: Panel, rows: Ints, origins: Ints, viewer: Viewer
) -> DriverViews | None:
    """A value that is unknown, or a driver that the panel lacks, is at its usual level."""
    if not units:
        return None
    window, block = viewer.window, viewer.block
    back = max(window, RECENT + 1)
    past, distances, others = [], [], []
    for name, unit in units.items():
        driver = panel.drivers.get(name, np.full((1, 1), np.nan))
        values = stretch(driver, rows * (len(driver) > 1), origins - back, back + block)
        if unit["kind"] == "price":
            values = log_price(values) / PRICE_UNIT
        else:
            values = np.arcsinh((values - unit["mean"]) / unit["spread"])
        usual = observed_mean(values[:, :back], axis=1)[:, None]
        if unit["kind"] != "price":
            usual = np.nan_to_num(usual)
        distance = np.nan_to_num(values - usual).astype(np.float32)
        past.append(distance[:, back - window : back])
        distances.append(now := distance[:, back - RECENT :])
        if unit["kind"] != "price":
            others += [now + usual.astype(np.float32), distance[:, back - RECENT - 1 : -1]]
    others += _phases(panel, origins[:, None] + np.arange(-RECENT, block))
    return DriverViews(np.stack(past, axis=2), np.stack([*distances, *others], axis=2))


def _phases(panel: Panel, columns: Ints) -> list[Floats]:
    """Where each period lies in the season, for a promotion that works only on some days.

    It goes by the date, as later data may start at another column.
    """
    labels = panel.timeline.labels(np.arange(columns.max(initial=0) + 1))
    if isinstance(labels, pd.DatetimeIndex):
        short = {"hourly": labels.hour / 24, "daily": labels.day_of_week / 7}
        turns = short.get(panel.timeline.frequency, labels.day_of_year / 365.25)
    else:
        turns = labels % panel.season / panel.season
    angle = 2 * np.pi * turns.to_numpy(np.float32)
    return [wave(angle)[columns.clip(0)] for wave in (np.sin, np.cos)]
