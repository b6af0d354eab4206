"""Periods as planners write them: one of the data's, or a month, a quarter or a year."""

import re

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.ingest.second_table import SideTable
from rollcast.forecasting.series.spans import MONTH, QUARTER, YEAR, longer_spans, span_name, span_of
from rollcast.forecasting.tables.labels import read_labels
from rollcast.forecasting.tables.table import Column
from rollcast.forecasting.timeline import Timeline

_MONTHS = {"monthly": MONTH, "quarterly": QUARTER, "yearly": YEAR}
_FISCAL = re.compile(r"fy ?(\d{4}) ?[-/] ?(?:\d\d){1,2}(?: ?q([1-4]))?", re.IGNORECASE)


def read_spans(file: SideTable, column: Column | None, year_start: int) -> pd.DataFrame:
    """A row for each line: `first` and `months` as `span_of` takes them, the columns from `start`
    to before `stop`, and `text` that reads the same again. An empty cell has the text ''."""
    timeline, count = file.panel.timeline, len(file.table)
    first, months, filled = np.zeros(count, int), np.zeros(count, int), np.zeros(count, bool)
    if column is not None:
        codes, labels = column.coded
        filled = np.asarray(labels != "")[codes]
        if sizes := longer_spans(timeline):
            first, months = (part[codes] for part in _long_spans(file, column, sizes, year_start))
        if len(single := np.flatnonzero(filled & (months == 0))):
            lines = file.take(single)
            first[single] = lines.periods(lines.table.columns[file.table.columns.index(column)])
    spans = pd.DataFrame({"first": first, "months": months})
    distinct = spans[filled].drop_duplicates()
    described = pd.DataFrame(
        [_described(timeline, a, b, year_start) for a, b in distinct.to_numpy().tolist()],
        distinct.index,
        ["start", "stop", "text"],
    )
    spans = spans.merge(distinct.join(described), how="left")
    edges = spans[["start", "stop"]].astype(float).fillna(0).astype(int)
    return spans.assign(**edges, text=spans["text"].where(filled, "").astype(str))


def _described(
    timeline: Timeline, first: int, months: int, year_start: int
) -> tuple[int, int, str]:
    columns = span_of(timeline, first, months).columns
    if months:
        # 2025-03 could be a week.
        text = span_name(first, months, year_start).replace("-", "M")
    else:
        text = str(timeline.labels(columns)[0])
    return columns[0], columns[-1] + 1, text


def _long_spans(
    file: SideTable, column: Column, sizes: list[int], year_start: int
) -> tuple[Ints, Ints]:
    """The first month and the length of each distinct label. A single period has no length."""
    codes, labels = column.coded
    read = read_labels(labels, order=None, weekly=False)
    first = read.stamps.astype("M8[M]").astype(int)
    months = np.array([_MONTHS.get(unit, 0) for unit in read.units])
    months[np.isnat(read.stamps) | ~np.isin(months, sizes)] = 0
    if file.panel.timeline.frequency == "weekly":
        numbered = np.asarray(labels.str.fullmatch(r"\d{4}\W?\d\d?"))
        # Beside 2025-13, 2025-03 is a week.
        months[numbered] *= bool(months[numbered].all())
        file.refuse_any(
            (numbered & (months > 0))[codes],
            "may name a week or a month. Write it as 2025-W03 or as Mar 2025.",
        )
    fiscal = [_FISCAL.fullmatch(label) for label in labels]
    named = np.array([match is not None for match in fiscal])
    if year_start == 1:
        problem = "names a fiscal year. Set 'fiscal_year_start', or write it as 2025 or 2025 Q1."
        file.refuse_any(named[codes], problem)
    else:
        problem = "may mean a calendar or a fiscal year. Write it as FY2025/26 or FY2025/26 Q1."
        file.refuse_any(((months > MONTH) & ~named)[codes], problem)
    for label, match in enumerate(fiscal):
        if match:
            quarter = int(match[2] or 1) - 1
            first[label] = (int(match[1]) - 1970) * 12 + year_start - 1 + QUARTER * quarter
            months[label] = QUARTER if match[2] else YEAR
    return first, months
