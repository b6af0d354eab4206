"""Finding the table among the title, comment and unit rows above it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.findings import Finding
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.labels import is_period
from rollcast.forecasting.tables.numbers import is_no_value, is_number
from rollcast.forecasting.tables.table import folded, header_names
from rollcast.forecasting.tables.wording import counted

# The header is looked for among this many rows.
TOP_ROWS = 120
_TOP_COLUMNS = 24
_COMPACT_DAY = r"\d{4}(0[1-9]|1[0-2])[0-3]\d"
_UNIT = r"|[(\[].*[)\]]|[^\w\s]|units?|[kmg]wh?|kg|pcs|usd|eur|gbp|yyyy.*"


@dataclass(frozen=True)
class Header:
    """`body` is the first row of data, and `row` that of the names, if there is one."""

    names: list[str]
    row: int | None
    body: int
    findings: tuple[Finding, ...]


def period_positions(cells: Sequence[str]) -> list[int]:
    """The cells of a header that name periods, if it has a column for each period."""
    shaped = [i for i, cell in enumerate(cells) if is_period(cell)]
    spelled = [i for i in shaped if not is_number(cells[i])]
    if len(spelled) > 1:
        return sorted({*spelled, *(i for i in shaped if re.fullmatch(r"\d{4}", cells[i]))})
    # Plain numbers are periods only if they follow each other.
    numbered = [i for i in shaped if re.fullmatch(r"(1[6-9]|2[01])\d\d(\d\d){0,2}", cells[i])]
    steps = np.abs(np.diff([int(cells[i]) for i in numbered]))
    evenly = len(steps) and (
        np.mean(steps == 1) > 0.7 or (len(steps) > 2 and 0 < max(steps) == min(steps))
    )
    days = (
        len(steps) > 1
        and steps.all()
        and all(re.fullmatch(_COMPACT_DAY, cells[i]) for i in numbered)
    )
    return numbered if evenly or days else []


def find_header(rows: list[list[str]], settings: DataSettings, source: str) -> Header:
    """Split the top rows of a source, none of them blank, into names and data."""
    width = max(map(len, rows))
    rows = [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows]
    filled = np.array([sum(map(bool, row)) for row in rows])
    # The corner of such a header may be empty.
    wide = np.flatnonzero(filled >= filled.max() - 1)
    for top in map(int, wide[:2]):
        if top and (joined := _under_groups(rows[top], rows[top - 1])):
            return Header(header_names(joined), top, top + 1, _skipped(top - 1, source))
    for top in sorted({int(wide[0]), int(filled.argmax())}):
        if _names_periods(rows[top : top + 2]):
            return Header(header_names(rows[top]), top, top + 1, _skipped(top, source))

    kinds = np.array([[_kind(cell, settings) for cell in row[:_TOP_COLUMNS]] for row in rows])
    # Judged low in the sample, where any preamble is over.
    lower = kinds[len(rows) // 2 :]
    number, period, text = ((lower == kind).sum(axis=0) for kind in ("number", "period", "text"))
    numeric = (number > 0) & (number >= period + text)
    dated = (period > 0) & (period >= number + text)

    has_number = (kinds[:, numeric] == "number").any(axis=1)
    if dated.any():
        is_data = (kinds[:, dated] == "period").any(axis=1) & (filled >= min(2, filled.max()))
        # Dates among export details have no numbers beside them, and the header follows them.
        for row in reversed(range(len(rows) // 2)):
            is_data[row] &= has_number[row] or is_data[row + 1]
    else:
        is_data = has_number & ~(kinds[:, numeric] == "text").any(axis=1)
        is_data &= 2 * filled >= np.median(filled[len(rows) // 2 :])
    first = int(is_data.argmax()) if is_data.any() else len(rows) if numeric.any() else 1

    named = {folded(name) for name in [settings.value or "", *(settings.time or [])] if name}
    needed = min(filled.max(), max(1, (numeric | dated).sum() // 2))
    candidates = [row for row in range(first) if filled[row] >= needed]
    if not candidates:
        return Header(header_names([""] * width), None, first, _skipped(first, source))
    header = max(
        candidates,
        key=lambda row: (
            len(named & set(map(folded, rows[row]))),
            filled[row],
            not all(re.fullmatch(_UNIT, cell.lower()) for cell in rows[row]),
            not has_number[row],
            (kinds[row] == "text").sum(),
            row,
        ),
    )
    # A row with a number is data even if it is faulty: it must be refused, not skipped.
    body = next((row for row in range(header + 1, first) if has_number[row]), first)
    return Header(header_names(rows[header]), header, body, _skipped(body - 1, source))


def _under_groups(names: list[str], above: list[str]) -> list[str] | None:
    """Names that repeat, such as months, joined to the headings that span them, such as years."""
    uses = Counter(names)
    start = next((i for i, name in enumerate(names) if name and uses[name] > 1), None)
    if start is None or is_no_value(names[start]) or any(map(is_number, names[:_TOP_COLUMNS])):
        return None
    groups = pd.Series(above).replace("", None).ffill().fillna("").tolist()[start:]
    joined = [f"{g} {name}" if name else "" for g, name in zip(groups, names[start:], strict=True)]
    named = list(filter(None, joined))
    if all(groups) and len(set(groups)) < len(named) == len(set(named)):
        return [names[i] or above[i] for i in range(start)] + joined
    return None


def _kind(cell: str, settings: DataSettings) -> str:
    if is_no_value(cell, settings.missing):
        return "empty"
    return "number" if is_number(cell) else "period" if is_period(cell) else "text"


def _names_periods(rows: list[list[str]]) -> bool:
    """Whether the first row has periods, or months or days from 1, where the second has values."""
    counting, cells = list(map(str, range(1, 13))), [cell.lstrip("0") for cell in rows[0][:14]]
    if counting in (cells[1:13], cells[2:14]):
        return True
    positions = period_positions(rows[0])
    below = [row[position] for row in rows[1:] for position in positions]
    return bool(below) and all(is_number(cell) or is_no_value(cell) for cell in below[:2])


def _skipped(count: int, source: str) -> tuple[Finding, ...]:
    message = f"Skipped {counted(count, 'row')} of titles or notes above the data in {source}."
    return (Finding("title_rows", count, message, {"file": source}),) if count > 0 else ()
