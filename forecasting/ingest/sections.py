"""Titled sections that repeat each other's names or periods. The title tells them apart."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.outline import holds_measures
from rollcast.forecasting.ingest.periods import find_time
from rollcast.forecasting.tables.labels import is_period
from rollcast.forecasting.tables.numbers import is_number
from rollcast.forecasting.tables.table import Table, combined, folded, text_column
from rollcast.forecasting.tables.wording import listed, quoted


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
    if without > 0.8 * within or within < 0.99 * len(body):
        return table
    found = list(section.labels)
    message = f"Read the titles of {len(found):,} sections as a key: {listed(map(quoted, found))}."
    finding = Finding("sections", len(found), message, {"column": name, "titles": found[:3]})
    return replace(body, columns=[section, *body.columns]).noting(finding)


def _dividers(table: Table) -> tuple[Ints, dict[int, str]]:
    """The rows that are empty or repeat the header, but for a title; and those titles by row."""
    last = table.columns[-1]
    if not last.is_text:
        return np.array([], int), {}
    rows = np.flatnonzero(pc.equal(last.cells, last.name).fill_null(True))
    own = np.full(len(rows), "", object)
    for column in table.columns[:-1]:
        if not len(rows):
            return rows, {}
        texts = column.take(rows).texts().to_numpy(object)
        texts = np.where(texts == column.name, "", texts)
        alone = (own == "") | (texts == "")
        rows, own = rows[alone], (own + texts)[alone]
    # A lone period is a row without values, except for a year above months that name none.
    years = not any(is_period(text) for text in table.columns[0].sample if not _is_year(text))
    fits = {t: (years and _is_year(t)) or not (is_number(t) or is_period(t)) for t in set(own)}
    kept = np.array([fits[text] for text in own], bool)
    # So is a name that has values elsewhere.
    others = np.delete(np.arange(len(table)), rows)
    for column in table.columns[:2] if own[kept].any() else []:
        kept &= ~np.isin(own, column.take(others).labels.drop("", errors="ignore"))
    titles = {int(row): text for row, text in zip(rows[kept], own[kept], strict=True) if text}
    if titles and last.text(min(titles)):
        # Each header has its title in the corner.
        titles = {-1: table.columns[0].name} | titles
    return rows[kept], titles


def _is_year(text: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", text))


def _names(table: Table) -> set[str]:
    return {folded(column.name) for column in table.columns}
