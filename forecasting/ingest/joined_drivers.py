"""Drivers from a file or query of their own, joined on the period and any of the keys."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, Ints, ratio
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.assembly import without_empty_future
from rollcast.forecasting.ingest.categories import category_flags
from rollcast.forecasting.ingest.ingested import Ingested
from rollcast.forecasting.ingest.second_table import SideTable, as_in_the_data
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.usual import CATEGORY, expected_sign
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.table import Column, names
from rollcast.forecasting.tables.wording import counted, listed_series, quoted


def with_joined_drivers(ingested: Ingested, settings: DataSettings) -> Ingested:
    """Where the history has the same driver, the second table wins wherever it has a value."""
    panel, file = ingested.panel, _second_table(ingested.panel, settings)
    columns = _driver_columns(file, settings)
    span = panel.length + (getattr(settings, "horizon", None) or panel.timeline.default_horizon)
    period = file.period_column(*ingested.pinned.get("time", []))
    periods = file.periods(period, skip_weekends=True)
    keys, groups, of_series = _groups(file)
    used = (groups >= 0) & (periods >= 0) & (periods < span)
    if not used.any():
        raise Refusal(
            f"No row of {file.table.name} is for a series and period of the data. "
            "Check its keys and dates."
        )
    cells, shape = (groups * span + periods)[used], (of_series.max() + 1, span)
    same = pd.DataFrame({"group": groups, "period": period.coded[0]})[used]
    reach = max([span, *(driver.shape[1] for driver in panel.drivers.values())])
    drivers = {name: _padded(driver, reach) for name, driver in panel.drivers.items()}
    for name, column in columns.items():
        flags = category_flags(file.table, name, column)
        rows = flags or {name: file.numbers(column, switches=True)}
        if not flags:
            _refuse_rival_rows(file, same, used, column, rows[name])
        # A word that only the history has is absent wherever this table gives another.
        words = [own for own in drivers if own.startswith(name + CATEGORY) and flags]
        unknown = np.full((len(panel), reach), np.nan)
        silent = drivers[words[0]] * 0 if words else unknown
        for own, row in (dict.fromkeys(words, np.zeros(len(used))) | rows).items():
            given = _padded(_cell_means(row[used], cells, shape)[of_series], reach)
            drivers[own] = np.where(np.isnan(given), drivers.get(own, silent), given)
            if flags or _lists_events(name, row):
                drivers[own][:, :span] = np.nan_to_num(drivers[own][:, :span])
    for name in settings.drivers:
        if not any(name == own or own.startswith(name + CATEGORY) for own in drivers):
            raise Refusal(
                f"Neither the data nor {file.table.name} has the driver {name!r}. "
                f"That has {names(file.table.columns)}. Correct 'drivers'."
            )
    panel = replace(panel, drivers=drivers)
    kept = [period, *filter(None, map(file.key_column, panel.keys)), *columns.values()]
    return replace(
        ingested,
        panel=replace(panel, drivers=without_empty_future(panel)),
        findings=(*ingested.findings, *_unmatched(file, keys, groups)),
        pinned=ingested.pinned | {"drivers": settings.drivers},
        joined=pd.DataFrame({c.name: c.cells.to_pandas() for c in kept}),
    )


def _second_table(panel: Panel, settings: DataSettings) -> SideTable:
    if settings.drivers_query is None:
        return SideTable(str(settings.drivers_file), panel)
    from rollcast.forecasting.tables.database import read_query

    file = SideTable(read_query(settings.drivers_query, settings.source_env), panel)
    file.table = replace(file.table, name="The result of drivers_query")
    return file


def _driver_columns(file: SideTable, settings: DataSettings) -> dict[str, Column]:
    columns = {name: column for name in settings.drivers if (column := file.find(name))}
    if not columns:
        raise Refusal(
            f"The setting 'drivers' names no column of {file.table.name}, which has "
            f"{names(file.table.columns)}. Name those that are drivers."
        )
    return columns


def _groups(file: SideTable) -> tuple[pd.DataFrame, Ints, Ints]:
    """The keys that the table has, and the group of each line and of each series by those."""
    panel, keys = file.panel, pd.DataFrame(index=pd.RangeIndex(len(file.table)))
    for key in panel.keys:
        if column := file.key_column(key):
            codes, labels = column.coded
            keys[key] = as_in_the_data(labels, panel.keys[key]).take(codes)
    if keys.columns.empty:
        return keys, np.zeros(len(keys), int), np.zeros(len(panel), int)
    of_series, distinct = pd.MultiIndex.from_frame(panel.keys[list(keys)]).factorize()
    return keys, distinct.get_indexer(pd.MultiIndex.from_frame(keys)), of_series


def _refuse_rival_rows(
    file: SideTable, same: pd.DataFrame, used: np.ndarray, column: Column, values: Floats
) -> None:
    """Days are averaged into weeks. Two values for one date are a key that did not match."""
    distinct = same.assign(value=values[used]).dropna().drop_duplicates()
    rivals = np.zeros(len(used), bool)
    rivals[distinct.index[distinct.duplicated(["group", "period"])]] = True
    keys = ", ".join(map(repr, file.panel.keys)) or "none"
    file.refuse_any(
        rivals,
        f"gives {quoted(column.name)} a second value for the same date and series. Remove one, or "
        f"name the column that tells them apart as the data does. The data's keys are: {keys}.",
    )


def _cell_means(values: Floats, cells: Ints, shape: tuple[int, int]) -> Floats:
    sums, counts = (
        np.bincount(cells, each, shape[0] * shape[1])
        for each in (np.nan_to_num(values), ~np.isnan(values))
    )
    return ratio(sums, counts).reshape(shape)


def _lists_events(name: str, values: Floats) -> bool:
    """A list of promotions or closed days has no row for an ordinary period."""
    known = values[~np.isnan(values)]
    return bool(known.all() and ((known == 1).all() or expected_sign(name, "event") > 0))


def _padded(driver: Floats, width: int) -> Floats:
    return np.pad(driver, ((0, 0), (0, width - driver.shape[1])), constant_values=np.nan)


def _unmatched(file: SideTable, keys: pd.DataFrame, groups: Ints) -> list[Finding]:
    if not len(lines := np.flatnonzero(groups < 0)):
        return []
    wording = "Left out {rows} of {table} for series that are not in the data, such as {series}."
    fields = {"rows": counted(len(lines), "row"), "series": listed_series(keys, lines[:1])}
    return [Finding.of("unmatched_drivers", len(lines), wording, table=file.table.name, **fields)]
