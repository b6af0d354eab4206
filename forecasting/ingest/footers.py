"""Rows that belong to no period of the data: blanks, notes, totals and summaries."""

from dataclasses import replace

import numpy as np

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.frequency import FINE_TO_COARSE
from rollcast.forecasting.ingest.periods import Periods, on_month_starts
from rollcast.forecasting.ingest.totals import TOTAL
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.labels import THIRTEENTH
from rollcast.forecasting.tables.numbers import is_no_value, is_number
from rollcast.forecasting.tables.table import Column, Table, folded, names
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import counted, quoted


def dated_rows(
    table: Table, periods: Periods, time: list[Column], values: list[Column], settings: DataSettings
) -> tuple[Table, Periods]:
    """Leave out the rows that are not data, and refuse a number whose period is unreadable."""
    if np.isnat(periods.distinct).any():
        table, periods = _without_footers(table, periods, time, values)
    units = periods.units
    # A spreadsheet saves a month as its first day.
    if "monthly" in units and on_month_starts(periods.distinct[units == "daily"]):
        units = np.where(units == "daily", "monthly", units)
    if len(set(units) - {THIRTEENTH}) > 1:
        table, periods = _one_block(table, replace(periods, units=units), settings)
    return table, periods


def _without_footers(
    table: Table, periods: Periods, time: list[Column], values: list[Column]
) -> tuple[Table, Periods]:
    undated = np.isnat(periods.distinct)[periods.codes]
    rows, kept = np.flatnonzero(undated), np.flatnonzero(~undated)
    texts = {column: column.take(rows).texts().tolist() for column in table.columns}
    skipped = []
    for position, row in enumerate(rows):
        cells = {column: text for column in table.columns if (text := texts[column][position])}
        label = " ".join(cells[column] for column in time if column in cells)
        if any(is_number(cells.get(column, "")) for column in values) or (
            not values and any(character.isdigit() for character in label) and len(cells) > 1
        ):
            below = len(kept) and row > kept[-1]
            bare_sums = below and not label and all(map(is_number, cells.values()))
            if not (bare_sums or any(TOTAL.match(folded(text)) for text in cells.values())):
                raise _unreadable(table, int(row), label, time)
        elif label and len(kept) and kept[0] < row < kept[-1]:
            _refuse_another_header(table, int(row), label, cells, values)
        if cells:
            skipped.append((int(row), next(iter(cells.values()))))
    if not len(kept):
        raise _unreadable(table, 0, " ".join(column.text(0) for column in time), time)
    if skipped:
        place = table.place(skipped[0][0])
        message = (
            f"Skipped {counted(len(skipped), 'row')} of totals or notes without a period, "
            f"starting with {quoted(skipped[0][1])} ({place})."
        )
        table = table.noting(Finding("skipped_rows", len(skipped), message, {"place": place}))
    return table.take(kept), periods.take(kept)


def _refuse_another_header(
    table: Table, row: int, label: str, cells: dict[Column, str], values: list[Column]
) -> None:
    """A header may be repeated on every page. One with other names starts another table."""
    for column in values:
        text = folded(cells.get(column, ""))
        usual = text in (folded(column.name), *folded(label).split()) or is_no_value(text)
        if text[:1].isalpha() and not usual:
            raise Refusal(
                f"{table.place(row)} seems to start another table, with {quoted(cells[column])} "
                f"under {quoted(column.name)}. Remove the row, or keep one table in the file."
            )


def _unreadable(table: Table, row: int, label: str, time: list[Column]) -> Refusal:
    problem = f"{quoted(label)} is not a period" if label else "there is no period"
    return Refusal(
        f"{table.place(row)}: {problem} in column {names(time)}. Write it like the others or as "
        "2024-01-31, or check --time and --date-order."
    )


def _one_block(table: Table, periods: Periods, settings: DataSettings) -> tuple[Table, Periods]:
    """Of years, quarters and months stacked in one column, keep those that were asked for."""
    units = [unit for unit in FINE_TO_COARSE if unit in periods.units]
    if settings.frequency is None:
        examples = [f"{u} ({table.place(int((periods.units == u)[periods.codes].argmax()))})"
                    for u in units]  # fmt: skip
        raise Unsettled(
            f"{table.name} mixes periods of different lengths: {', '.join(examples)}.",
            "Choose one with --frequency.",
            {"frequency": units[0]},
        )
    given = settings.frequency in units and not settings.aggregate
    unit = settings.frequency if given else units[0]
    kept = np.flatnonzero((periods.units == unit)[periods.codes])
    others = len(table) - len(kept)
    message = f"Skipped {counted(others, 'row')} of periods that are not {unit}."
    finding = Finding("other_frequency", others, message, {"kept": unit})
    return table.take(kept).noting(finding), periods.take(kept)
