"""Numbers as people write them: 1,234.5, 1.234,5, $12, (7) and the markers for no value."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollcast.forecasting.arrays import Bools, Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.settings.data import DataSettings, DecimalMark
from rollcast.forecasting.tables.table import Column, Table, folded, rewritten, text_column
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import counted, listed, quoted

# Sums of squares of larger numbers overflow.
LARGEST = 1e100

_NO_VALUE = (
    r"|na|n/a|n\.a\.?|nan|#n/a|#na|<na>|null|\(null\)|\\n|none|missing|\?|:|\.+|\*+"
    "|[-\u2013\u2014]+"
)
CURRENCY_CODES = (
    "usd|eur|gbp|chf|jpy|cad|aud|nzd|cny|hkd|sgd|inr|krw|sek|nok|dkk|pln|czk|huf|ron|rub|brl|mxn|"
    "zar|aed|ils|try|thb|idr"
)
_UNIT = rf"(?:[a-z]{{0,2}}\$|[€£¥₹₩₽₺₪฿%]|{CURRENCY_CODES}|kr|zł)"
_SAME_CURRENCY = {"€": "eur", "£": "gbp", "us$": "usd", "₹": "inr", "zł": "pln", "%": ""}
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
# Text that may be a number written another way, or a number that a formula lost.
_NUMBER_LIKE = (
    r"\pN|^#|∞|\b(inf\w*|o|nil|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|"
    r"twelve|dozen|\w+teen|(twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|million)\b"
)
_MOST_STRAYS = 0.02
_SWITCHES = {"true": "1", "yes": "1", "y": "1", "false": "0", "no": "0", "n": "0"}


@dataclass(frozen=True)
class Numbers:
    """`values` is (columns, rows). `decimal` is None where no number showed a decimal mark.

    Of the last column, `currencies` has each row's sign if they differ.
    """

    values: Floats
    decimal: DecimalMark | None
    findings: tuple[Finding, ...] = ()
    currencies: Column | None = None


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
    table: Table,
    columns: Sequence[Column],
    settings: DataSettings,
    *,
    switches: bool = False,
    strays: bool = False,
) -> Numbers:
    """NaN is no value. With `switches`, yes and no count as 1 and 0. With `strays`, a few words
    among many numbers count as no value."""
    rows, read = [], Numbers(np.empty(0), settings.decimal)
    for column in columns:
        read = _plain(column, read.decimal) or _spelled(
            table, column, settings.markers, read.decimal, switches=switches, strays=strays
        )
        values, decimal = read.values, read.decimal
        for marker in settings.markers:
            with suppress(ValueError):
                values = np.where(
                    values == float(marker.replace(",", "." if decimal == "comma" else "")),
                    np.nan,
                    values,
                )
        if (beyond := (values > LARGEST) | (values < -LARGEST)).any():
            raise _not_a_number(table, column, int(beyond.argmax()), "is infinite or too large")
        rows.append(values)
    return replace(read, values=rows[0][None] if len(rows) == 1 else np.array(rows))


def _plain(column: Column, decimal: DecimalMark | None) -> Numbers | None:
    """The quick way, for numbers that a program wrote."""
    if column.is_numeric:
        return Numbers(column.cells.cast(pa.float64(), safe=False).to_numpy(), decimal)
    if decimal == "comma" or not column.is_text:
        return None
    cells = column.plain_cells
    if decimal is None:
        if any(
            "." in text and not re.fullmatch(_GRAMMARS["comma"], text) for text in column.sample
        ):
            decimal = "point"
        elif pc.any(pc.match_substring(cells, ".")).as_py():
            return None
    try:
        return Numbers(cells.cast(pa.float64()).to_numpy(), decimal)
    except pa.ArrowInvalid:
        return None


def _spelled(
    table: Table,
    column: Column,
    missing: Sequence[str],
    decimal: DecimalMark | None,
    *,
    switches: bool,
    strays: bool,
) -> Numbers:
    codes, labels = column.coded
    texts = pd.Series(pc.utf8_normalize(pa.array(labels), "NFKC"), dtype="str").str.lower()
    marked = texts.isin([folded(marker) for marker in missing])
    # An accountant's format shows zero as a currency sign and a dash.
    texts = texts.mask(texts.str.fullmatch(rf"{_UNIT} *-|- *{_UNIT}"), "0")
    if switches:
        texts = texts.replace(_SWITCHES)
    blank = (marked | texts.str.fullmatch(f"(?:{_NO_VALUE})")).to_numpy()
    words, findings = _strays(table, column, texts, blank) if strays else (False, [])
    blank = blank | words
    texts = texts.mask(blank, "0")
    currencies, mixing = _signs(column, texts)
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
    values = np.where(blank, np.nan, numbers)[codes]
    return Numbers(values, decimal, (*findings, *mixing), currencies)


def _strays(
    table: Table, column: Column, texts: pd.Series, blank: Bools
) -> tuple[Bools | bool, list[Finding]]:
    """The labels such as "tbc", if they are few enough to do without."""
    codes = column.coded[0]
    words = ~blank & ~np.asarray(pc.match_substring_regex(pa.array(texts), _NUMBER_LIKE))
    count = int(words[codes].sum()) if words.any() else 0
    if not count or count > _MOST_STRAYS * np.count_nonzero(~blank[codes]):
        return False, []
    place, found = table.place(int(words[codes].argmax())), list(column.labels[words][:4])
    message = (
        f"Took {counted(count, 'cell')} of text among the numbers for no value: "
        f"{listed(map(quoted, found))} ({place})."
    )
    return words, [Finding("text_cells", count, message, {"texts": found[:3], "place": place})]


def _signs(column: Column, texts: pd.Series) -> tuple[Column | None, list[Finding]]:
    """Each row's currency, if there are several; and a finding if only some are percentages."""
    found = pc.extract_regex(pa.array(texts), f"(?P<sign>{_UNIT})").field("sign")
    signs = pd.Series(found, dtype="str")
    shown = set(signs[texts.str.contains("[1-9]")])
    findings = []
    if "%" in shown and len(shown) > 1:
        wording = "Column {column!r} mixes percentages with other numbers. Nothing was converted."
        findings.append(Finding.of("mixed_units", len(shown), wording, column=column.name))
    if len({_SAME_CURRENCY.get(sign, sign) for sign in shown} - {""}) < 2:
        return None, findings
    currencies = text_column("currency", pd.Index(signs.replace(_SAME_CURRENCY).str.upper()))
    return currencies.take(column.coded[0]), findings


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
