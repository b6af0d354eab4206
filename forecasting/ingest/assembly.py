"""From rows with known roles to a panel."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.absence import barely_loaded, fill_zeros, infer_absent, silences
from rollcast.forecasting.ingest.categories import category_flags
from rollcast.forecasting.ingest.cells import Cells
from rollcast.forecasting.ingest.edges import complete_span, refuse_stray_dates
from rollcast.forecasting.ingest.frequency import choose_calendar
from rollcast.forecasting.ingest.ingested import Ingested
from rollcast.forecasting.ingest.markers import without_markers
from rollcast.forecasting.ingest.retail import (
    calendar_setting,
    on_last_days,
    retail_calendar,
    sized_by_values,
    stated_calendar,
)
from rollcast.forecasting.ingest.rows import Rows
from rollcast.forecasting.ingest.series import name_series
from rollcast.forecasting.ingest.totals import (
    find_totals,
    without_subtotal_rows,
    without_year_totals,
)
from rollcast.forecasting.ingest.units import keep_units_apart, units_of_series
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.limits import check_panel
from rollcast.forecasting.tables.numbers import Numbers, read_numbers
from rollcast.forecasting.tables.wording import counted, listed_series, quoted, series_finding

_PLANNING_REACH = np.timedelta64(5 * 365, "D")
_NOT_CHOICES = {"data", "query", "source_env", "as_of", "drivers_file", "drivers_query"}


def assemble(rows: Rows, settings: DataSettings) -> Ingested:
    numbers = _values(rows, settings)
    rows, amounts = replace(rows, signs=numbers.currencies), numbers.values[0]
    retail = stated_calendar(settings)
    if not (retail and retail.periods == 13):
        rows, amounts = without_year_totals(rows, amounts)
    rows = replace(rows, periods=on_last_days(rows.periods, retail))
    summing = settings.aggregate in ("sum", "count")
    if summing and not settings.verbatim:
        rows, amounts = without_subtotal_rows(rows, amounts)
    measured = not settings.verbatim and settings.aggregate != "count"
    rows, unit_columns = keep_units_apart(rows) if measured else (rows, [])
    series, keys, findings = name_series(rows, verbatim=settings.verbatim)
    if measured:
        amounts, marking = without_markers(rows, amounts, series, summing=summing)
        findings += marking
    valued = ~np.isnan(amounts)
    drivers = _drivers(rows, settings)
    known = np.any([~np.isnan(row) for row in drivers.values()], axis=0) if drivers else None
    cells, length, reach, placing = _place(rows, series, keys, amounts, known, settings)
    timeline, units = cells.timeline, units_of_series(unit_columns, series, len(keys))

    values, combining = cells.fill(amounts, length, settings.aggregate)
    findings += placing + combining + _blank_rows(cells, valued, length, settings)
    blank = cells.mark(~valued, length)
    driver_values = {name: cells.fill(row, reach, "mean")[0] for name, row in drivers.items()}
    timeline = sized_by_values(timeline, values, settings)
    grace = settings.grace or timeline.default_grace
    panel = Panel(values, cells.keys, timeline, grace, driver_values)
    kept, dropping = _real_series(panel, settings)
    if not kept.all():
        panel, blank, units = panel.take(kept), blank[kept], units[kept]

    absent = settings.absent or infer_absent(panel.values, blank, settings.aggregate)
    careful = absent == "zero" and not (settings.keep_partial or settings.verbatim)
    if careful and (partial := barely_loaded(panel.values, timeline)):
        panel = replace(panel, values=panel.values[:, :-1])
        panel, blank = panel.take(begun := panel.counts > 0), blank[begun, :-1]
        units = units[begun]
        dropping.append(partial)
    filling = fill_zeros(panel.values, blank, timeline, grace) if absent == "zero" else []
    panel = replace(panel, drivers=without_empty_future(panel))
    findings += dropping + filling + silences(panel, absent)
    choices = rows.choices | {
        "frequency": timeline.frequency,
        "calendar": calendar_setting(timeline),
        "weekdays_only": timeline.weekdays_only if timeline.frequency == "daily" else None,
        "date_order": rows.periods.date_order,
        "decimal": numbers.decimal,
        "absent": absent,
    }
    given = settings.model_dump(
        include=set(DataSettings.model_fields) - _NOT_CHOICES, exclude_defaults=True
    )
    pinned = given | {name: choice for name, choice in choices.items() if choice is not None}
    noticed = (*rows.table.findings, *numbers.findings, *findings)
    return Ingested(panel, noticed, pinned, rows.unused, units)


def _drivers(rows: Rows, settings: DataSettings) -> dict[str, Floats]:
    flags = {
        name: found
        for name, column in rows.drivers.items()
        if name != settings.available and (found := category_flags(rows.table, name, column))
    }
    # Read together, so that one column's decimal mark settles another's.
    plain = [column for name, column in rows.drivers.items() if name not in flags]
    numbers = iter(read_numbers(rows.table, plain, settings, switches=True).values)
    drivers: dict[str, Floats] = {}
    for name in rows.drivers:
        drivers |= flags.get(name) or {name: next(numbers)}
    if settings.available and settings.available in drivers:
        # Rows are averaged, and a full shelf on one day must not hide an empty one on another.
        drivers[settings.available] = drivers[settings.available].clip(0, 1)
    return drivers


def _values(rows: Rows, settings: DataSettings) -> Numbers:
    if rows.value is None:
        return Numbers(np.ones((1, len(rows.table))), None)
    numbers = read_numbers(rows.table, [rows.value], settings, strays=not settings.verbatim)
    if np.isnan(numbers.values).all():
        raise Refusal(
            f"{rows.table.name} has no values in column {quoted(rows.value.name)}. "
            "Check the export, or choose another column with --value."
        )
    return numbers


def _place(
    rows: Rows,
    series: Ints,
    keys: pd.DataFrame,
    amounts: Floats,
    known: Bools | None,
    settings: DataSettings,
) -> tuple[Cells, int, int, list[Finding]]:
    """Each row's cell, the length of history, and how far the drivers reach."""
    table, periods, valued = rows.table, rows.periods, ~np.isnan(amounts)
    if rows.choices.get("time") == [] and rows.keys:
        rows = replace(rows, periods=(periods := periods.counted_within(series)))
    observed = periods.holding(valued)
    used = observed if known is None else observed | periods.holding(known)
    if not settings.verbatim:
        # A lone promotion may be planned far ahead, though not by years.
        distant = periods.distinct > periods.distinct[observed].max() + _PLANNING_REACH
        refuse_stray_dates(table, periods, observed | (used & distant), many_series=len(keys) > 1)
    dated = replace(periods, distinct=periods.distinct[observed], units=periods.units[observed])
    retail = retail_calendar(rows, amounts, dated, settings)
    calendar, noticed = retail or (choose_calendar(dated, settings, table.name), [])
    start, stop, findings = complete_span(dated.distinct, calendar, settings, table.name)
    columns = calendar.columns(periods.distinct) - start
    if calendar.timeline.weekdays_only:
        weekend = ~np.is_busday(periods.distinct.astype("M8[D]"))
        if (worked := (weekend & observed)[periods.codes] & valued).any():
            raise Refusal(
                f"{table.place(int(worked.argmax()))} is on a weekend, but the setting "
                "weekdays_only says that none is. Remove the row, or change the setting."
            )
        columns[weekend] = -1
    length = stop - start
    reach = length if known is None else max(length, int(columns[used].max()) + 1)
    check_panel(len(keys), reach, table.name)
    cells = Cells(rows, series, columns, keys, calendar.timeline.starting(start))
    return cells, length, reach, noticed + findings


