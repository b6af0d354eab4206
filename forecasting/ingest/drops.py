"""Several files, such as monthly drops, as one table."""

import re
from collections import Counter
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pyarrow as pa

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.periods import find_time
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.labels import is_period, month_number
from rollcast.forecasting.tables.limits import check_rows
from rollcast.forecasting.tables.table import (
    Column,
    Table,
    combined,
    end_to_end,
    folded,
    text_column,
)
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import counted, quoted

FILE_DATE = "date in file name"


def stack_drops(tables: list[Table], name: str, settings: DataSettings) -> Table:
    """Columns are matched by name, in any order and letter case."""
    tables = _dated_by_name(tables, settings)
    starts = np.cumsum([0, *map(len, tables)])
    check_rows(int(starts[-1]), name)
    found: dict[tuple[str, int], dict[int, Column]] = {}
    for number, table in enumerate(tables):
        seen: Counter[str] = Counter()
        for column in table.columns:
            seen[label := folded(column.name)] += 1
            found.setdefault((label, seen[label]), {})[number] = column

    # Shared, or files that each bring a column of their own would cost their number squared.
    blanks = cache(partial(pa.nulls, starts[-1]))
    columns = []
    for parts in found.values():
        first = next(iter(parts.values()))
        if len(parts) < len(tables) and not _may_be_absent(first.name, settings):
            lacking = next(table for number, table in enumerate(tables) if number not in parts)
            raise Unsettled(
                f"{lacking.name} has no column {quoted(first.name)}, which "
                f"{tables[next(iter(parts))].name} has.",
                "Move files that do not belong, "
                "or name the columns to read with --time, --value and --keys.",
            )
        cells = end_to_end([part.cells for part in parts.values()])
        if len(parts) < len(tables):
            cells = _among_blanks(cells, [starts[n : n + 2] for n in parts], blanks(cells.type))
        columns.append(replace(first, cells=cells))

    def place(row: int) -> str:
        number = int(np.searchsorted(starts, row, side="right")) - 1
        return tables[number].place(row - int(starts[number]))

    wording = "Read {count:,} files, from {first} to {last}."
    files = Finding.of("files", len(tables), wording, first=tables[0].name, last=tables[-1].name)
    notes = {finding.kind: finding for table in tables for finding in table.findings}
    separators = {table.separator for table in tables}
    separator = ";" if ";" in separators else tables[0].separator
    stacked = Table(name, columns, place, separator, (files, *notes.values()))
    if settings.aggregate in ("sum", "count") and not settings.verbatim:
        _check_no_overlap(stacked, tables)
    return stacked


def _dated_by_name(tables: list[Table], settings: DataSettings) -> list[Table]:
    """Give the rows of sales-2024-01.csv their period, if no column or header does."""
    first = tables[0]
    if settings.time is not None:
        undated = settings.time == [FILE_DATE]
    else:
        across = any(is_period(c.name) or month_number(c.name) for c in first.columns)
        # A partition such as dt=20240131 is a column already, though the same in every row.
        partitioned = re.search(r"=(19|20)\d{4,6}/", first.name)
        dated = across or partitioned or find_time(first, first.columns)
        undated = len(first.columns) > 1 and not dated
    labels = [_period_in(table.name) for table in tables] if undated else [None]
    if None in labels:
        return tables
    return [
        replace(table, columns=[*table.columns, text_column(FILE_DATE, [str(label)] * len(table))])
        for table, label in zip(tables, labels, strict=True)
    ]


def _period_in(file: str) -> str | None:
    """The longest run of words in the name that is a period."""
    words = re.findall(r"[^\W_]+", file)
    runs = (" ".join(words[i : i + size]) for size in (3, 2, 1) for i in range(len(words)))
    return next((run for run in runs if re.search(r"(19|20)\d\d", run) and is_period(run)), None)


def _among_blanks(cells: pa.ChunkedArray, spans: list[Ints], blank: pa.Array) -> pa.ChunkedArray:
    """`blank`, with the cells in turn in the rows from each start to its stop."""
    chunks, row = [], 0
    for start, stop in spans:
        chunks += [blank[row:start], *cells[: stop - start].chunks]
        cells, row = cells[stop - start :], stop
    return pa.chunked_array([*chunks, blank[row:]])


def _may_be_absent(column: str, settings: DataSettings) -> bool:
    """A file may lack a period's or a series' column, or one that is known to be unused."""
    used = [*(settings.time or []), *(settings.keys or []), settings.value or ""]
    if folded(column) in map(folded, used):
        return False
    all_named = None not in (settings.time, settings.keys, settings.value)
    return all_named or is_period(column) or settings.layout == "series-columns"


def _check_no_overlap(stacked: Table, tables: list[Table]) -> None:
    """Exports that overlap would be added up twice."""
    codes, count = combined([column.coded for column in stacked.columns], len(stacked))
    seen, start = np.zeros(count, bool), 0
    for table in tables:
        rows = codes[start : start + len(table)]
        # Two tills may well ring up the same sale now and then.
        if (again := seen[rows]).mean() > 0.02:
            raise Refusal(
                f"{table.name} repeats {counted(int(again.sum()), 'row')} of an earlier file "
                f"({table.place(int(again.argmax()))}), which would count twice. "
                "Remove the overlap, or give --verbatim if the rows are separate events."
            )
        seen[rows], start = True, start + len(table)
