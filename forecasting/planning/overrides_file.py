"""Overrides as people write them: a value or a change, for a period, a range or a quarter."""

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools
from rollcast.forecasting.ingest.second_table import SideTable, matching
from rollcast.forecasting.ingest.sources import NoRows
from rollcast.forecasting.ingest.spans import read_spans
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.edits import edited_cells
from rollcast.forecasting.series.hierarchy import hierarchy_of

_TEXTS = ("period", "override_to", "override_reason")
_AMOUNTS = ("override", "override_change", "override_percent")
_PLACES = ("override_first", "override_last", "override_months", "override_stop")


def read_overrides(
    source: str, panel: Panel, year_start: int = 1, *, adds_over_time: bool = True
) -> pd.DataFrame:
    """A row for each line. Saved, it can be read again.

    Beside the keys, the periods as text and the reason, it has one of the amounts `override`,
    `override_change` and `override_percent`. The line holds for each span of `override_months`
    from `override_first` to `override_last`, and is over by the column `override_stop`.
    """
    try:
        file = edited_cells(source, panel) or SideTable(source, panel)
    except NoRows:
        file = None
    if file is None or not len(file.table):
        kinds = dict.fromkeys(_TEXTS, "str") | dict.fromkeys(_AMOUNTS, "float")
        kinds |= dict.fromkeys(_PLACES, "int")
        return panel.keys.head(0).assign(**{k: pd.Series(dtype=kind) for k, kind in kinds.items()})
    keys, amounts = file.keys(), _amounts(file)
    first = read_spans(file, file.period_column(), year_start)
    last = read_spans(file, file.optional("override_to", "to"), year_start)
    file.refuse_any(first["text"] == "", "has no period that can be read. Give one.")
    months, ranged = first["months"], last["text"] != ""
    file.refuse_any(
        ranged & (months > 0) & (last["months"] != months),
        "has a 'to' of another length than its period. Give two quarters, say, or two years.",
    )
    final = last["first"].where(months > 0, last["stop"] - 1).where(ranged, first["first"])
    file.refuse_any(final < first["first"], "ends before it starts. Correct its period or 'to'.")
    stop = last["stop"].where(ranged, first["stop"])

    due, values = (stop > panel.length).to_numpy(), amounts["override"]
    shared = (first["stop"] - first["start"] > 1) & np.isnan(amounts["override_percent"])
    file.refuse_any(
        shared & due & (not adds_over_time),
        "is an amount for several periods together, and averages or stock levels do not add up. "
        "Give the first as 'period' and the last as 'to', or a percentage in 'change'.",
    )
    # A change may leave a key empty, for every series. One value would not suit them all.
    several = (keys == "").any(axis=1).to_numpy() & np.isnan(values)
    rows = file.rows(keys, needed=due & ~several)
    bottom = panel.keys[hierarchy_of(panel).bottom]
    found = matching(keys[several], bottom)["line"]
    file.refuse_unknown(keys, due & several & ~np.isin(keys.index, found), known=bottom)
    file.refuse_any(
        _overlapping(keys, months, first["first"], final),
        "repeats a series and period. Keep one override for each.",
    )
    file.refuse_any(
        (values < 0) & (rows >= 0) & panel.never_negative[rows] & due,
        "is negative, and its series never has been. Put a change in the column 'change'.",
    )
    texts = first["text"], last["text"], file.texts("override_reason", "reason")
    places = first["first"], final, months, stop
    return keys.assign(**dict(zip(_TEXTS + _PLACES, texts + places, strict=True)), **amounts)


def _amounts(file: SideTable) -> dict[str, np.ndarray]:
    moved = file.optional("override_change", "change")
    given = file.optional("override", "value") if moved else file.require("override", "value")
    if given is not None:
        file.refuse_any(
            np.asarray(given.texts().str.contains(r"%|^\+")),
            "is a percentage or a change. Put it in a column named 'change'.",
        )
    value, change, saved = map(file.numbers, (given, moved, file.find("override_percent")))
    percent = np.fmax(file.percentages(moved), saved)
    change = np.where(np.isnan(percent), change, np.nan)
    filled = (~np.isnan([value, change, percent])).sum(axis=0)
    file.refuse_any(filled == 0, "has no value or change. Give one, or remove the row.")
    file.refuse_any(filled > 1, "has both a value and a change. Keep one.")
    file.refuse_any(percent < -100, "takes away more than 100%. Give the new value instead.")
    return dict(zip(_AMOUNTS, (value, change, percent), strict=True))


def _overlapping(keys: pd.DataFrame, months: pd.Series, first: pd.Series, last: pd.Series) -> Bools:
    order = first.sort_values(kind="stable").index
    same = keys.groupby([months, *(keys[name] for name in keys)]).ngroup()[order]
    reached = last[order].groupby(same).cummax().groupby(same).shift()
    return (first[order] <= reached).sort_index().to_numpy()
