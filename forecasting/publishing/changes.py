"""Why the forecast has moved since the last publication.

Today's models forecast again with the planners' files as they were then, and once more with the
drivers as they were planned then. What is still different is due to the new actuals.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.pipeline import reuse
from rollcast.forecasting.planning.overrides_file import read_overrides
from rollcast.forecasting.planning.workings import Workings
from rollcast.forecasting.publishing.earlier import Earlier
from rollcast.forecasting.publishing.layout import DETAILS, FUTURE_DRIVERS, read_detail
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.table import series_table

CAUSES = ("new_actuals", "drivers", "planner")
_FILES = ("events", "overrides")


def assumptions(workings: Workings) -> dict[str, pd.DataFrame]:
    """The details from which the next publication can tell what has changed."""
    panel, shape = workings.panel, (len(workings.panel), workings.horizon)
    drivers = {
        name: np.broadcast_to(driver[:, panel.length :], shape)[panel.live].ravel()
        for name, driver in panel.drivers.items()
    }
    details = {name: table for name, table in workings.tables.items() if name in _FILES}
    return details | ({FUTURE_DRIVERS: pd.DataFrame(drivers)} if drivers else {})


def changes_since(last: Earlier, workings: Workings) -> pd.DataFrame:
    """For each series, over the periods that both cover: previous, forecast, change and CAUSES."""
    panel, hierarchy = workings.panel, hierarchy_of(workings.panel)
    previous = last.still_ahead(last.read("forecast"), panel, workings.horizon)
    if not (shared := previous.shape[1]):
        return pd.DataFrame()
    now = np.where(panel.live[:, None], workings.forecast.mean, 0)
    try:
        then, old_files = _with_old_files(last, workings, now)
    except Refusal:
        then, old_files = workings, _with_old_amounts(last, workings)
    old_drivers = _with_old_drivers(last, then, panel, old_files)
    stages = [np.nansum(f[:, :shared], axis=1) for f in (previous, old_drivers, old_files, now)]
    sums = hierarchy.add_up(np.column_stack(stages)[hierarchy.bottom])
    rows = np.flatnonzero(panel.live | (last.positions >= 0))
    first, final = sums[rows, 0], sums[rows, -1]
    causes = dict(zip(CAUSES, np.diff(sums[rows]).T, strict=True))
    columns = {"previous": first, "forecast": final, "change": final - first}
    return series_table(panel, rows, columns | causes)


def _with_old_files(last: Earlier, workings: Workings, now: Floats) -> tuple[Workings, Floats]:
    paths = {name: last.folder / DETAILS / f"{name}.parquet" for name in _FILES}
    old = {name: str(path) if path.exists() else None for name, path in paths.items()}
    settings = workings.settings.model_copy(update=old | {"budget": None, "quantiles": []})

    def same(name: str) -> bool:
        was, table = read_detail(last.folder, name), workings.tables.get(name, pd.DataFrame())
        return was.to_csv(index=False) == table.to_csv(index=False)

    if not same("events"):
        then = reuse(workings.forecaster, workings.ingested, settings).workings
        mean = np.where(then.panel.live[:, None], then.forecast.mean, 0)
        return then, _aligned(mean, then.panel, workings.panel, 0)
    if not old["overrides"] and last.has("model_forecast"):
        # A publication of format 1 holds what its overrides did, and not the overrides.
        return workings, _with_old_amounts(last, workings)
    if same("overrides"):
        return workings, now
    tables = {}
    if source := old["overrides"]:
        tables["overrides"] = read_overrides(source, workings.panel, settings.fiscal_year_start)
    then = replace(workings, tables=tables)
    return then, then.finished(workings.blended)


def _with_old_amounts(last: Earlier, workings: Workings) -> Floats:
    """Where the old files cannot be used, as they name a series that has left the data."""
    forecast = replace(workings, tables={}).finished(workings.blended)
    if last.has("model_forecast"):
        added: Floats = np.nan_to_num(last.read("forecast") - last.read("model_forecast"))
        added = last.still_ahead(added, workings.panel, workings.horizon)
        forecast[:, : added.shape[1]] += added
    return forecast


def _with_old_drivers(last: Earlier, then: Workings, panel: Panel, forecast: Floats) -> Floats:
    """`forecast` is that of `then`, in the rows of today's `panel`."""
    changed: dict[str, Floats] = {}
    for name, column in read_detail(last.folder, FUTURE_DRIVERS).items():
        if (driver := then.panel.drivers.get(str(name))) is not None:
            old = last.still_ahead(last.aligned(column), panel, then.horizon)
            old = _aligned(old, panel, then.panel, np.nan)
            ahead = np.s_[:, panel.length : panel.length + old.shape[1]]
            differs = (old != driver[ahead]) & ~np.isnan(old)
            if differs[hierarchy_of(then.panel).bottom].any():
                changed[str(name)] = np.broadcast_to(driver, (len(old), driver.shape[1])).copy()
                np.copyto(changed[str(name)][ahead], old, where=differs)
    if not changed:
        return forecast
    other = replace(then.panel, drivers={**then.panel.drivers, **changed})
    difference = then.finished(then.blended_with(other)) - then.finished(then.blended)
    return forecast + _aligned(difference, then.panel, panel, 0)


def _aligned(values: Floats, source: Panel, target: Panel, missing: float) -> Floats:
    rows = target.rows_in(source.ids)
    return np.where((rows >= 0)[:, None], values[rows], missing)
