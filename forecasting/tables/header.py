"""Finding the table among the title, comment and unit rows above it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.findings import Finding
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.labels import NUMBERED, is_period, run_on
from rollcast.forecasting.tables.numbers import is_no_value, is_number
from rollcast.forecasting.tables.table import folded, header_names
from rollcast.forecasting.tables.wording import counted

# The header is looked for among this many rows.
TOP_ROWS = 120
_TOP_COLUMNS = 24
_COMPACT_DAY = r"\d{4}(0[1-9]|1[0-2])[0-3]\d"
_CODE_WORDS = r"\b(c[oó]d\w*|kod\w*|id|ident\w*|idbank|key|no|nr|n[uú]m\w*|r[eé]f[eé]ren\w+)\b"
_UNIT = r"|[(\[].*[)\]]|[^\w\s]|units?|[kmg]wh?|kg|pcs|usd|eur|gbp|yyyy.*"


@dataclass(frozen=True)
class Header:
    """`body` is the first row of data, and `row` that of the names, if there is one.

    `title` is the last text that stands alone in a row above the data.
    """

    names: list[str]
    row: int | None
    body: int
    findings: tuple[Finding, ...]
    title: str


def period_positions(cells: Sequence[str]) -> list[int]:
    """The cells of a header that name periods, if it has a column for each period."""
    shaped = [i for i, cell in enumerate(cells) if is_period(cell)]
    spelled = [i for i in shaped if not is_number(cells[i])]
    if len(spelled) > 1:
        return sorted({*spelled, *(i for i in shaped if re.fullmatch(r"\d{4}", cells[i]))})
    if run_on(cells[i] for i in shaped):
        return [i for i in shaped if re.fullmatch(NUMBERED, cells[i])]
    numbered = [i for i in shaped if re.fullmatch(r"(1[6-9]|2[01])\d\d(\d\d){0,2}", cells[i])]
    steps = np.abs(np.diff([int(cells[i]) for i in numbered]))
    evenly = len(steps) > 2 and 0 < max(steps) == min(steps)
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

    def found(names: list[str], row: int | None, body: int, name_rows: int = 1) -> Header:
        titles = ["".join(rows[above]) for above in range(body) if filled[above] == 1]
        skipped = _skipped(body - name_rows, source)
        return Header(header_names(names), row, body, skipped, "".join(titles[-1:]))

    for top in map(int, np.flatnonzero(filled > 1)):
        if any(map(settings.is_heading, rows[top])):
            return found(rows[top], top, top + 1)
    # The corner of such a header may be empty.
    wide = np.flatnonzero(filled >= filled.max() - 1)
    for top in map(int, wide[:2]):
        if top and (joined := _under_groups(rows[top], rows[top - 1])):
            return found(joined, top, top + 1, name_rows=2)
    for top in sorted({int(wide[0]), int(filled.argmax())}):
        if _names_periods(rows[top : top + 2]):
            return found(rows[top], top, top + 1)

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
        return found([""] * width, None, first, name_rows=0)
    later_names = {cell for row in rows[first:] for cell in row[:_TOP_COLUMNS] if cell.isalpha()}
    header = max(
        candidates,
        key=lambda row: (
            len(named & set(map(folded, rows[row]))),
            # A faulty row of data has a number, and a name that recurs below it.
            not (has_number[row] and set(rows[row]) & later_names),
            filled[row],
            not all(re.fullmatch(_UNIT, cell.lower()) for cell in rows[row]),
            not has_number[row],
            len(set(rows[row])),
            (kinds[row] == "text").sum(),
            row,
        ),
    )
    # A row with a number is data even if it is faulty: it must be refused, not skipped.
    numbered = [row for row in range(header + 1, first) if has_number[row]]
    notes_follow = [(~has_number & (filled > 1))[row:first].any() for row in range(first)]
    faulty = (r for r in numbered if not _holds_codes(rows[r], rows[first:], notes_follow[r]))
    return found(rows[header], header, next(faulty, first))


def _holds_codes(row: list[str], data: list[list[str]], notes_follow: bool) -> bool:
    """Whether a row between the header and the data describes the columns, and is no mistyped
    period. Its label is in words, and its place, its label or its numbers set it apart."""
    # A word is out of place only above periods: above names, it is one more name.
    ends = [i for i in (0, -1) if data and is_period(data[0][i]) and not is_number(row[i])]
    label = row[ends[0]] if ends else ""
    if not label or re.search(r"\d", label):
        return False

    def digits(cell: str) -> int:
        return len(re.sub(r"[.,]\d\d?$|\D", "", cell))

    unlike = all(
        re.fullmatch(r"0\d+", cell) or all(abs(digits(cell) - digits(r[i])) > 1 for r in data)
        for i, cell in enumerate(row[:_TOP_COLUMNS])
        if is_number(cell)
    )
    return notes_follow or unlike or bool(re.search(_CODE_WORDS, folded(label)))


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
    if is_no_value(cell, settings.markers):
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
