"""The shapes that tables come in, each turned into one row for each observation."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.drops import end_to_end
from rollcast.forecasting.ingest.footers import dated_rows
from rollcast.forecasting.ingest.header import period_positions
from rollcast.forecasting.ingest.keys import find_keys, is_identifier, is_numbering
from rollcast.forecasting.ingest.labels import is_period, month_number
from rollcast.forecasting.ingest.numbers import holds_numbers, is_number
from rollcast.forecasting.ingest.periods import Periods, calendar_part, find_time, read_periods
from rollcast.forecasting.ingest.table import Column, Table, folded, names, text_column
from rollcast.forecasting.ingest.totals import TOTAL
from rollcast.forecasting.ingest.wording import quoted
from rollcast.forecasting.settings.data import DataSettings, Layout

_VALUE_NAMES = (["value"], ["y"], ["obs", "value"], ["target"])
_SUMMARIES = r"ytd|year|annual|[hs][12]|fy ?\d*|change|%"


@dataclass(frozen=True)
class Rows:
    """A long table with the role of each column.

    Attributes:
        value: None when rows are only counted.
        keys: By the name that each has in the panel. So are `drivers`.
        choices: The settings that select the same columns again.
        unused: The columns that have no role.
    """

    table: Table
    periods: Periods
    value: Column | None
    keys: dict[str, Column]
    drivers: dict[str, Column]
    choices: dict[str, object]
    unused: tuple[str, ...] = ()


def arrange(table: Table, settings: DataSettings) -> Rows:
    """Recognise the layout, unless the settings name it."""
    _check_roles_differ(table, settings)
    across = [table.columns[i] for i in period_positions([c.name for c in table.columns])]
    grid = _grid_columns(table)
    layout = settings.layout
    if layout is None and settings.value is None:
        # Beside a column of dates, 2001 and 2002 are names, such as those of stores.
        dated = all(is_period(text) and not is_number(text) for text in table.columns[0].sample)
        across = [] if dated and all(is_number(column.name) for column in across) else across
        layout = "grid" if grid else "period-columns" if across and not settings.time else None
    if layout == "grid":
        return _from_headers(table, grid, layout, settings)
    if layout == "period-columns":
        return _from_headers(
            table, across or [c for c in table.columns if is_period(c.name)], layout, settings
        )
    return _from_rows(table, layout, settings)


def _from_rows(table: Table, layout: Layout | None, settings: DataSettings) -> Rows:
    """Periods run down the table: it is long, or has a column for each series."""
    value = None if settings.value is None else table.column(settings.value)
    named = [value, *map(table.column, [*(settings.keys or []), *settings.drivers])]
    free = [column for column in table.columns if column not in named]
    time = find_time(table, free) if settings.time is None else [*map(table.column, settings.time)]
    if not time and settings.time is None and settings.frequency != "undated" and table.columns[1:]:
        raise Refusal(
            f"{table.name} has no column of periods among {names(table.columns)}. "
            "Name it with --time, or give --time none if the rows are steps without dates."
        )
    free = [column for column in free if column not in time and not calendar_part(column)]
    numeric = [column for column in free if holds_numbers(column, settings.missing)]
    before = table.columns
    amounts = [value] if value else [column for column in numeric if not is_identifier(column)]
    table, periods = dated_rows(
        table, read_periods(table, time, settings), time, amounts or numeric, settings
    )
    now = dict(zip(before, table.columns, strict=True))
    value, numeric = value and now[value], [now[column] for column in numeric]
    texts = [now[column] for column in free if now[column] not in numeric]

    repeating = len(table) > 1.1 * len(periods.distinct) or not time
    numeric = [column for column in numeric if not _counts_rows(column)] or numeric
    ids = [c for c in numeric if is_identifier(c) and (repeating or is_numbering(c))]
    measures = [column for column in numeric if column not in ids]
    if value is None and layout != "series-columns":
        value = next((column for column in measures if column.words in _VALUE_NAMES), None)
    counting = settings.aggregate == "count" and settings.value is None
    if settings.keys is not None:
        keys = {name: table.column(name) for name in settings.keys}
    elif not time:
        keys = {column.name: column for column in texts[:1] if len(column.labels) > 1}
    else:
        spare = [c for c in measures if c is not value] if value or measures[1:] else []
        candidates = [column for column in table.columns if column in texts or column in ids]
        found = find_keys(table, periods, candidates, spare, aggregating=bool(settings.aggregate))
        keys = {column.name: column for column in found}
    measures = [column for column in measures if column not in keys.values()]
    drivers = {name: table.column(name) for name in settings.drivers}
    choices: dict[str, object] = {"time": [column.name for column in time], "keys": list(keys)}
    rows = Rows(table, periods, None, keys, drivers, choices | {"layout": "long"})
    used = [*(now[column] for column in time), *keys.values(), *drivers.values()]
    if counting:
        return replace(rows, unused=_unused(table.columns, used))
    if value is None and not measures:
        raise Refusal(
            f"{table.name} has no column of numbers to forecast among {names(table.columns)}. "
            "Name it with --value, or count the rows with --aggregate count."
        )
    if layout == "series-columns" or (value is None and measures[1:]):
        if layout != "series-columns" and (layout or keys or (repeating and time)):
            raise Refusal(
                f"{table.name} has several columns of numbers: {names(measures)}. Choose one with "
                "--value, or forecast each with --layout series-columns."
            )
        rows = replace(rows, unused=_unused(table.columns, used + measures))
        return _series_from_headers(rows, measures)
    value = value or measures[0]
    unused = _unused(table.columns, [*used, value])
    return replace(rows, value=value, choices=rows.choices | {"value": value.name}, unused=unused)


def _series_from_headers(rows: Rows, measures: list[Column]) -> Rows:
    name = next(n for n in ("series", "column", "measure") if n not in map(folded, rows.keys))
    carried = rows.keys | rows.drivers
    table, source = _melt(rows.table, measures, list(carried.values()), name)
    *columns, series, value = table.columns
    moved = dict(zip(carried, columns, strict=True))
    keys = {key: moved[key] for key in rows.keys} | {name: series}
    drivers = {driver: moved[driver] for driver in rows.drivers}
    choices = rows.choices | {"layout": "series-columns"}
    return Rows(table, rows.periods.take(source), value, keys, drivers, choices, rows.unused)


def _from_headers(
    table: Table, across: list[Column], layout: Layout, settings: DataSettings
) -> Rows:
    """Periods run across the table, whole or as the months of a year that each row names."""
    others = [column for column in table.columns if column not in across]
    if not across:
        raise Refusal(f"{table.name} has no columns of periods, as --layout {layout} says it has.")
    if settings.drivers:
        raise Refusal(f"{table.name} has periods across the columns. Drivers need a row for each.")
    first, last = table.columns.index(across[0]), table.columns.index(across[-1])
    for column in table.columns[first:last]:
        if column in others and holds_numbers(column, settings.missing) and not _is_summary(column):
            raise Refusal(
                f"{table.name} has a column {quoted(column.name)} among the periods, which is not "
                "a period. Correct its name, or remove it."
            )
    header = "quarter" if folded(across[0].name).startswith("q") else "month"
    long, _ = _melt(table, across, others, header if layout == "grid" else "period")
    *others, labels, value = long.columns
    if layout == "grid":
        years = [*map(long.column, settings.time or [])] or find_time(long, [*others, value])
        time = [*years[:1], labels]
    else:
        # A grid may also lie the other way, with a row for each month and a column for each year.
        time = [labels, *[c for c in others if calendar_part(c) in ("month", "quarter")][:1]]
    dated, periods = dated_rows(long, read_periods(long, time, settings), time, [value], settings)
    free = [dated.columns[i] for i, column in enumerate(others) if column not in time]
    if settings.keys is not None:
        keys = {name: dated.column(name) for name in settings.keys}
    else:
        numeric = [c for c in free if holds_numbers(c, settings.missing) and not is_identifier(c)]
        spare = [c for c in numeric if dated.columns.index(c) < first and not _is_summary(c)]
        candidates = [column for column in free if column not in numeric]
        found = find_keys(dated, periods, candidates or spare, spare if candidates else [],
                          aggregating=bool(settings.aggregate))  # fmt: skip
        keys = {column.name: column for column in found}
    choices: dict[str, object] = {"layout": layout, "keys": list(keys)}
    return Rows(
        dated, periods, dated.columns[-1], keys, {}, choices, _unused(free, [*keys.values()])
    )


def _unused(columns: list[Column], used: list[Column]) -> tuple[str, ...]:
    taken = set(used)
    return tuple(column.name for column in columns if column not in taken)


def _melt(
    table: Table, across: list[Column], carried: list[Column], name: str
) -> tuple[Table, Ints]:
    """A row for each filled cell of `across`: `carried`, the cell's header, and the cell.

    An empty cell is like an absent row. Also returns the row that each one came from.
    """
    numeric = all(column.is_numeric for column in across)
    cells = end_to_end(
        [c.cells.cast(pa.float64(), safe=False) if numeric else c.cells for c in across]
    )
    filled = np.asarray(cells.is_valid()).reshape(len(across), len(table))
    source, header = np.nonzero(filled.T)
    if not len(source):
        raise Refusal(f"{table.name} has no values under {names(across)}. Check the export.")
    value = Column("value", cells, across[0].escaped).take(header * len(table) + source)
    headers = replace(text_column(name, [c.name for c in across]), escaped=across[0].escaped)
    columns = [*(column.take(source) for column in carried), headers.take(header), value]

    def place(row: int) -> str:
        return f"{table.place(int(source[row]))} under {quoted(across[header[row]].name)}"

    return replace(table, columns=columns, place=place), source


def _grid_columns(table: Table) -> list[Column]:
    """The twelve months or four quarters of a table that has a row for each year."""
    months = [column for column in table.columns if month_number(column.name)]
    quarters = [c for c in table.columns if re.fullmatch(r"q(tr)? ?[1-4]", folded(c.name))]
    numbered = [c for c in table.columns if re.fullmatch(r"m?(0?[1-9]|1[0-2])", folded(c.name))]
    if len(months) > 2 or len(quarters) == 4:
        return months or quarters
    has_years = len(numbered) == 12 and calendar_part(table.columns[0]) == "year"
    return numbered if has_years else []


def _is_summary(column: Column) -> bool:
    words = column.words
    return any(TOTAL.match(word) or re.fullmatch(f"{_SUMMARIES}|q[1-4]", word) for word in words)


def _counts_rows(column: Column) -> bool:
    """Whether the column is the row numbers that pandas and R write."""
    unnamed = re.fullmatch(r"column 1|unnamed: \d+|index|row|x|#", folded(column.name))
    return bool(unnamed) and len(column.labels) == len(column.cells)


def _check_roles_differ(table: Table, settings: DataSettings) -> None:
    if settings.layout in ("grid", "period-columns", "series-columns") and settings.value:
        raise Refusal(
            f"--value picks one column, but --layout {settings.layout} reads many. Keep one."
        )
    roles = [*(settings.time or []), *(settings.keys or []), *settings.drivers]
    chosen = [table.column(name) for name in (*roles, *filter(None, [settings.value]))]
    if twice := [column for column in chosen if chosen.count(column) > 1]:
        raise Refusal(
            f"Column {quoted(twice[0].name)} is named twice in time, value, keys and drivers. "
            "Give it one role."
        )
