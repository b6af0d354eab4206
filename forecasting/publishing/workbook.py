"""A publication as a workbook, with periods across the columns."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.planning.edits import (
    FORECAST_SHEET,
    KEPT,
    PUBLISHED_SHEET,
    REASON_HEADING,
)
from rollcast.forecasting.planning.overrides import FOLLOWS
from rollcast.forecasting.publishing.headings import HEADINGS, PERCENTAGES
from rollcast.forecasting.publishing.layout import (
    FORECAST_PARQUET,
    read_about,
    read_detail,
)
from rollcast.forecasting.publishing.track_record import TrackRecord
from rollcast.forecasting.series.columns import BOUNDS
from rollcast.forecasting.tables.sheets import PERCENT_SUFFIX, write_sheets

_BOUNDS = sorted(BOUNDS, key=BOUNDS.__getitem__)
_SUMMED = {"forecast": "Actual plus forecast"}
_DATE_FORMATS = {"hourly": "yyyy-mm-dd hh:mm", "monthly": "mmm yyyy", "yearly": "yyyy"}


def write_workbook(
    folder: Path, path: Path, *, table: pd.DataFrame | None = None, max_cells: int | None = None
) -> None:
    """From the files in `folder`, and its forecast `table` if that is at hand.

    A sheet of more than `max_cells` keeps the largest series.
    """
    about = read_about(folder)
    table = pd.read_parquet(folder / FORECAST_PARQUET) if table is None else table
    keys, horizon = about["keys"], about["horizon"]
    size = np.abs(table["forecast"].to_numpy()).reshape(-1, horizon).sum(axis=1)
    largest = np.argsort(-size, kind="stable")
    notes, sheets = [], {}
    for name, sheet_of in _series_sheets(table, folder, about):
        room = max(max_cells // sheet_of(largest[:1]).size, 1) if max_cells else len(size)
        sheet = sheet_of(np.sort(largest[:room]))
        if room < len(size):
            notes.append(f"{name} holds only the {room:,} largest of {len(size):,} series.")
        sheets[name] = _headed(sheet, keys)
        if name == FORECAST_SHEET:
            published = _as_published(sheet, table, keys, horizon)
    if len(budget := read_detail(folder, "budget")):
        sheets["Budget"] = _headed(_labels_first(budget, keys).rename(columns=_SUMMED), keys)
    if "override_reason" in table:
        columns = [*_labels(table, keys), "period", "model_forecast", "forecast", "override_reason"]
        shown = table[columns].dropna(subset="override_reason")
        shown = shown.sort_values("override_reason", key=lambda r: r == FOLLOWS, kind="stable")
        if max_cells and shown.size > max_cells:
            shown = shown.head(max_cells // shown.shape[1])
            notes.append(f"Overrides holds only its first {len(shown):,} rows.")
        sheets["Overrides"] = _headed(shown, keys)
    sheets["Attention"] = _headed(
        read_detail(folder, "attention")[["series", "reason", "detail", "size"]]
    )
    others = {
        "Accuracy": read_detail(folder, "leaderboard").drop(columns="seconds", errors="ignore"),
        "Accuracy by level": read_detail(folder, "by_level"),
        "Track record": TrackRecord(read_detail(folder, "track_record")).by_step,
    }
    sheets |= {name: _headed(sheet) for name, sheet in others.items() if len(sheet)}
    if notes:
        notes.append("The CSV files hold every series, as does a workbook written with --out.")
        sheets = {"Read me": pd.DataFrame({"What is left out": notes})} | sheets
    date_format = _DATE_FORMATS.get(about["frequency"], "yyyy-mm-dd")
    sheets[PUBLISHED_SHEET] = published
    write_sheets(sheets, path, date_format=date_format, hidden=[PUBLISHED_SHEET])


def _as_published(
    sheet: pd.DataFrame, table: pd.DataFrame, keys: list[str], horizon: int
) -> pd.DataFrame:
    """What tells the cells that a planner has changed from the rest: see `planning.edits`."""
    periods = table["period"].iloc[:horizon].tolist()
    numbers = sheet[periods]
    if "override_reason" in table:
        reasons = KEPT + table["override_reason"].mask(table["override_reason"] == FOLLOWS)
        across = reasons.to_numpy(object).reshape(-1, horizon)[sheet.index]
        numbers = numbers.astype(object).where(pd.isna(across), across)
    return pd.concat([sheet[keys], numbers, sheet["model"]], axis=1)


def _series_sheets(
    table: pd.DataFrame, folder: Path, about: dict[str, Any]
) -> Iterator[tuple[str, Callable[[Ints], pd.DataFrame]]]:
    """The sheets in which every series has as many rows, each made for the series asked for."""
    horizon = about["horizon"]
    series = table.iloc[::horizon].reset_index(drop=True)
    labels = series[_labels(table, about["keys"])]
    periods = table["period"].iloc[:horizon].tolist()
    bounds = _BOUNDS + [name for name in table.drop(columns=about["keys"]) if name[:2] == "q_"]

    def across(rows: Ints, *columns: str) -> pd.DataFrame:
        values = [table[name].to_numpy().reshape(-1, horizon)[rows] for name in columns]
        return pd.DataFrame(np.stack(values, axis=1).reshape(-1, horizon), columns=periods)

    def forecasts(rows: Ints) -> pd.DataFrame:
        parts = labels.iloc[rows], across(rows, "forecast").set_axis(rows), series["model"][rows]
        return pd.concat(parts, axis=1).assign(**{REASON_HEADING: None})

    def intervals(rows: Ints) -> pd.DataFrame:
        repeated = labels.iloc[rows.repeat(len(bounds))].reset_index(drop=True)
        names = pd.Series([HEADINGS.get(name, name) for name in bounds] * len(rows), name="Bound")
        return pd.concat([repeated, names, across(rows, *bounds)], axis=1)

    def of_series(sums: pd.DataFrame, rows: Ints) -> pd.DataFrame:
        each = len(sums) // len(series)
        return sums.iloc[(rows[:, None] * each + np.arange(each)).ravel()]

    yield FORECAST_SHEET, forecasts
    yield "Intervals", intervals
    for name, detail, headings in (
        ("Months", "months", _SUMMED | {"span": "Month"}),
        ("Quarters and years", "quarters_and_years", _SUMMED),
        ("Lead time", "lead_time", {}),
    ):
        if len(sums := read_detail(folder, detail)):
            sums = _labels_first(sums, about["keys"]).rename(columns=headings)
            yield name, partial(of_series, sums)


def _labels_first(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    labels = _labels(table, keys)
    return table[[*labels, *table.columns.difference(labels, sort=False)]]


def _labels(table: pd.DataFrame, keys: list[str]) -> list[str]:
    return [*keys, *table.columns.intersection(["level"])]


def _headed(table: pd.DataFrame, keys: list[str] | None = None) -> pd.DataFrame:
    headings = HEADINGS | {name: text + PERCENT_SUFFIX for name, text in PERCENTAGES.items()}
    return table.rename(columns={k: v for k, v in headings.items() if k not in (keys or ())})
