"""Series that are only the sum of others, and would be counted twice."""

import re

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats

BLANK = "(blank)"
_WORDS = r"(grand |sub-? ?)?totals?|sum|summe|gesamt|totale|totaal|overall"
# The start of a summary row's label.
TOTAL = re.compile(rf"({_WORDS}|average|avg|mean|median|min|max)\b")


def find_totals(values: Floats, keys: pd.DataFrame) -> Bools:
    """The series that are labelled as a total, or not at all, and add up to prove it."""
    totals = np.zeros(len(values), bool)
    if keys.columns.empty:
        return totals
    labelled = keys.apply(lambda texts: texts.str.fullmatch(f"(?:{_WORDS}|all):?", case=False))
    blank = (keys == BLANK).to_numpy()
    summed = labelled.to_numpy() | blank
    suspects = labelled.to_numpy().any(axis=1) | blank.all(axis=1)
    if not suspects.any() or suspects.all():
        return totals
    parts = pd.DataFrame(values[~suspects])
    for pattern in np.unique(summed[suspects], axis=0):
        rows = np.flatnonzero(suspects & (summed == pattern).all(axis=1))
        shared = list(keys.columns[~pattern])
        group = keys.groupby(shared).ngroup().to_numpy() if shared else np.zeros(len(keys), int)
        groups = parts.groupby(group[~suspects])
        sums = groups.sum().reindex(group[rows]).to_numpy()
        several = groups.size().reindex(group[rows]).to_numpy() > 1
        # The tolerance allows for parts that were rounded.
        agree = np.isclose(values[rows], sums, rtol=0.01) | np.isnan(values[rows])
        totals[rows] = several & agree.all(axis=1)
    return totals
