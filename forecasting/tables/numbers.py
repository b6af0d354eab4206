"""Numbers as people write them: 1,234.5, 1.234,5, $12, (7) and the markers for no value."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.settings.data import DataSettings, DecimalMark
from rollcast.forecasting.tables.table import Column, Table, folded, rewritten
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import counted, listed, quoted

# Sums of squares of larger numbers overflow.
LARGEST = 1e100

_NO_VALUE = (
    r"|na|n/a|n\.a\.?|nan|#n/a|#na|<na>|null|\(null\)|\\n|none|missing|\?|:|\.+|\*+"
    "|[-\u2013\u2014]+"
)
_UNIT = r"(?:[a-z]{0,2}\$|[€£¥₹₩₽₺₪฿%]|usd|eur|gbp|chf|jpy|cad|aud|cny|inr|sek|nok|dkk|pln|kr|zł)"
_REWRITES = (
    ("\u2212", "-"),
    (rf"^([-+(]?) ?{_UNIT} ?", r"\1"),
    (rf" ?{_UNIT}(\)?)$", r"\1"),
    (r"^\((.+)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
    (r"^'", ""),
)
_SPACERS = " '\u2019"


def _grammar(decimal: str, thousands: str) -> str:
    # Groups of two are Indian: 12,34,567. One number has one kind of separator.
    groups = (rf"(?:[{s}][0-9]{{2,3}})*[{s}][0-9]{{3}}" for s in thousands + _SPACERS)
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{'|'.join(groups)}))"
    return rf"[-+]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[-+]?[0-9]+)?"


_GRAMMARS: dict[DecimalMark, str] = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}
_EITHER = re.compile("|".join(_GRAMMARS.values()))
_CODES_FOR_NO_VALUE = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999)
_SWITCHES = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}


@dataclass(frozen=True)
class Numbers:
    """`values` is (columns, rows). `decimal` is None where no number showed a decimal mark."""

    values: Floats
    decimal: DecimalMark | None


@lru_cache(maxsize=4096)
def is_number(text: str) -> bool:
    text = folded(text)
    if _EITHER.fullmatch(text):
        return True
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    return bool(_EITHER.fullmatch(text))


def is_no_value(text: str, missing: Sequence[str] = ()) -> bool:
    text = folded(text)
    return bool(re.fullmatch(_NO_VALUE, text)) or text in map(folded, missing)


def holds_numbers(column: Column, missing: Sequence[str]) -> bool:
    filled = list(islice((text for text in column.sample if not is_no_value(text, missing)), 25))
    if column.is_numeric:
        return bool(filled) and not pa.types.is_boolean(column.cells.type)
    return bool(filled) and 2 * sum(map(is_number, filled)) >= len(filled)


def read_numbers(
    table: Table, columns: Sequence[Column], settings: DataSettings, *, switches: bool = False
) -> Numbers:
    """NaN is no value. With `switches`, yes and no count as 1 and 0."""
    rows, decimal = [], settings.decimal
    for column in columns:
        values, decimal = _plain(column, decimal) or _spelled(
            table, column, settings.missing, decimal, switches
        )
        for marker in settings.missing:
            with suppress(ValueError):
                values = np.where(
                    values == float(marker.replace(",", "." if decimal == "comma" else "")),
                    np.nan,
                    values,
                )
        if (beyond := np.abs(values) > LARGEST).any():
            raise _not_a_number(table, column, int(beyond.argmax()), "is infinite or too large")
        rows.append(values)
    return Numbers(rows[0][None] if len(rows) == 1 else np.array(rows), decimal)


def suspicious_values(table: Table, column: Column, values: Floats) -> list[Finding]:
    """Numbers that were read as written, and may not be meant so."""
    findings = []
    if (lowest := float(np.nanmin(values))) in _CODES_FOR_NO_VALUE:
        coded = values == lowest
        if not (values[~coded] < lowest / 2).any():
            message = (
                f"Read {counted(int(coded.sum()), 'value')} of {lowest:g}, far below the rest "
                f"({table.place(int(coded.argmax()))}). "
                f"If it means no value, give --missing={lowest:g}."
            )
            findings.append(Finding("possible_marker", int(coded.sum()), message))
    signs = (re.search(_UNIT, folded(text)) for text in column.sample if re.search("[1-9]", text))
    units = {sign[0] if sign else "" for sign in signs}
    if len(units - {""}) > 1 or units == {"%", ""}:
        shown = listed(quoted(unit) if unit else "none" for unit in sorted(units))
        message = f"Column {quoted(column.name)} mixes units ({shown}). Nothing was converted."
        findings.append(Finding("mixed_units", len(units), message))
    return findings


def _plain(column: Column, decimal: DecimalMark | None) -> tuple[Floats, DecimalMark | None] | None:
    """The quick way, for numbers that a program wrote."""
    if column.is_numeric:
        return column.cells.cast(pa.float64(), safe=False).to_numpy(), decimal
    if decimal == "comma" or column.cells.type not in (pa.string(), pa.large_string()):
        return None
    if decimal is None:
        if any(
            "." in text and not re.fullmatch(_GRAMMARS["comma"], text) for text in column.sample
        ):
            decimal = "point"
        elif pc.any(pc.match_substring(column.cells, ".")).as_py():
            return None
    try:
        return column.cells.cast(pa.float64()).to_numpy(), decimal
    except pa.ArrowInvalid:
        return None


def _spelled(
    table: Table,
    column: Column,
    missing: Sequence[str],
    decimal: DecimalMark | None,
    switches: bool,
) -> tuple[Floats, DecimalMark | None]:
    codes, labels = column.coded
    texts = pd.Series(pc.utf8_normalize(pa.array(labels), "NFKC"), dtype="str").str.lower()
    marked = texts.isin([folded(marker) for marker in missing])
    # An accountant's format shows zero as a currency sign and a dash.
    texts = texts.mask(texts.str.fullmatch(rf"{_UNIT} *-|- *{_UNIT}"), "0")
    if switches:
        texts = texts.replace(_SWITCHES)
    blank = (marked | texts.str.fullmatch(f"(?:{_NO_VALUE})")).to_numpy()
    texts = texts.mask(blank, "0")
    for pattern, replacement in _REWRITES:
        texts = rewritten(texts, pattern, replacement)

    fits = {mark: texts.str.fullmatch(form).to_numpy() for mark, form in _GRAMMARS.items()}
    if decimal is None:
        point, comma = (int(fits[mark].sum()) for mark in ("point", "comma"))
        doubtful = (texts.str.contains("[.,]") & fits["point"] & fits["comma"]).to_numpy()
        if point != comma:
            decimal = "point" if point > comma else "comma"
        elif doubtful.any():
            decimal = _by_convention(table, column, texts, int(doubtful[codes].argmax()))
    if not (readable := fits[decimal or "point"]).all():
        row = int((~readable)[codes].argmax())
        other = fits["point"][codes[row]] or fits["comma"][codes[row]]
        reason = (
            f"is not a number with a decimal {decimal or 'point'}" if other else "is not a number"
        )
        raise _not_a_number(table, column, row, reason)
    digits = rewritten(texts, f"[{'.' if decimal == 'comma' else ','}{_SPACERS}]", "")
    numbers = pa.array(digits.str.replace(",", ".")).cast(pa.float64()).to_numpy()
    return np.where(blank, np.nan, numbers)[codes], decimal


def _by_convention(table: Table, column: Column, texts: pd.Series, row: int) -> DecimalMark:
    """Settle a column in which every mark has three digits after it, as in 1.234."""
    # Small whole numbers beside them suggest that the mark separates thousands.
    suggests_thousands = texts.str.fullmatch(r"-?[1-9][0-9]{1,2}").any()
    if table.separator != ";":
        if "." in column.text(row):
            # Money seldom has three decimals, and tabs say nothing about the writer's country.
            plain = re.fullmatch(r"[-+\d.]+", column.text(row)) and not suggests_thousands
            if table.separator is None or (plain and table.separator != "\t"):
                return "point"
        elif table.separator == "," or suggests_thousands:
            return "point"
    raise Unsettled(
        f"{table.cell(column, row)} may have a decimal mark or a thousands separator.",
        "Give --decimal point or --decimal comma.",
        {"decimal": "point"},
    )


def _not_a_number(table: Table, column: Column, row: int, reason: str) -> Refusal:
    remedy = "Correct it, or name it with --missing if it means no value."
    return Unsettled(f"{table.cell(column, row)} {reason}.", remedy)
