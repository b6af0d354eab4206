"""Series and rows that are only the sum of others, and would be counted twice."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollcast.forecasting.arrays import Bools, Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.rows import Rows
from rollcast.forecasting.tables.labels import THIRTEENTH
from rollcast.forecasting.tables.table import Column, a_row_of_each, combined
from rollcast.forecasting.tables.unsettled import Unsettled

BLANK = "(blank)"
# A total may hold this many times its listed parts, and needs this many periods to show it.
_MOST_UNLISTED, _FEWEST_PERIODS = 1.5, 4
_WORDS = (
    r"(?:grand |sub-? ?|sous-)?total[set]?|sum|(?:zwischen|gesamt)?(?:summe|ergebnis)|"
    r"(?:ins)?gesamt|zusammen|totaal|overall|ensemble|summa|i alt|yhteensä|razem|ogółem|suma|"
    r"celkem|spolu|összesen|ukupno|toplam|итого|всего|σύνολο|合計|合计|小計|小计|総計|总计|합계"
)
# What reports and databases write in a key that they sum over. NA may be North America.
_NO_KEY = "^(?:[-\u2013\u2014*]+|[(]?null[)]?|[(]blank[)])$"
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
    blank = _matching(keys, _NO_KEY)
    bare = _matching(keys, f"^{_LABEL}:?$")
    totals = _proven(values, keys, bare | blank, np.asarray(bare.any(axis=1) | blank.all(axis=1)))
    worded = bare | _matching(keys, _WORDED)
    if not (worded | blank).any():
        return totals
    # "North Total" sums the series of North. "Total sales" and "All stores" sum them all.
    groups = keys.apply(lambda texts: texts.str.replace(_WORDED, "", case=False, regex=True))
    known = [pc.is_in(pa.array(groups[name]), pa.array(keys[name])) for name in keys]
    grouped = np.column_stack(known) & ~bare
    summed = (worded & ~grouped) | blank
    suspects = np.asarray((worded | blank).any(axis=1))
    totals |= _proven(values, groups, summed, suspects)
    # A grand total may stand under the label of the last group.
    return totals | (_proven(values, keys, np.ones_like(bare), suspects) & bare.any(axis=1))


def without_subtotal_rows(rows: Rows, amounts: Floats) -> tuple[Rows, Floats]:
    """Where the column that marks them is no key, they would be added to their own parts."""
    for column in rows.spare_texts:
        marked = pc.match_substring_regex(column.plain_cells, _SUBTOTAL, ignore_case=True)
        if 0 < (pc.sum(marked).as_py() or 0) <= len(rows.table) / 2:
            row = pc.index(marked, True).as_py()
            raise Refusal(
                f"{rows.table.cell(column, row)} seems to mark a total, which would count "
                "twice. Remove such rows, add the column to --keys, or give --verbatim."
            )
    gapped = [column for column in rows.spare_texts if column.sample and _marks_totals(column)]
    if not gapped:
        return rows, amounts
    columns, length = [*rows.keys.values(), *gapped], len(rows.periods.distinct)
    series, count = combined([column.coded for column in columns], len(amounts))
    # Events are scattered. A table with subtotals has a row for most series in most periods.
    if count * length > 4 * len(amounts):
        return rows, amounts
    values = np.full((count, length), np.nan)
    values[series, rows.periods.codes] = amounts
    examples = a_row_of_each(series, count)
    keys = pd.DataFrame({c.name: c.take(examples).texts() for c in columns}).replace("", BLANK)
    totals = find_totals(values, keys)[series]
    wording = (
        "Left out {count:,} {count:row that holds|rows that hold} the sum of others ({place})."
    )
    return _left_out(rows, amounts, totals, "total_rows", wording)


def _marks_totals(column: Column) -> bool:
    pattern = f"{_NO_KEY}|^{_LABEL}:?$"
    marked = pc.match_substring_regex(column.plain_cells, pattern, ignore_case=True)
    return bool(column.cells.null_count or pc.any(marked).as_py())


def without_year_totals(rows: Rows, amounts: Floats) -> tuple[Rows, Floats]:
    """Leave out each year's month 13, which must prove to be its sum or mean, or else be empty."""
    periods = rows.periods
    if THIRTEENTH not in periods.units:
        return rows, amounts
    extra = (periods.units == THIRTEENTH)[periods.codes]
    years = pd.factorize(periods.stamps.astype("M8[Y]").astype(int))
    groups, _ = combined([years, *(key.coded for key in rows.keys.values())], len(amounts))
    stated = pd.Series(amounts[extra]).groupby(groups[extra]).sum()
    months = pd.Series(amounts[~extra]).groupby(groups[~extra]).agg(["sum", "mean", "count"])
    months = months.reindex(stated.index)
    rounding = 0.6 if (stated % 1 == 0).all() else 0.06
    agree = np.isclose(stated, months["sum"], rtol=0.1) | (stated == 0).to_numpy()
    # A first year may lack some of its months.
    whole = (months["count"] >= 12).to_numpy()
    agree |= whole & np.isclose(stated, months["mean"], rtol=0, atol=rounding)
    judged = agree | whole
    if not judged.any() or agree[judged].mean() < 0.9:
        raise Unsettled(
            f"{rows.table.place(int(extra.argmax()))}: period 13 is not its year's total.",
            "If a year has thirteen periods of four weeks, say when it ends, as in "
            "--calendar '13x4, Saturday nearest 31 December'. Otherwise correct or remove the row.",
        )
    wording = "Left out {count:,} {count:row|rows} of month 13, which sums up a year ({place})."
    return _left_out(rows, amounts, extra, "year_totals", wording)


