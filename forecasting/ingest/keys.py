"""Which columns name a series."""

import re
from collections.abc import Sequence

from rollcast.forecasting.ingest.frequency import spacing
from rollcast.forecasting.ingest.periods import Periods, counts_to
from rollcast.forecasting.tables.table import Column, Table, combined, names
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import quoted

_SERIES_WORDS = re.compile(
    r"sku|item|product|part|article|material|series|store|shop|branch|dept|department|region|"
    r"city|account|customer|site|station|location|sensor|meter|plant|warehouse|zip|postcode|"
    r"ean|upc|id|key"
)
# As in "Sales per store" and "Total number".
_AMOUNT_WORDS = {"per", "by", "of", "in", "total"}
_NUMBERING_WORDS = ("id", "code", "key", "no", "nr", "nbr", "num", "number")


def is_numbering(column: Column) -> bool:
    """Whether the name is like order_id or Part No."""
    words = column.words
    return words == ["id"] or (len(words) > 1 and words[-1] in _NUMBERING_WORDS)


def is_whole(column: Column) -> bool:
    return not any(re.fullmatch(r"-.*|\d*[.,]\d*[1-9]\d*", text) for text in column.sample)


def is_identifier(column: Column) -> bool:
    """Whether a column of numbers names things, where others measure them."""
    padded = any(re.fullmatch(r"0\d+", text) for text in column.sample)
    if not _AMOUNT_WORDS.isdisjoint(column.words):
        return padded
    return padded or (is_whole(column) and (names_series(column) or is_numbering(column)))


def find_keys(
    table: Table,
    periods: Periods,
    candidates: Sequence[Column],
    spare: Sequence[Column],
    *,
    aggregating: bool,
) -> list[Column]:
    """The fewest columns that leave one row for each series and period, and their groupings.

    `spare` columns hold numbers, and are keys only if nothing else tells the rows apart.
    """
    keys = _fewest_keys(table, periods, candidates, spare, aggregating=aggregating)
    # Enough columns tell any order lines apart, but leave "series" of a row or two.
    # Beside order numbers, any series that is mostly absent is such a leftover.
    fewest_rows = len(periods.distinct) / 5
    receipts = any(len(c.labels) > len(table) / 10 for c in candidates if [c] != keys)
    if not (aggregating and receipts and keys[1:]):
        fewest_rows = min(fewest_rows, 10 if aggregating or receipts else 2.5)
    if keys and len(table) < fewest_rows * combined([k.coded for k in keys], len(table))[1]:
        raise _ungrouped(table, [column for column in candidates if len(column.labels) > 1])
    for key in keys if "yearly" in periods.units else []:
        if counts_to(key) in (12, 13, 52, 53) and not names_series(key):
            raise months_or_series(table, key)
    return keys


def months_or_series(table: Table, column: Column) -> Unsettled:
    return Unsettled(
        f"Column {quoted(column.name)} of {table.name} may number months, quarters or weeks, "
        "or else series.",
        "Name it with --time, after the column of years, or with --keys.",
    )


def _ungrouped(table: Table, columns: Sequence[Column]) -> Unsettled:
    return Unsettled(
        f"{table.name} lists events, which could be grouped by {names(columns)}.",
        "Name the columns with --keys, or give --keys none for one total.",
        {"keys": []},
    )


def _fewest_keys(
    table: Table,
    periods: Periods,
    candidates: Sequence[Column],
    spare: Sequence[Column],
    *,
    aggregating: bool,
) -> list[Column]:
    rows, count = len(table), len(periods.distinct)

    def distinct(columns: Sequence[Column], *, dated: bool = True) -> int:
        parts = [column.coded for column in columns]
        return combined([*parts, (periods.codes, periods.distinct)] if dated else parts, rows)[1]

    # A column that differs in nearly every row is a note or a receipt number.
    most = 0.9 * rows if count > 2 else rows
    varying = [column for column in candidates if 1 < len(column.labels) <= most]
    if len(varying) == 1 and not spare and (rows >= 1.5 * count or names_series(varying[0])):
        return varying
    reached = distinct(varying)
    if reached < 0.99 * rows:
        for column in sorted(filter(is_whole, spare), key=lambda column: len(column.labels)):
            wider = [*varying, column]
            if distinct(wider) >= 0.99 * rows >= distinct(wider, dated=False) * count / 2:
                varying, reached = wider, distinct(wider)
                break

    events = reached < 0.9 * rows or (spacing(periods) is None and rows < 1.5 * count)
    if events and aggregating:
        choices = [c for c in varying if len(c.labels) <= rows / 4 and distinct([c]) > count]
        if len(choices) > 1 or (not choices and any(len(c.labels) <= rows / 4 for c in varying)):
            raise _ungrouped(table, varying)
        return choices

    keys = list(varying)
    # Of a name and a code that say the same, the one further left stays.
    for column in sorted(varying, key=lambda column: len(column.labels))[::-1]:
        rest = [key for key in keys if key is not column]
        # A remark that tells a few duplicates apart must not split every series.
        slack = 0 if aggregating or names_series(column) else rows // 100
        if distinct(rest) >= reached - slack:
            keys = rest
    if not keys:
        return [c for c in varying if names_series(c) and "" not in c.labels][:1]

    series = distinct(keys, dated=False)
    for column in varying:
        size = len(column.labels)
        renames = any(distinct([k, column], dated=False) == len(k.labels) == size for k in keys)
        if not renames and size < series == distinct([*keys, column], dated=False):
            keys.append(column)
    return [column for column in table.columns if column in keys]


def names_series(column: Column) -> bool:
    words = column.words
    subject = words[-2:-1] if len(words) > 1 and is_numbering(column) else words[-1:]
    return words == ["unique", "id"] or any(map(_SERIES_WORDS.fullmatch, subject))
