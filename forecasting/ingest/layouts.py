"""Recognising a table's layout, and the role of each column."""

import re
from dataclasses import replace

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.footers import dated_rows
from rollcast.forecasting.ingest.frequency import is_irregular
from rollcast.forecasting.ingest.keys import find_keys, is_identifier, is_numbering
from rollcast.forecasting.ingest.periods import calendar_part, find_time, read_periods
from rollcast.forecasting.ingest.rows import Rows, unused_names
from rollcast.forecasting.ingest.wide import (
    fits_periods,
    grid_columns,
    periods_from_headers,
    series_from_headers,
)
from rollcast.forecasting.settings.data import DataSettings, Layout
from rollcast.forecasting.tables.header import period_positions
from rollcast.forecasting.tables.labels import is_period
from rollcast.forecasting.tables.numbers import holds_numbers, is_number
from rollcast.forecasting.tables.table import Column, Table, folded, names
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import quoted

_VALUE_NAMES = (["value"], ["y"], ["obs", "value"], ["target"])


def arrange(table: Table, settings: DataSettings) -> Rows:
    """Recognise the layout, unless the settings name it."""
    _check_roles_differ(table, settings)
    across = [table.columns[i] for i in period_positions([c.name for c in table.columns])]
    grid = grid_columns(table)
    layout = settings.layout
    if layout is None and settings.value is None:
        # Beside a column of dates, 2001 and 2002 are names, such as those of stores.
        dated = all(is_period(text) and not is_number(text) for text in table.columns[0].sample)
        across = [] if dated and all(is_number(column.name) for column in across) else across
        grid = [] if dated and not fits_periods(grid, table.columns[0]) else grid
        layout = "grid" if grid else "period-columns" if across and not settings.time else None
    if layout == "grid":
        return periods_from_headers(table, grid, layout, settings)
    if layout == "period-columns":
        return periods_from_headers(
            table, across or [c for c in table.columns if is_period(c.name)], layout, settings
        )
    return _from_rows(table, layout, settings)


def _from_rows(table: Table, layout: Layout | None, settings: DataSettings) -> Rows:
    """Periods run down the table: it is long, or has a column for each series."""
    value = None if settings.value is None else table.column(settings.value)
    named = [value, *map(table.column, [*(settings.keys or []), *settings.side_columns])]
    free = [column for column in table.columns if column not in named]
    time = find_time(table, free) if settings.time is None else [*map(table.column, settings.time)]
    if not time and settings.time is None and settings.frequency != "undated" and table.columns[1:]:
        raise Refusal(
            f"{table.name} has no column of periods among {names(table.columns)}. "
            "Name it with --time, or give --time none if the rows are steps without dates."
            + " If those names look wrong, give --separator or --encoding."
            * bool(table.separator)
        )
    free = [column for column in free if column not in time and not calendar_part(column)]
    numeric = [column for column in free if holds_numbers(column, settings.markers)]
    before = table.columns
    amounts = [value] if value else [column for column in numeric if not is_identifier(column)]
    table, periods = dated_rows(
        table, read_periods(table, time, settings), time, amounts or numeric, settings
    )
    now = dict(zip(before, table.columns, strict=True))
    value, numeric = value and now[value], [now[column] for column in numeric]
    texts = _without([now[column] for column in free], numeric)

    repeating = len(table) > 1.1 * len(periods.distinct) or not time
    numeric = [column for column in numeric if not _counts_rows(column)] or numeric
    numeric = [column for column in numeric if not _is_margin_note(column)] or numeric
    ids = [c for c in numeric if is_identifier(c) and (repeating or is_numbering(c))]
    measures = _without(numeric, ids)
    if value is None and layout != "series-columns":
        value = next((column for column in measures if column.words in _VALUE_NAMES), None)
    counting = settings.aggregate == "count" and settings.value is None
    if settings.keys is not None:
        keys = {name: table.column(name) for name in settings.keys}
    elif not time:
        keys = {column.name: column for column in texts[:1] if len(column.labels) > 1}
    else:
        spare = [c for c in measures if c is not value] if value or measures[1:] else []
        candidates = list(filter({*texts, *ids}.__contains__, table.columns))
        found = find_keys(table, periods, candidates, spare, aggregating=bool(settings.aggregate))
        keys = {column.name: column for column in found}
    measures = [column for column in measures if column not in keys.values()]
    drivers = {name: table.column(name) for name in settings.side_columns}
    choices: dict[str, object] = {"time": [column.name for column in time], "keys": list(keys)}
    rows = Rows(table, periods, None, keys, drivers, choices | {"layout": "long"})
    used = [*(now[column] for column in time), *keys.values(), *drivers.values()]
    if counting:
        return replace(rows, unused=unused_names(table.columns, used))
    if value is None and not measures:
        raise Refusal(
            f"{table.name} has no column of numbers to forecast among {names(table.columns)}. "
            "Name it with --value, or count the rows with --aggregate count."
        )
    if layout == "series-columns" or (value is None and measures[1:]):
        events = bool(time) and (repeating or is_irregular(periods))
        if layout != "series-columns" and (layout or keys or events):
            raise Unsettled(
                f"{table.name} has several columns of numbers: {names(measures)}.",
                "Choose one with --value (and any known ahead with --drivers), or forecast each "
                "with --layout series-columns.",
                {"value": measures[0].name},
            )
        rows = replace(rows, unused=unused_names(table.columns, used + measures))
        return series_from_headers(rows, measures)
    value = value or measures[0]
    unused = unused_names(table.columns, [*used, value])
    return replace(rows, value=value, choices=rows.choices | {"value": value.name}, unused=unused)


def _without(columns: list[Column], others: list[Column]) -> list[Column]:
    left_out = set(others)
    return [column for column in columns if column not in left_out]


def _counts_rows(column: Column) -> bool:
    """Whether the column is the row numbers that pandas and R write."""
    unnamed = re.fullmatch(r"column 1|unnamed: \d+|index|row|x|#", folded(column.name))
    return bool(unnamed) and len(column.labels) == len(column.cells)


def _is_margin_note(column: Column) -> bool:
    """Whether the column is a few figures jotted beside the table, under no name."""
    return column.is_unnamed and column.cells.null_count > len(column.cells) / 2


def _check_roles_differ(table: Table, settings: DataSettings) -> None:
    if settings.layout in ("grid", "period-columns", "series-columns") and settings.value:
        raise Refusal(
            f"--value picks one column, but --layout {settings.layout} reads many. Keep one."
        )
    roles = [*(settings.time or []), *(settings.keys or []), *settings.side_columns]
    chosen = [table.column(name) for name in (*roles, *filter(None, [settings.value]))]
    if twice := [column for column in chosen if chosen.count(column) > 1]:
        raise Refusal(
            f"Column {quoted(twice[0].name)} is named twice in time, value, keys and drivers. "
            "Give it one role."
        )
