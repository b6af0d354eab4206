"""The cells that a planner changed in a published workbook, as a table of overrides."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.second_table import SideTable
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.tables.table import Column, text_column

FORECAST_SHEET = "Forecast"
# Hidden. It holds the published numbers, and where one was an override, KEPT and its reason.
PUBLISHED_SHEET = "As published"
KEPT = "Override: "
REASON_HEADING = "Reason for a change"
EDITED = "edited in the workbook"
# Spreadsheets keep 15 digits.
_ROUNDING = 1e-12


def edited_cells(source: str, panel: Panel) -> SideTable | None:
    """None for any file but a published workbook. Its own overrides stay, unless emptied."""
    if not source.lower().endswith((".xlsx", ".xlsm", ".ods")):
        return None
    try:
        published = SideTable(source, panel, sheet=PUBLISHED_SHEET)
    except Refusal:
        return None
    sheet = SideTable(source, panel, sheet=FORECAST_SHEET)
    keys, before = sheet.keys(), published.keys()
    same = np.zeros(len(keys), int)
    if not keys.columns.empty:
        same = pd.MultiIndex.from_frame(before).get_indexer(pd.MultiIndex.from_frame(keys))
    typed = sheet.texts(REASON_HEADING)
    parts = []
    for old in published.table.columns[len(keys.columns) : -1]:
        if (column := sheet.find(old.name)) is None:
            continue
        values, was = sheet.numbers(column), old.texts().take(same).where(same >= 0, "")
        unchanged = np.isclose(values, pd.to_numeric(was, errors="coerce"), _ROUNDING, _ROUNDING)
        kept = was.str.removeprefix(KEPT).where(was.str.startswith(KEPT), EDITED)
        cells = {"period": old.name, "value": values, "reason": typed.where(typed != "", kept)}
        parts.append(pd.DataFrame(cells)[~unchanged & ~np.isnan(values)])
    if not parts:
        raise Refusal(f"{sheet.table.name} has lost the periods of its forecast. Put them back.")
    edits = pd.concat(parts).sort_index(kind="stable")
    lines = sheet.take(edits.index.to_numpy())
    columns = [
        *filter(None, map(lines.key_column, panel.keys)),
        text_column("period", pd.Index(edits["period"])),
        Column("override", pa.chunked_array([edits["value"].to_numpy()])),
        text_column("override_reason", pd.Index(edits["reason"])),
    ]
    lines.table = replace(lines.table, columns=columns)
    return lines
