"""Totals feel what is planned for their series by the sum of its effects on them.

A total that judged a promotion for itself would disagree with its series, and reconciling would
then spread the difference over series that have no promotion.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import BASE, Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of


def with_plans_summed(forecast_of: Callable[[Panel], Forecast], panel: Panel) -> Forecast:
    """A total is forecast as if last season's drivers came again, and moved as its series are."""
    planned, hierarchy = forecast_of(panel), hierarchy_of(panel)
    if not hierarchy.totals or all(len(driver) == 1 for driver in panel.drivers.values()):
        return planned
    repeated = forecast_of(panel.once("repeated drivers", partial(_repeating_drivers, panel)))

    def summed(new: Floats, old: Floats) -> Floats:
        changes = np.nan_to_num(new - old)[hierarchy.bottom] * panel.live[hierarchy.bottom, None]
        totals = old[: hierarchy.totals] + hierarchy.sums @ changes
        return np.vstack([totals, new[hierarchy.bottom]])

    parts = {name: summed(part, repeated.parts[name]) for name, part in planned.parts.items()}
    return replace(planned.moved_to(summed(planned.mean, repeated.mean), part=BASE), parts=parts)


def _repeating_drivers(panel: Panel) -> Panel:
    drivers, season = dict(panel.drivers), min(panel.season, panel.length)
    for name, driver in panel.drivers.items():
        if len(driver) > 1:
            past, plan = np.hsplit(driver, [panel.length])
            again = past[:, np.arange(plan.shape[1]) % season - season]
            drivers[name] = np.hstack([past, np.where(np.isnan(again + plan), plan, again)])
    return panel.holding(panel.values, drivers=drivers)
