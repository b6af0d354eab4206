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
from rollcast.forecasting.ingest.second_table import SideTable, as_in_the_data, matching
from rollcast.forecasting.ingest.totals import BLANK
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import ALL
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
    keys = _keys(file)
    pairs, of_series = _groups(keys, panel)
    unmatched = _unmatched(file, keys, pairs)
    pairs = pairs.assign(column=periods[pairs["line"]], date=period.coded[0][pairs["line"]])
    pairs = pairs[pairs["column"].between(0, span - 1)]
    if pairs.empty:
        raise Refusal(
            f"No row of {file.table.name} is for a series and period of the data. "
            "Check its keys and dates."
        )
    shape = (of_series.max() + 1, span)
    reach = max([span, *(driver.shape[1] for driver in panel.drivers.values())])
    drivers = {name: _padded(driver, reach) for name, driver in panel.drivers.items()}
    for name, column in columns.items():
        flags = category_flags(file.table, name, column)
        rows = flags or {name: file.numbers(column, switches=True)}
        used = _narrowest(pairs, column)
        lines, cells = used["line"].to_numpy(), (used["group"] * span + used["column"]).to_numpy()
        if not flags:
            _refuse_rival_rows(file, used, column, rows[name])
        # A word that only the history has is absent wherever this table gives another.
        words = [own for own in drivers if own.startswith(name + CATEGORY) and flags]
        unknown = np.full((len(panel), reach), np.nan)
        silent = drivers[words[0]] * 0 if words else unknown
        for own, row in (dict.fromkeys(words, np.zeros(len(keys))) | rows).items():
            given = _padded(_cell_means(row[lines], cells, shape)[of_series], reach)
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
        findings=(*ingested.findings, *unmatched),
        pinned=ingested.pinned | {"drivers": settings.drivers},
        joined=pd.DataFrame({c.name: c.plain_cells.to_pandas() for c in kept}),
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


def _keys(file: SideTable) -> pd.DataFrame:
    """The keys that the table has. An empty one means every value, unless the data has it too."""
    keys = pd.DataFrame(index=pd.RangeIndex(len(file.table)))
    for key, known in file.panel.keys.items():
        if column := file.key_column(str(key)):
            codes, labels = column.coded
            labels = labels.where(labels != "", BLANK if (known == BLANK).any() else "")
            keys[key] = as_in_the_data(labels.where(labels != ALL, ""), known).take(codes)
    return keys


def _groups(keys: pd.DataFrame, panel: Panel) -> tuple[pd.DataFrame, Ints]:
    """Series that share these keys are a group. Returns each `line` with each `group` that it is
    for and its count of `empty` keys, and each series' group."""
    if keys.columns.empty:
        return pd.DataFrame({"line": keys.index, "group": 0, "empty": 0}), np.zeros(len(panel), int)
    of_series, distinct = pd.MultiIndex.from_frame(panel.keys[list(keys)]).factorize()
    groups = distinct.get_indexer(pd.MultiIndex.from_frame(keys))
    empty = (keys == "").to_numpy(bool).sum(axis=1)
    single = pd.DataFrame({"line": keys.index, "group": groups})[groups >= 0]
    several = matching(keys[empty > 0], distinct.to_frame(index=False))
    pairs = pd.concat([single, several.rename(columns={"row": "group"})], ignore_index=True)
    return pairs.assign(empty=empty[pairs["line"]]), of_series


def _narrowest(pairs: pd.DataFrame, column: Column) -> pd.DataFrame:
    """Where several lines fill a driver for a series and date, those that name most keys hold."""
    if not pairs["empty"].any():
        return pairs
    width = pairs["empty"].where(np.asarray(column.texts() != "")[pairs["line"]], np.inf)
    return pairs[width == width.groupby([pairs["group"], pairs["date"]]).transform("min")]


def _refuse_rival_rows(file: SideTable, used: pd.DataFrame, column: Column, values: Floats) -> None:
    """Days are averaged into weeks. Two values for one date are a key that did not match."""
    distinct = used.assign(value=values[used["line"]]).dropna()
    distinct = distinct.drop_duplicates(["group", "date", "value"])
    rivals = np.zeros(len(values), bool)
    rivals[distinct["line"][distinct.duplicated(["group", "date"])]] = True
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


def _unmatched(file: SideTable, keys: pd.DataFrame, pairs: pd.DataFrame) -> list[Finding]:
    if not len(lines := np.flatnonzero(~keys.index.isin(pairs["line"]))):
        return []
    wording = "Left out {rows} of {table} for series that are not in the data, such as {series}."
    fields = {"rows": counted(len(lines), "row"), "series": listed_series(keys, lines[:1])}
    return [Finding.of("unmatched_drivers", len(lines), wording, table=file.table.name, **fields)]
