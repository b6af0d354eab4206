"""Tables in spreadsheets."""

import zipfile
from datetime import date, time
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.header import TOP_ROWS, find_header
from rollcast.forecasting.ingest.limits import check_bytes
from rollcast.forecasting.ingest.table import Column, Table, folded
from rollcast.forecasting.ingest.wording import listed, quoted
from rollcast.forecasting.settings.data import DataSettings


def read_workbook(path: Path, settings: DataSettings) -> Table:
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_bytes(sum(part.file_size for part in archive.infolist()), path.name)
        with CalamineWorkbook.from_path(str(path)) as workbook:
            sheet = workbook.get_sheet_by_name(_sheet_name(workbook, settings.sheet, path.name))
            above = sheet.start[0] if sheet.start else 0
            texts = [[_text(cell) for cell in row] for row in sheet.to_python()]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise Refusal(
            f"{path.name} cannot be read as a workbook ({error}). Save it again."
        ) from None
    numbers = [number for number, row in enumerate(texts) if "".join(row).strip()]
    rows = [texts[number] for number in numbers]
    if not rows:
        return Table(path.name, [], lambda row: path.name)
    header = find_header(rows[:TOP_ROWS], settings, path.name)
    body = rows[header.body :]
    columns = [
        Column(name, pa.chunked_array([[row[position] or None for row in body]], pa.string()))
        for position, name in enumerate(header.names)
    ]

    def place(row: int) -> str:
        return f"{path.name} row {above + numbers[header.body + row] + 1}"

    return Table(path.name, columns, place, findings=header.findings)


def _sheet_name(workbook: CalamineWorkbook, wanted: str | None, source: str) -> str:
    if wanted is None:
        visible = [
            s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible
        ]
        found = [name for name in visible if workbook.get_sheet_by_name(name).height] or visible[:1]
        problem = "has several sheets"
    else:
        found = [name for name in workbook.sheet_names if folded(name) == folded(wanted)]
        problem = f"has no sheet {quoted(wanted)}"
    if len(found) != 1:
        choices = listed(map(quoted, workbook.sheet_names), most=15)
        raise Refusal(f"{source} {problem}. Choose one with --sheet: {choices}.")
    return found[0]


def _text(cell: Any) -> str:
    if isinstance(cell, date | time):
        return cell.isoformat()
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
