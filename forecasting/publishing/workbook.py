"""A publication as a workbook, with periods across the columns."""

from pathlib import Path

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.planning.track_record import TrackRecord
from rollcast.forecasting.publishing.headings import HEADINGS, PERCENTAGES
from rollcast.forecasting.publishing.layout import (
    FORECAST_CSV,
    FORECAST_PARQUET,
    read_about,
    read_detail,
)
from rollcast.forecasting.publishing.sheets import PERCENT_SUFFIX, write_sheets

_BOUNDS = ("lo_95", "lo_80", "hi_80", "hi_95")
_DATE_FORMATS = {"hourly": "yyyy-mm-dd hh:mm", "monthly": "mmm yyyy", "yearly": "yyyy"}


def write_workbook(folder: Path, path: Path, *, max_cells: int | None = None) -> None:
    """From the files in `folder`. Past about `max_cells`, only the largest series are kept."""
    about, table = read_about(folder), pd.read_parquet(folder / FORECAST_PARQUET)
    keys, horizon = about["keys"], about["horizon"]
    spans = read_detail(folder, "quarters_and_years")
    count = len(table) // horizon
    sheets = {}
    kept = np.arange(count)
    cells_each = (1 + len(_BOUNDS)) * (horizon + len(keys) + 1) + spans.size // count
    if max_cells and count * cells_each > max_cells:
        size = np.abs(table["forecast"].to_numpy()).reshape(count, horizon).sum(axis=1)
        kept = np.sort(np.argsort(-size, kind="stable")[: max(max_cells // cells_each, 1)])
        note = (
            f"This workbook holds the {len(kept):,} largest of {count:,} series, so do not add up "
            f"its rows. {FORECAST_CSV} holds them all, as does a workbook written with --out."
        )
        sheets["Read me"] = pd.DataFrame(
            {"Part of the forecast": note.replace(". ", ".\n").splitlines()}
        )

    labels = [*keys, *(["level"] if "level" in table else [])]
    series = table.iloc[kept * horizon].reset_index(drop=True)
    periods = table["period"].iloc[:horizon].tolist()

    def across(*columns: str) -> pd.DataFrame:
        values = [table[name].to_numpy().reshape(count, horizon)[kept] for name in columns]
        return pd.DataFrame(np.stack(values, axis=1).reshape(-1, horizon), columns=periods)

    bounds = series[labels].loc[series.index.repeat(len(_BOUNDS))].reset_index(drop=True)
    names = pd.Series([HEADINGS[name] for name in _BOUNDS] * len(kept), name="Bound")
    record = TrackRecord(read_detail(folder, "track_record"))
    keyed = {
        "Forecast": pd.concat([series[labels], across("forecast"), series["model"]], axis=1),
        "Intervals": pd.concat([bounds, names, across(*_BOUNDS)], axis=1),
        "Quarters and years": spans.iloc[_rows_of(kept, len(spans) // count)],
    }
    if "override_reason" in table:
        shown = [*labels, "period", "forecast", "model_forecast", "override_reason"]
        keyed["Overrides"] = table.loc[table["override_reason"].notna(), shown].head(max_cells)
    sheets |= {name: _headed(sheet, keys) for name, sheet in keyed.items() if len(sheet)}
    sheets["Attention"] = _headed(read_detail(folder, "attention"))
    others = {
        "Accuracy": read_detail(folder, "leaderboard").drop(columns="seconds", errors="ignore"),
        "Accuracy by level": read_detail(folder, "by_level"),
        "Track record": record.by_step,
    }
    sheets |= {name: _headed(sheet) for name, sheet in others.items() if len(sheet)}
    write_sheets(sheets, path, date_format=_DATE_FORMATS.get(about["frequency"], "yyyy-mm-dd"))


def _rows_of(series: Ints, each: int) -> Ints:
    return (series[:, None] * each + np.arange(each)).ravel()


def _headed(table: pd.DataFrame, keys: list[str] | None = None) -> pd.DataFrame:
    headings = HEADINGS | {name: text + PERCENT_SUFFIX for name, text in PERCENTAGES.items()}
    return table.rename(columns={k: v for k, v in headings.items() if k not in (keys or ())})