def _blank_rows(cells: Cells, valued: Bools, length: int, settings: DataSettings) -> list[Finding]:
    """Rows without a value that no gap in the panel shows."""
    columns, findings = cells.columns[cells.rows.periods.codes[~valued]], []
    if settings.aggregate and (count := int(((columns >= 0) & (columns < length)).sum())):
        message = f"Left {counted(count, 'row')} without a value out of the {settings.aggregate}."
        findings.append(Finding("blank_values", count, message))
    unfilled = cells.columns[~cells.rows.periods.holding(valued)]
    if not settings.drivers and (count := len(np.unique(unfilled[unfilled >= length]))):
        message = f"The data ends with {counted(count, 'period')} in which no row has a value."
        findings.append(Finding("empty_last_periods", count, message))
    return findings


def _real_series(panel: Panel, settings: DataSettings) -> tuple[Bools, list[Finding]]:
    empty = panel.counts == 0
    totals = ~empty & (False if settings.verbatim else find_totals(panel.values, panel.keys))
    findings = []
    for kind, marked, what in (
        ("empty_series", empty, "without any value"),
        ("total_series", totals, "that hold the sum of others"),
    ):
        if len(rows := np.flatnonzero(marked)):
            message = f"Left out {len(rows):,} series {what}: {listed_series(panel.keys, rows)}."
            findings.append(series_finding(kind, len(rows), message, panel.keys, rows))
    return ~(empty | totals), findings


def without_empty_future(panel: Panel) -> dict[str, Floats]:
    known = [np.flatnonzero(~np.isnan(driver).all(axis=0)) for driver in panel.drivers.values()]
    reach = max([panel.length, *(int(columns[-1]) + 1 for columns in known if len(columns))])
    return {name: driver[:, :reach] for name, driver in panel.drivers.items()}
