"""Months and quarters in any language, which beside a column of years would pass for series."""

import re
from dataclasses import replace
from functools import cache

import pandas as pd
from babel import Locale, localedata

from rollcast.forecasting.ingest.keys import months_or_series, names_series
from rollcast.forecasting.ingest.periods import calendar_part, holds_years
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.labels import is_period, month_number, run_on
from rollcast.forecasting.tables.numbers import is_number
from rollcast.forecasting.tables.table import Column, Table, folded, text_column

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_QUARTERS = ("Q1", "Q2", "Q3", "Q4")
_ROMAN = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
# These may as well name classes or machines.
_CODE = re.compile(r"[ivx]+|[a-z]\d+", re.IGNORECASE)
# The parts of a date stand among this many first columns.
_LEADING = 12


def in_known_months(table: Table, settings: DataSettings) -> Table:
    """Where years are the only periods, names that divide them are put into English.

    They are judged together, because listopad is November in Polish and October in Croatian.
    """
    leading, headings = table.columns[:_LEADING], [column.name for column in table.columns]
    down = any(map(holds_years, leading))
    if not (down or run_on(headings[: 2 * _LEADING])) or any(map(_divides_years, leading)):
        return table
    keys, time = (set(map(folded, given or [])) for given in (settings.keys, settings.time))
    columns = list(table.columns)
    for position, column in enumerate(leading):
        if folded(column.name) in keys or any(map(is_number, column.sample[:1])):
            continue
        if english := _translation(list(column.labels), others=1):
            stated = column.is_unnamed or folded(column.name) in time or calendar_part(column)
            if not stated and all(map(_CODE.fullmatch, english)):
                if names_series(column) or not down:
                    continue
                raise months_or_series(table, column)
            texts = pd.Index([english.get(text, text) for text in column.labels])
            columns[position] = text_column(column.name, texts).take(column.coded[0])
            return replace(table, columns=columns)
    if down and settings.value is None and settings.layout in (None, "grid"):
        english = _translation(headings[1:], others=6)
        columns = [replace(c, name=english[c.name]) if c.name in english else c for c in columns]
    return replace(table, columns=columns)


def _divides_years(column: Column) -> bool:
    """Whether the column, or its heading, is understood as it is."""
    texts = column.sample
    if texts and all(is_period(text) and not is_number(text) for text in texts):
        return True
    part = calendar_part(column)
    if part == "month":
        return all(month_number(text) or text[-1].isdecimal() for text in texts)
    return part in ("quarter", "week")


def _translation(texts: list[str], *, others: int) -> dict[str, str]:
    """If the texts are the four quarters, or six months or more, with at most so many others."""
    texts = list(filter(None, texts))
    if not len(_QUARTERS) <= len(texts) <= len(_MONTHS) + others:
        return {}
    plain = {text: _plain(text) for text in texts}
    readings = ({t: names[p] for t, p in plain.items() if p in names} for names in _vocabularies())
    best = max(readings, key=len)
    enough = len(_QUARTERS) if set(best.values()) <= set(_QUARTERS) else len(_MONTHS) // 2
    return best if len(set(best.values())) >= max(enough, len(texts) - others) else {}


@cache
def _vocabularies() -> list[dict[str, str]]:
    """Each way to name the months or the quarters. Loading them all takes a moment."""
    ways = [_ROMAN[:4], _ROMAN, tuple(f"M{number:02}" for number in range(1, 13))]
    for language in sorted(code for code in localedata.locale_identifiers() if "_" not in code):
        locale = Locale(language)
        for contexts in (locale.months, locale.quarters):
            for widths in contexts.values():
                for width in ("wide", "abbreviated"):
                    ways.append(tuple(name for _, name in sorted(widths[width].items())))
    return [
        dict(zip(map(_plain, names), _QUARTERS if len(names) == 4 else _MONTHS, strict=True))
        for names in dict.fromkeys(ways)
        if not names[0].isdecimal()
    ]


def _plain(text: str) -> str:
    return folded(text).rstrip(".")
