"""Typed into a spreadsheet, 10% is stored as 0.1. Only the cell's format tells the two apart."""

from typing import IO

from rollcast.forecasting.tables.table import folded


def shown_as_percentages(workbook: IO[bytes], heading: str) -> list[bool]:
    """For each filled cell under the first cell that holds `heading`, in an .xlsx workbook."""
    # Slow to load, and few runs need it.
    import openpyxl

    for sheet in openpyxl.load_workbook(workbook, read_only=True, data_only=True):
        rows = iter(sheet.iter_rows() if sheet.sheet_state == "visible" else ())
        for row in rows:
            if (texts := [folded(str(cell.value)) for cell in row]).count(folded(heading)):
                place = texts.index(folded(heading))
                cells = (cell for below in rows for cell in below[place : place + 1])
                return [
                    "%" in cell.number_format and not isinstance(cell.value, str)
                    for cell in cells
                    if cell.value is not None and str(cell.value).strip()
                ]
    return []
