"""The columns that a series is regressed on. Each is zero at its driver's usual level."""

from typing import NamedTuple

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints, observed_mean
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.calendars import calendar_names, calendar_table
from rollcast.forecasting.series.usual import (
    CATEGORY,
    Kind,
    kind_of,
    log_price,
    usual_level,
    usual_log_price,
    with_expected_future,
)

SAMPLE_SERIES = 2_000
# The periods after a promotion in which people live off what they stocked up.
_AFTERMATH = {"daily": 7, "weekly": 1, "monthly": 1}


class Terms(NamedTuple):
    """The drivers' terms come first, then those of the calendar.

    Attributes:
        own: (series, terms, periods).
        calendar: (places, periods, terms), and `places` has an index into it for each series.
    """

    own: Floats
    places: Ints
    calendar: Floats

    def times(self, slopes: Floats) -> Floats:
        """(series, terms) -> (series, periods)."""
        count = self.own.shape[1]
        total = (slopes[:, None, :count] @ self.own)[:, 0]
        for place, columns in enumerate(self.calendar):
            rows = self.places == place
            total[rows] += slopes[rows, count:] @ columns.T
        return total

    def since(self, start: int) -> "Terms":
        return Terms(self.own[..., start:], self.places, self.calendar[:, start:])

    def squared(self) -> "Terms":
        return Terms(self.own**2, self.places, self.calendar**2)


def choose_terms(panel: Panel) -> State:
    """Which terms there are. `typical` is each driver's size in the median series."""
    kinds, drivers, lagged = {}, [], []
    for name, driver in panel.drivers.items():
        kinds[name] = kind_of(name, driver[:, : panel.length])
    for name in (name for name in kinds if name not in _ordinary_categories(panel)):
        lags = _AFTERMATH.get(panel.timeline.frequency, 0) if kinds[name] != "level" else 0
        drivers += [name, name] if lags else [name]
        lagged += [0, lags] if lags else [0]
    typical = {}
    for name, driver in panel.drivers.items():
        sizes = _size(driver[:: max(len(driver) // SAMPLE_SERIES, 1), : panel.length])
        typical[name] = float(np.nanmedian(sizes)) if np.isfinite(sizes).any() else 1.0
    calendar = calendar_names(panel)
    return {
        "kinds": kinds,
        "typical": typical,
        "drivers": drivers,
        "lagged": lagged,
        "calendar": calendar,
    }


def _ordinary_categories(panel: Panel) -> set[str]:
    """Where a category is never blank, the others are measured from its commonest value."""

    def find() -> set[str]:
        shares: dict[str, dict[str, float]] = {}
        for name, driver in panel.drivers.items():
            if CATEGORY in name:
                share = float(observed_mean(driver[:, : panel.length]))
                shares.setdefault(name.partition(CATEGORY)[0], {})[name] = share
        return {max(s, key=s.__getitem__) for s in shares.values() if sum(s.values()) > 0.99}

    return panel.once("ordinary categories", find)


def _size(past: Floats) -> Floats:
    """A driver's mean size where it is not zero; NaN for a series that has no such value."""
    return observed_mean(np.where(past == 0, np.nan, np.abs(past)), axis=1)


def driver_sizes(chosen: State, panel: Panel) -> Floats:
    """(series, own terms): the units in which series share effects. A log price needs none.

    No unit is under the panel's, or a series that never had more than 1% off would be thought to
    gain from that what others gain from 10%.
    """
    sizes = np.ones((len(panel), len(chosen["drivers"])))
    for name in panel.drivers.keys() & chosen["drivers"]:
        if chosen["kinds"][name] != "price":
            size = np.fmax(_size(panel.drivers[name][:, : panel.length]), chosen["typical"][name])
            sizes[:, np.equal(chosen["drivers"], name)] = size[:, None]
    return sizes


def terms_of(chosen: State, panel: Panel, sizes: Floats, steps: int | None) -> Terms:
    """Over the history and `steps` more periods. A driver that is not there has no effect.

    With None they are terms to learn from, and prices are measured from one level. The regression
    has a moving average of its own, and a second would bias the slope.
    """
    span = panel.length + (steps or 0)
    own = np.zeros((len(panel), len(chosen["drivers"]), span))
    for term, (name, lags) in enumerate(zip(chosen["drivers"], chosen["lagged"], strict=True)):
        if lags:
            for lag in range(1, min(lags + 1, span)):
                own[:, term, lag:] += own[:, term - 1, :-lag]
            own[:, term] /= lags
        elif name in panel.drivers:
            unusual = _from_usual(panel.drivers[name], chosen["kinds"][name], panel, steps)
            own[:, term] = np.where(np.isnan(unusual), 0, unusual) / sizes[:, term, None]
    return Terms(own, *calendar_table(panel, chosen["calendar"], span))


def _from_usual(driver: Floats, kind: Kind, panel: Panel, steps: int | None) -> Floats:
    driver = with_expected_future(driver, kind, panel, steps or 0)
    if kind != "price":
        return driver - usual_level(driver, kind, panel)
    if steps is None:
        return log_price(driver) - observed_mean(log_price(driver), axis=1)[:, None]
    before = np.pad(usual_log_price(driver, panel), ((0, 0), (1, steps)), "edge")[:, :-1]
    return log_price(driver) - before