def _left_out(
    rows: Rows, amounts: Floats, marked: Bools, kind: str, wording: str
) -> tuple[Rows, Floats]:
    if not marked.any():
        return rows, amounts
    place = rows.table.place(int(marked.argmax()))
    finding = Finding.of(kind, int(marked.sum()), wording, place=place)
    return rows.take(np.flatnonzero(~marked)).noting(finding), amounts[~marked]


def _matching(keys: pd.DataFrame, pattern: str) -> Bools:
    return np.column_stack([keys[name].str.contains(pattern, case=False) for name in keys])


def _proven(values: Floats, keys: pd.DataFrame, summed: Bools, suspects: Bools) -> Bools:
    """The suspects that are the sum or mean of other series over their `summed` keys."""
    totals = np.zeros(len(values), bool)
    if not suspects.any() or suspects.all():
        return totals
    parts = pd.DataFrame(values[~suspects])
    means = np.asarray(_matching(keys, f"^{_MEAN}:?$").any(axis=1))
    patterns = np.unique(summed[suspects], axis=0)
    # Totals on several levels are no coincidence, however much of them is not listed.
    most = np.inf if len(patterns) > 1 else _MOST_UNLISTED
    for pattern in patterns:
        rows = np.flatnonzero(suspects & (summed == pattern).all(axis=1))
        shared = list(keys.columns[~pattern])
        group = keys.groupby(shared).ngroup().to_numpy() if shared else np.zeros(len(keys), int)
        groups = parts.groupby(group[~suspects])
        sums, averages = (by.reindex(group[rows]) for by in (groups.sum(), groups.mean()))
        sizes = groups.size().reindex(group[rows]).to_numpy()
        # The tolerance allows for parts that were rounded.
        agree = np.isclose(values[rows], np.where(means[rows, None], averages, sums), rtol=0.01)
        totals[rows] = (sizes > (0 if shared else 1)) & (agree | np.isnan(values[rows])).all(axis=1)
        # A total may also hold what is not listed. Like rows vouch for each other.
        known = ~np.isnan(values[rows]) & (sums.to_numpy() > 0)
        shares = pd.DataFrame(values[rows] / sums.where(known).to_numpy())
        covers = (shares.min(axis=1) > 0.98).to_numpy() & (known.sum(axis=1) >= _FEWEST_PERIODS)
        votes = (covers & (shares.median(axis=1) < most).to_numpy())[sizes > 1]
        totals[rows] |= covers & (2 * votes.sum() > len(votes))
    return totals
