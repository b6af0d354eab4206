"""Wide tables, whose headers name series or periods, as one row for each observation."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.footers import dated_rows
from rollcast.forecasting.ingest.keys import find_keys, is_identifier
from rollcast.forecasting.ingest.periods import (
    calendar_part,
    find_time,
    holds_years,
    names_years,
    read_periods,
)
from rollcast.forecasting.ingest.rows import Rows, unused_names
from rollcast.forecasting.ingest.totals import TOTAL
from rollcast.forecasting.ingest.units import unit_columns
from rollcast.forecasting.settings.data import DataSettings, Layout
from rollcast.forecasting.tables.labels import month_number
from rollcast.forecasting.tables.numbers import holds_numbers
from rollcast.forecasting.tables.table import Column, Table, end_to_end, folded, names, text_column
from rollcast.forecasting.tables.wording import quoted

_SUMMARIES = r"ytd|year|annual|[hs][12]|fy ?\d*|change|%"


def series_from_headers(rows: Rows, measures: list[Column]) -> Rows:
    name = next(n for n in ("series", "column", "measure") if n not in map(folded, rows.keys))
    carried = rows.keys | rows.drivers
    units = unit_columns(rows.spare_texts)
    table, source = _melt(rows.table, measures, [*carried.values(), *units], name)
    *columns, series, value = table.columns
    moved = dict(zip(carried, columns, strict=False))
    keys = {key: moved[key] for key in rows.keys} | {name: series}
    drivers = {driver: moved[driver] for driver in rows.drivers}
    choices = rows.choices | {"layout": "series-columns"}
    return Rows(table, rows.periods.take(source), value, keys, drivers, choices, rows.unused)


def periods_from_headers(
    table: Table, across: list[Column], layout: Layout, settings: DataSettings
) -> Rows:
    """Periods run across the table, whole or as the months of a year that each row names."""
    melted = set(across)
    others = [column for column in table.columns if column not in melted]
    if not across:
        raise Refusal(f"{table.name} has no columns of periods, as --layout {layout} says it has.")
    if settings.side_columns:
        raise Refusal(f"{table.name} has periods across the columns. Drivers need a row for each.")
    first, last = table.columns.index(across[0]), table.columns.index(across[-1])
    for column in others:
        position = table.columns.index(column)
        if position < first or not holds_numbers(column, settings.markers) or _is_summary(column):
            continue
        if position < last:
            raise Refusal(
                f"{table.name} has a column {quoted(column.name)} among the periods, which is not "
                "a period. Correct its name, or remove it."
            )
        if (
            layout != "grid"
            and column.name not in (settings.keys or [])
            and not is_identifier(column)
        ):
            message = f"Left out 1 column of numbers that is not a period, {quoted(column.name)}."
            table = table.noting(Finding("unused_column", 1, message, {"column": column.name}))
    long, _ = _melt(table, across, others, _grid_part(across) if layout == "grid" else "period")
    *others, labels, value = long.columns
    if layout == "grid":
        years = [*map(long.column, settings.time or [])] or find_time(long, [*others, value])
        years = years or [*filter(holds_years, others)][:1]
        time = [*years[: 1 if labels.name in ("month", "quarter") else None], labels]
    else:
        # A grid may also lie the other way, with a row for each month and a column for each year.
        time = [labels, *[c for c in others if calendar_part(c) in ("month", "quarter")][:1]]
    dated, periods = dated_rows(long, read_periods(long, time, settings), time, [value], settings)
    free = [dated.columns[i] for i, column in enumerate(others) if column not in time]
    if settings.keys is not None:
        keys = {name: dated.column(name) for name in settings.keys}
    else:
        numeric = [c for c in free if holds_numbers(c, settings.markers) and not is_identifier(c)]
        spare = [c for c in numeric if dated.columns.index(c) < first and not _is_summary(c)]
        candidates = [column for column in free if column not in numeric]
        found = find_keys(dated, periods, candidates or spare, spare if candidates else [],
                          aggregating=bool(settings.aggregate))  # fmt: skip
        keys = {column.name: column for column in found}
    choices: dict[str, object] = {"layout": layout, "keys": list(keys)}
    return Rows(
        dated, periods, dated.columns[-1], keys, {}, choices, unused_names(free, [*keys.values()])
    )


def _melt(
    table: Table, across: list[Column], carried: list[Column], name: str
) -> tuple[Table, Ints]:
    """A row for each filled cell of `across`: `carried`, the cell's header, and the cell.

    An empty cell is like an absent row. Also returns the row that each one came from.
    """
    numeric = all(column.is_numeric for column in across)
    parts = [column.plain_cells.drop_null() for column in across]
    cells = end_to_end([part.cast(pa.float64(), safe=False) if numeric else part for part in parts])
    source = np.concatenate([pc.indices_nonzero(c.cells.is_valid()) for c in across], dtype=int)
    by_row = np.argsort(source, kind="stable")
    source, header = source[by_row], np.arange(len(across)).repeat([*map(len, parts)])[by_row]
    if not len(source):
        raise Refusal(f"{table.name} has no values under {names(across)}. Check the export.")
    value = Column("value", cells, across[0].escaped).take(by_row)
    headers = replace(text_column(name, [c.name for c in across]), escaped=across[0].escaped)
    columns = [*(column.take(source) for column in carried), headers.take(header), value]

    def place(row: int) -> str:
        return f"{table.place(int(source[row]))} under {quoted(across[header[row]].name)}"

    return replace(table, columns=columns, place=place), source


def grid_columns(table: Table) -> list[Column]:
    """The months or quarters in a row for each year, or the days of a month, or hours of a day."""
    months = [column for column in table.columns if month_number(column.name)]
    quarters = [c for c in table.columns if re.fullmatch(r"q(tr)? ?[1-4]", folded(c.name))]
    hours = [c for c in table.columns if re.fullmatch(r"[012]?\d:[0-5]\d(:00)?", c.name)]
    numbered = [c for c in table.columns if re.fullmatch(r"[mp]?\d\d?", folded(c.name))]
    if len(months) > 2 or len(quarters) == 4 or len(hours) > 2:
        return months or quarters or hours
    parts = [calendar_part(column) for column in table.columns[:2]]
    if parts == ["year", "month"]:
        return numbered if len(numbered) == 31 else []
    return numbered if parts[:1] == ["year"] and len(numbered) in (12, 13) else []


def fits_periods(grid: list[Column], dates: Column) -> bool:
    """Whether the columns divide these periods. Beside months, Q1 and MAR are names."""
    return not grid or _grid_part(grid) == "time" or names_years(dates)


def _grid_part(across: list[Column]) -> str:
    if ":" in across[0].name:
        return "time"
    return "quarter" if folded(across[0].name)[0] == "q" else "day" if across[28:] else "month"


def _is_summary(column: Column) -> bool:
    words = column.words
    return any(TOTAL.match(word) or re.fullmatch(f"{_SUMMARIES}|q[1-4]", word) for word in words)
