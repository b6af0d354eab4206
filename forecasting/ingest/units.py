"""Currencies and units. Amounts in different ones are never added up."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
from babel.numbers import list_currencies

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.rows import Rows
from rollcast.forecasting.tables.numbers import CURRENCY_CODES
from rollcast.forecasting.tables.table import Column, combined, folded, text_column
from rollcast.forecasting.tables.wording import listed, quoted

_CURRENCY = re.compile(rf"{CURRENCY_CODES}|[$€£¥]|euros?|dollars?")
_UNIT = re.compile(
    r"kgs?|g|t|lbs?|oz|tonnes?|tons?|kilos?|l|ml|hl|lit(re|er)s?|gal|m[23]?|km|[kmg]wh|pcs?|"
    r"pieces?|ea|each|stk?|stück|box(es)?|cases?|pallets?|hours?|%|percent\w*|index|thousands?|"
    r"stuks?|szt|ks|db|kpl|pz|uds?|adet|шт|кг"
)
_CURRENCY_NAMES = (
    r"\b(currency|ccy|curr|\w*währung|devise|monnaie|mo[ne]eda|moeda|divisa|[vw]aluu?tt?a|měna|"
    r"pénznem|para birimi|валюта|通貨|货币|币种)\b"
)
_UNIT_NAMES = r"\b(uom|units? of measure\w*|mengeneinheit|ma(ß|ss)einheit)\b"
# These also name parts of a company, so their cells must confirm it.
_LOOSE_UNIT_NAMES = r"\b(units?|einheit|unit[éà]|unidade?|eenheid|enhet)\b"
_MONEY = r"\b(revenue|turnover|price|cost|net|gross|fee|margin|\w*umsatz|betrag|montant|importe)\b"
_QUANTITY = r"\b(qty|quantit\w+|units|volume|weight|count|\w*menge|anzahl|cantidad)\b"


def unit_columns(columns: list[Column], value_name: str = "") -> list[Column]:
    """The columns that say what the values are measured in, where that varies."""
    value = " ".join(re.findall(r"[^\W_]+", folded(value_name)))
    # As in "Amount USD": the values were converted.
    if "converted" in value or any(map(_CURRENCY.fullmatch, value.split())):
        return []
    counts = re.search(_QUANTITY, value)
    ignored = "currency" if counts else "unit" if re.search(_MONEY, value) else None
    found = [c for c in columns if c.is_text and measured_in(c) not in (None, ignored)]
    return [c for c in found if len({*c.labels.str.lower()} - {""}) > 1]


def keep_units_apart(rows: Rows) -> tuple[Rows, list[Column]]:
    """Make a key of each column of units that a series would mix. Returns all columns of units."""
    columns = [*rows.keys.values(), *rows.spare_texts]
    units = unit_columns(columns, rows.value.name) if rows.value else []
    units = units or ([rows.signs] if rows.signs else [])
    for column in units:
        if column.name not in rows.keys and _mixes(rows, column):
            message = (
                f"The amounts are in {listed(map(quoted, filter(None, column.labels)))}, which "
                f"cannot be added up, so {quoted(column.name)} is a key."
            )
            finding = Finding("unit_key", len(column.labels), message, {"column": column.name})
            keys = rows.keys | {column.name: column}
            unused = tuple(name for name in rows.unused if name != column.name)
            rows = replace(rows, keys=keys, unused=unused).noting(finding)
    return rows, units or [*filter(None, map(_named_currencies, rows.keys.values()))][:1]


def units_of_series(units: list[Column], series: Ints, count: int) -> pd.DataFrame:
    """For each series, its text in each of these columns."""
    texts = pd.DataFrame({column.name: column.texts().str.upper() for column in units})
    return texts.groupby(series).max() if units else pd.DataFrame(index=range(count))


def measured_in(column: Column) -> str | None:
    name, texts = " ".join(column.words), {folded(text) for text in column.sample}
    if not texts or not any(re.search(r"\D", text) for text in texts):
        return None
    if re.search(_CURRENCY_NAMES, name) or all(map(_is_currency, texts)):
        return "currency"
    # M and L alone are sizes.
    shown = max(map(len, texts)) > 1 and all(map(_UNIT.fullmatch, texts))
    words = re.findall(r"[^\W_]{2,}|%", " ".join(texts))
    confirmed = re.search(_LOOSE_UNIT_NAMES, name) and any(map(_UNIT.fullmatch, words))
    return "unit" if shown or confirmed or re.search(_UNIT_NAMES, name) else None


def _is_currency(text: str) -> bool:
    return bool(_CURRENCY.fullmatch(text)) or text.upper() in list_currencies()


def _named_currencies(key: Column) -> Column | None:
    """The currencies of series that are all named like "Sales EUR" and "Sales ($)"."""
    pattern = rf"(?i)(\b(?:{CURRENCY_CODES})\b|[$€£¥])"
    if not all(re.search(pattern, text) for text in key.sample):
        return None
    found = key.labels.str.extract(pattern, expand=False).fillna("")
    return text_column("currency", found).take(key.coded[0])


def _mixes(rows: Rows, column: Column) -> bool:
    codes, labels = column.coded
    kinds, names = pd.factorize(labels.str.lower())
    stated = np.flatnonzero(np.asarray(labels != "")[codes])
    keys = [(key.coded[0][stated], key.labels) for key in rows.keys.values()]
    groupings = keys, [*keys, (kinds[codes][stated], names)]
    series, split = (len(pd.unique(combined(parts, len(stated))[0])) for parts in groupings)
    return split > series
