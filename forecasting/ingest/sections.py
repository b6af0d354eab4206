"""Titled sections that repeat each other's names or periods. The title tells them apart."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.outline import holds_measures
from rollcast.forecasting.ingest.periods import find_time
from rollcast.forecasting.tables.labels import is_period
from rollcast.forecasting.tables.table import Table, combined, folded, text_column
from rollcast.forecasting.tables.wording import listed, quoted

# Labels stand in this many columns at either side, and sections in what fits a spreadsheet.
_MARGIN, _MOST_ROWS = 6, 2**20


def title_sections(table: Table) -> Table:
    """The table with its title rows as a column, if rows would repeat without it."""
    dividers, titles = _dividers(table)
    if not titles or len(table) - len(dividers) < 2:
        return table
    data = np.delete(np.arange(len(table)), dividers)
    above = pd.Series({-1: table.title} | titles).reindex(data, method="ffill")
    name = next(n for n in ("section", "section title") if n not in _names(table))
    section, body = text_column(name, pd.Index(above)), table.take(data)
    time = find_time(body, body.columns)
    labels = [c.coded for c in body.columns if c in time or not holds_measures(c)]
    without, within = (
        combined(coded, len(body))[1] for coded in (labels, [section.coded, *labels])
    )
    # In a long table, a few repeats around a stray note are a slip. A wide row is a whole series.
    if without > (0.8 * within if time else within - 1) or within < 0.99 * len(body):
        return table
    found = list(section.labels)
    message = f"Read the titles of {len(found):,} sections as a key: {listed(map(quoted, found))}."
    finding = Finding("sections", len(found), message, {"column": name, "titles": found[:3]})
    return replace(body, columns=[section, *body.columns]).noting(finding)


def _dividers(table: Table) -> tuple[Ints, dict[int, str]]:
    """The rows that have no figures, or repeat the header; and by row, the titles among them."""
    outer = dict.fromkeys([*table.columns[:_MARGIN], *table.columns[-_MARGIN:]])
    labels = [column for column in outer if not holds_measures(column)] or table.columns[:1]
    measures = [column for column in table.columns[1:] if column not in labels]
    rows = np.arange(len(table) if measures and len(table) <= _MOST_ROWS else 0)
    for column in reversed(measures):
        if not len(rows) or not column.is_text:
            return rows[:0], {}
        cells = pc.utf8_trim_whitespace(column.take(rows).plain_cells).fill_null("")
        rows = rows[np.asarray(pc.is_in(cells, pa.array(["", column.name], cells.type)))]
    if not len(rows):
        return rows, {}
    labels = sorted({table.columns[0], *labels}, key=table.columns.index)
    own, kept = np.full(len(rows), "", object), np.ones(len(rows), bool)
    years = not any(is_period(t) for column in labels for t in column.sample if not _is_year(t))
    for column in reversed(labels):
        texts = column.take(rows).texts()
        texts = texts.where(texts != column.name, "")
        # A name that has figures elsewhere, or a period, begins a row of data without values.
        elsewhere = column.take(np.delete(np.arange(len(table)), rows)).labels
        titled = ~texts.isin(elsewhere) & (texts != "")
        periods = [t for t in texts.unique() if is_period(t) and not (years and _is_year(t))]
        kept &= ~texts.isin(periods)
        own = np.where(titled, texts, own)
        kept &= titled | (texts == "") | (len(elsewhere) == 1)
    titles = {int(row): text for row, text in zip(rows[kept], own[kept], strict=True) if text}
    if titles and measures[-1].text(min(titles)):
        # Each header has its title in the corner.
        titles = {-1: labels[0].name} | titles
    return rows[kept], titles


def _is_year(text: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", text))


def _names(table: Table) -> set[str]:
    return {folded(column.name) for column in table.columns}
