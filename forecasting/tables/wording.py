"""The phrases that findings and refusals about the data share."""

from collections.abc import Iterable
from itertools import islice

import pandas as pd

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.findings import Finding


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('series') else 's'}"


def quoted(text: str) -> str:
    """A user's text, shortened, with control characters made visible."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listed(texts: Iterable[str], most: int = 3) -> str:
    shown = list(islice(texts, most + 1))
    return ", ".join(shown[:most]) + (" and more" if len(shown) > most else "")


def listed_series(keys: pd.DataFrame, rows: Ints) -> str:
    """The first few of these series, as in city='Waco'."""
    if keys.columns.empty:
        return "the series"
    return listed(
        " ".join(f"{name}={quoted(text)}" for name, text in keys.iloc[row].items()) for row in rows
    )


def series_finding(kind: str, count: int, message: str, keys: pd.DataFrame, rows: Ints) -> Finding:
    """A finding with the number of these series, and the keys of the first few."""
    examples = keys.iloc[rows[:3]].to_dict("records")
    return Finding(kind, count, message, {"series": len(rows), "examples": examples})
