"""Series that are only the sum of others, and would be counted twice."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollcast.forecasting.arrays import Bools, Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.rows import Rows

BLANK = "(blank)"
_WORDS = r"(?:grand |sub-? ?)?totals?|sum|summe|gesamt|totale|totaal|overall"
_MEAN = "(?:average|avg|mean)"
_LABEL = f"(?:{_WORDS}|all|{_MEAN})"
_SUBTOTAL = r"^\s*(?:grand |sub-? ?)?totals?:?\s*$"
_WORDED = f"^(?:{_WORDS}|all)[ :_-]+|[ _-]+(?:{_WORDS}):?$"
# The start of a summary row's label.
TOTAL = re.compile(rf"({_WORDS}|{_MEAN}|median|min|max)\b")


def find_totals(values: Floats, keys: pd.DataFrame) -> Bools:
    """The series that are labelled as a total, or not at all, and add up to prove it."""
    if keys.columns.empty:
        return np.zeros(len(values), bool)
    blank = (keys == BLANK).to_numpy()
    bare = _matching(keys, f"^{_LABEL}:?$")
    totals = _proven(values, keys, bare | blank, bare.any(axis=1) | blank.all(axis=1))
    worded = bare | _matching(keys, _WORDED)
    if not (worded | blank).any():
        return totals
    # "North Total" sums the series of North. "Total sales" and "All stores" sum them all.
    groups = keys.apply(lambda texts: texts.str.replace(_WORDED, "", case=False, regex=True))
    known = [pc.is_in(pa.array(groups[name]), pa.array(keys[name])) for name in keys]
    grouped = np.column_stack(known) & ~bare
    summed = (worded & ~grouped) | blank
    return totals | _proven(values, groups, summed, (worded | blank).any(axis=1))


def refuse_subtotal_rows(rows: Rows) -> None:
    """Where the column that marks them is no key, they would be added to their own parts."""
    for column in rows.table.columns:
        if column.name in rows.unused and column.cells.type in (pa.string(), pa.large_string()):
            marked = pc.match_substring_regex(column.cells, _SUBTOTAL, ignore_case=True)
            if 0 < (pc.sum(marked).as_py() or 0) <= len(rows.table) / 2:
                row = pc.index(marked, True).as_py()
                raise Refusal(
                    f"{rows.table.cell(column, row)} seems to mark a total, which would count "
                    "twice. Remove such rows, add the column to --keys, or give --verbatim."
                )


def _matching(keys: pd.DataFrame, pattern: str) -> Bools:
    return np.column_stack([keys[name].str.contains(pattern, case=False) for name in keys])


def _proven(values: Floats, keys: pd.DataFrame, summed: Bools, suspects: Bools) -> Bools:
    """The suspects that are the sum or mean of other series over their `summed` keys."""
    totals = np.zeros(len(values), bool)
    if not suspects.any() or suspects.all():
        return totals
    parts = pd.DataFrame(values[~suspects])
    means = np.asarray(_matching(keys, f"^{_MEAN}:?$").any(axis=1))
    for pattern in np.unique(summed[suspects], axis=0):
        rows = np.flatnonzero(suspects & (summed == pattern).all(axis=1))
        shared = list(keys.columns[~pattern])
        group = keys.groupby(shared).ngroup().to_numpy() if shared else np.zeros(len(keys), int)
        groups = parts.groupby(group[~suspects])
        sums, averages = (by.reindex(group[rows]) for by in (groups.sum(), groups.mean()))
        several = groups.size().reindex(group[rows]).to_numpy() > (0 if shared else 1)
        # The tolerance allows for parts that were rounded.
        agree = np.isclose(values[rows], np.where(means[rows, None], averages, sums), rtol=0.01)
        totals[rows] = several & (agree | np.isnan(values[rows])).all(axis=1)
    return totals
