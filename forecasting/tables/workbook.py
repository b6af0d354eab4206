"""Tables in spreadsheets."""

import re
import zipfile
from collections.abc import Iterable
from datetime import date, time
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetVisibleEnum,
)

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.header import TOP_ROWS, find_header
from rollcast.forecasting.tables.limits import check_bytes
from rollcast.forecasting.tables.table import Column, Table, folded
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import listed, quoted

_GROUPED = re.compile(r"^\W*[1-9]\d{0,2}\.\d{3}\W*$")


def read_workbook(path: Path, settings: DataSettings) -> Table:
    # Numbers stored as numbers are spelled like those typed as text.
    decimal = "," if settings.decimal == "comma" else "."
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_bytes(sum(part.file_size for part in archive.infolist()), path.name)
        with CalamineWorkbook.from_path(str(path)) as workbook:
            sheet = _sheet(workbook, settings.sheet, path.name)
            cells: Iterable[tuple[int, Any]] = enumerate(sheet.iter_rows(preserve_errors=True), 1)
            # A stray cell far from the table leaves a great many empty rows.
            filled = {number: row for number, row in cells if row.count("") < len(row)}
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Refusal(
            f"{path.name} cannot be read as a workbook ({error}). Delete any stray cells far from "
            "the table, and save it again. If it is really text, name it .csv."
        ) from None
    used = sorted({i for row in filled.values() for i, cell in enumerate(row) if cell != ""})
    texts = {number: [_text(row[i], decimal) for i in used] for number, row in filled.items()}
    numbers = [number for number, row in texts.items() if "".join(row).strip()]
    rows = [texts[number] for number in numbers]
    if not rows:
        return Table.empty(path.name)
    header = find_header(rows[:TOP_ROWS], settings, path.name)
    body = rows[header.body :]
    columns = [
        Column(name, pa.chunked_array([[row[position] or None for row in body]], pa.string()))
        for position, name in enumerate(header.names)
    ]

    def place(row: int) -> str:
        return f"{path.name} row {numbers[header.body + row]}"

    # Only where it was typed as text may 1.234 mean a thousand, as in a file of tabs.
    typed = any(
        isinstance(cell, str) and _GROUPED.search(cell) for row in filled.values() for cell in row
    )
    return Table(path.name, columns, place, "\t" if typed else None, header.findings, header.title)


def _sheet(workbook: CalamineWorkbook, wanted: str | None, source: str) -> CalamineSheet:
    """The sheet of this name, or else the only visible one that holds data."""
    if wanted is None:
        names = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    else:
        names = [name for name in workbook.sheet_names if folded(name) == folded(wanted)]
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    if len(sheets) > 1:
        sheets = [*filter(_has_data, sheets)] or [s for s in sheets if s.height] or sheets[:1]
    if len(sheets) != 1:
        problem = "has several sheets" if wanted is None else f"has no sheet {quoted(wanted)}"
        choice = {"sheet": sheets[0].name} if sheets else None
        choices = listed(map(quoted, workbook.sheet_names), most=15)
        raise Unsettled(f"{source} {problem}.", f"Choose one with --sheet: {choices}.", choice)
    return sheets[0]


def _has_data(sheet: CalamineSheet) -> bool:
    """Whether there are more figures than a page of notes has."""
    cells = (str(cell) for row in sheet.to_python(nrows=TOP_ROWS) for cell in row)
    return sum(cell[-1:].isdigit() and len(cell) < 30 for cell in cells) > 3


def _text(cell: Any, decimal: str) -> str:
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float):
        return str(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)
