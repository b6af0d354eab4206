"""Tables as Excel sheets, with real dates and numbers, and text that is never a formula."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter

from rollcast.forecasting.errors import Refusal

MAX_ROWS = 1_048_576
MAX_TEXT = 32_767
PERCENT_SUFFIX = ", %"
_FIRST_EXCEL_DATE = pd.Timestamp("1900-03-01")


def write_sheets(
    sheets: Mapping[str, pd.DataFrame],
    path: Path,
    *,
    date_format: str = "yyyy-mm-dd hh:mm",
    hidden: Sequence[str] = (),
) -> None:
    """One sheet for each table. A column whose name ends in PERCENT_SUFFIX holds fractions."""
    for name, table in sheets.items():
        if len(table) >= MAX_ROWS:
            raise Refusal(
                f"The sheet {name!r} would have {len(table):,} rows, and Excel holds "
                f"{MAX_ROWS:,}. Write CSV or Parquet."
            )
    options = {"constant_memory": True, "default_date_format": date_format}
    with xlsxwriter.Workbook(path, options) as book:
        for name, table in sheets.items():
            _write_sheet(book, name, table, date_format)
        for name in hidden:
            book.get_worksheet_by_name(name).hide()


def _write_sheet(book: Any, name: str, table: pd.DataFrame, date_format: str) -> None:
    sheet = book.add_worksheet(name)
    # Left to itself, XlsxWriter turns some text into formulas and links.
    sheet.add_write_handler(str, _write_text)
    sheet.add_write_handler(pd.Timestamp, _write_date)
    heading = {"bold": True, "bg_color": "#E8EEF5", "bottom": 1, "num_format": date_format}
    numeric = [pd.api.types.is_numeric_dtype(kind) for kind in table.dtypes]
    for position, (title, column) in enumerate(table.items()):
        shown = None
        if numeric[position]:
            shown = book.add_format({"num_format": _number_format(str(title), column)})
        widest = 13 if numeric[position] else column.head(1000).astype(str).str.len().max()
        title_width = len(title if isinstance(title, str) else date_format)
        sheet.set_column(position, position, min(max(title_width, widest) + 3, 110), shown)
        align = {"align": "right" if numeric[position] else "left"}
        general = {} if isinstance(title, pd.Timestamp) else {"num_format": "General"}
        sheet.write(0, position, title, book.add_format(heading | align | general))
    cells = table.astype(object).where(table.notna() & ~table.isin([np.inf, -np.inf]), None)
    for row, values in enumerate(cells.to_numpy().tolist(), start=1):
        sheet.write_row(row, 0, values)
    sheet.freeze_panes(1, min(numeric.index(True), 4) if any(numeric) else 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)


def _number_format(title: str, column: pd.Series) -> str:
    if title.endswith(PERCENT_SUFFIX):
        return "0.0%"
    whole = pd.api.types.is_integer_dtype(column) or column.abs().quantile(0.1) >= 100
    return "#,##0" if whole else "#,##0.00"


def _write_text(sheet: Any, row: int, column: int, text: str, *style: Any) -> int:
    # Given more than a cell holds, XlsxWriter would drop the rest of the row.
    text = text[:MAX_TEXT]
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own rich-text XML, and would not escape it.
        return int(sheet.write_rich_string(row, column, "<", text[1:-1], ">", *filter(None, style)))
    return int(sheet.write_string(row, column, text, *style))


def _write_date(sheet: Any, row: int, column: int, stamp: pd.Timestamp, *style: Any) -> int:
    if stamp < _FIRST_EXCEL_DATE:
        return _write_text(sheet, row, column, str(stamp).removesuffix(" 00:00:00"), *style)
    return int(sheet.write_datetime(row, column, stamp.to_pydatetime(), *style))
