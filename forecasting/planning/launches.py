"""Which series a line of `launch` or `replaces` starts, and whose history each of them takes."""

from difflib import get_close_matches

import numpy as np
import pandas as pd

from rollcast.forecasting.ingest.second_table import SideTable, as_in_the_data, matching
from rollcast.forecasting.series.columns import ALL, series_names
from rollcast.forecasting.tables.wording import quoted


def launches_of(
    file: SideTable, keys: pd.DataFrame, likes: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The keys of series that the data lacks, and: line, row, like and generation.

    `likes` is NaN on lines of other kinds. One launch may be like another, in any order.
    """
    known, pending = file.panel.keys, likes.dropna()
    starting = likes.notna().to_numpy()
    file.refuse_any(starting & known.columns.empty, "needs a second series, and the data has one.")
    file.refuse_any(
        starting & (keys == ALL).any(axis=1).to_numpy(),
        f"starts a total. Leave a key empty, in place of {ALL!r}, for every value of it.",
    )
    found = [pd.DataFrame(columns=["line", "like", "row"], dtype=int)]
    while len(pending):
        filled = keys.loc[pending.index] != ""
        patterns = [lines.index for _, lines in filled.groupby(list(keys))]
        parts = [_paired(keys.loc[lines], pending[lines], known) for lines in patterns]
        new, pairs = (pd.concat(side, ignore_index=True) for side in zip(*parts, strict=True))
        if pairs.empty:
            _refuse_like(file, pending, known)
        known = pd.concat([known, new]).drop_duplicates(ignore_index=True)
        rows = pd.MultiIndex.from_frame(known).get_indexer(pd.MultiIndex.from_frame(new))
        found.append(pairs.assign(row=rows))
        pending = pending[~pending.index.isin(pairs["line"])]
    launches = pd.concat(found, ignore_index=True).sort_values("line", ignore_index=True)

    def lines_of(faulty: pd.Series) -> np.ndarray:
        return np.isin(keys.index, launches["line"][faulty])

    twice = launches["row"].duplicated()
    file.refuse_any(lines_of(twice), "starts a series that another line starts. Keep one.")
    launches["generation"] = generation = 0
    waiting = launches["like"].isin(launches["row"])
    while waiting.any():
        launches.loc[waiting, "generation"] = generation = generation + 1
        still = launches["like"].isin(launches["row"][waiting])
        if still.equals(waiting):
            file.refuse_any(lines_of(still), "is, in the end, like itself. Name an older series.")
        waiting = still
    return known.iloc[len(file.panel) :], launches


def _paired(
    keys: pd.DataFrame, likes: pd.Series, known: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For lines that fill the same keys: the keys of each new series, and its line and like.

    `like` gives the keys that are filled, and each series takes the others from its like. Or it
    gives every key, and all of them are like that one series.
    """
    filled = [name for name in keys if keys[name].iloc[0] != ""]
    empty = keys.columns.difference(filled, sort=False)
    pairs = _named(likes, known[filled]) if filled else _named(likes[:0], known)
    others = known[empty].iloc[pairs["like"]].reset_index(drop=True)
    if len(empty) and len(whole := _named(likes[~likes.index.isin(pairs["line"])], known)):
        values = known[empty].drop_duplicates()
        pairs = pd.concat([pairs, whole.loc[whole.index.repeat(len(values))]], ignore_index=True)
        others = pd.concat([others, *[values] * len(whole)], ignore_index=True)
    new = keys.loc[pairs["line"], filled].reset_index(drop=True).join(others)
    return new[keys.columns], pairs


def _named(likes: pd.Series, keys: pd.DataFrame) -> pd.DataFrame:
    names = series_names(keys)
    spelled = as_in_the_data(pd.Index(likes), names)
    pairs = matching(pd.DataFrame({"name": spelled}), names.to_frame("name"))
    return pd.DataFrame({"line": likes.index[pairs["line"]], "like": pairs["row"]})


def _refuse_like(file: SideTable, pending: pd.Series, known: pd.DataFrame) -> None:
    like, names = pending.iloc[0], series_names(known)
    nearest = get_close_matches(like, names.tolist(), n=1, cutoff=0)[0]
    file.refuse_any(
        np.isin(np.arange(len(file.table)), pending.index),
        f"is like {quoted(like)}, which is not in the data. The nearest is {quoted(nearest)}.",
    )
