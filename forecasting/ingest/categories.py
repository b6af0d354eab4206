"""A driver that holds words, such as the kind of promotion, becomes a flag for each word."""

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.series.usual import CATEGORY, NO_CATEGORY
from rollcast.forecasting.tables.table import Column, Table, folded
from rollcast.forecasting.tables.wording import quoted

MAX_CATEGORIES = 20
_AMOUNT = r"[^\w]*\d[\d\s.,'’]*(?:e[-+]?\d+)?[^\w]*|yes|y|true"  # noqa: RUF001
_PRICED = r"[a-z]{1,3}\.? ?[\d.,]*[.,]\d+|[\d.,]+ ?[a-z]{1,3}\.?"


def category_flags(table: Table, name: str, column: Column) -> dict[str, Floats] | None:
    """A row of ones and zeros for each word. None for a column that is mostly amounts, or yes
    and no: a word among those is a slip, which reading it as numbers will point out."""
    if not column.is_text:
        return None
    codes, labels = column.coded
    labels = pd.Index(labels.map(folded), dtype="str")
    words = labels[~labels.isin(NO_CATEGORY)].unique().sort_values()
    if 2 * words.str.fullmatch(f"{_AMOUNT}|{_PRICED}").sum() >= len(words):
        return None
    if len(words) > MAX_CATEGORIES:
        raise Refusal(
            f"The driver {quoted(column.name)} in {table.name} has {len(words):,} different words, "
            f"and may have {MAX_CATEGORIES}. Group them into kinds, such as leaflet and display."
        )
    return {f"{name}{CATEGORY}{word}": np.asarray(labels == word, float)[codes] for word in words}
