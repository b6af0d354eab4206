"""A user's second table, such as overrides: read as the history is, and matched to its panel."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, fspath

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.frequency import FINE_TO_COARSE
from rollcast.forecasting.ingest.periods import read_periods
from rollcast.forecasting.ingest.retail import on_last_days
from rollcast.forecasting.ingest.sources import NoRows, read_source
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import ALL, KEY_SUFFIX, find_rows
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.labels import THIRTEENTH
from rollcast.forecasting.tables.numbers import read_numbers
from rollcast.forecasting.tables.table import Column, folded, names
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import listed_series, quoted


class SideTable:
    def __init__(self, path: str | PathLike[str], panel: Panel) -> None:
        self.panel = panel
        self._settings = DataSettings(data=fspath(path), frequency=panel.timeline.frequency)
        with _remedy("Save it as an Excel workbook, or as CSV in UTF-8."):
            table = read_source(self._settings)
        filled = np.zeros(len(table), bool)
        for column in table.columns:
            if not filled.all():
                filled |= column.texts() != ""
        self.table = table if filled.all() else table.take(np.flatnonzero(filled))
        if not filled.any():
            raise NoRows(f"{table.name} has only empty rows. Check how it was exported.")

    def find(self, *candidates: str) -> Column | None:
        """The first of these columns that is there, in any letter case, with _ or a space."""
        for name in candidates:
            alike = [c.name for c in self.table.columns if _loose_name(c.name) == _loose_name(name)]
            if alike:
                return self.table.column(name if name in alike else alike[0])
        return None

    def require(self, *candidates: str) -> Column:
        """The first of these that is there and is no key. A refusal asks for the last."""
        keys = {folded(key.name) for key in map(self.key_column, self.panel.keys) if key}
        if column := self.find(*(c for c in candidates if c not in keys)):
            return column
        raise Refusal(
            f"{self.table.name} has no column {candidates[-1]!r}, "
            f"only {names(self.table.columns)}. Add it."
        )

    def key_column(self, key: str) -> Column | None:
        return self.find(key, key.removesuffix(KEY_SUFFIX))

    def keys(self) -> pd.DataFrame:
        columns = {}
        for key in self.panel.keys:
            if (column := self.key_column(key)) is None:
                raise Refusal(
                    f"{self.table.name} has no key column {key!r}, "
                    f"only {names(self.table.columns)}. Add it."
                )
            codes, labels = column.coded
            columns[key] = _as_in_the_data(labels, self.panel.keys[key]).take(codes)
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self.table)))

    def rows(self, keys: pd.DataFrame, *, needed: Bools) -> Ints:
        """The panel's row for each line. One that is `needed` has to be there."""
        rows = find_rows(self.panel, keys)
        if (unknown := needed & (rows < 0)).any():
            first = np.flatnonzero(unknown)[:1]
            series = listed_series(keys, first)
            if (keys.iloc[first[0]] == ALL).any():
                remedy = "Correct it, or add that total's level to 'levels'."
            elif hierarchy_of(self.panel).totals:
                remedy = f"Correct or remove it. A total has {ALL!r} in the keys that it sums over."
            else:
                remedy = "Correct or remove it."
            self.refuse_any(unknown, f"names {series}, which is not in the data. {remedy}")
        return rows

    def periods(self, column: Column) -> Ints:
        """The panel's column for each line."""
        with _remedy("Write dates as 2025-03-31."):
            periods = read_periods(self.table, [column], self._settings)
        periods = on_last_days(periods, getattr(self.panel.timeline, "calendar", None))
        self.refuse_any(
            np.isnat(periods.stamps),
            f"has no period that can be read in {quoted(column.name)}. Write dates as 2025-03-31.",
        )
        if (frequency := self.panel.timeline.frequency) != "undated":
            # Any full date counts as daily, even with a time of day.
            longer = FINE_TO_COARSE[max(FINE_TO_COARSE.index(frequency), 1) + 1 :]
            self.refuse_any(
                np.isin(periods.units, [*longer, "undated", THIRTEENTH])[periods.codes],
                f"names more than one period of {frequency} data. Give a row for each period.",
            )
        if self.panel.timeline.weekdays_only:
            weekend = ~np.is_busday(periods.stamps.astype("M8[D]"))
            self.refuse_any(weekend, "is on a weekend, and the data has weekdays only. Remove it.")
        return self.panel.timeline.columns(periods.stamps)

    def numbers(self, column: Column) -> Floats:
        with _remedy("Write numbers plainly, as 1234.5."):
            values: Floats = read_numbers(self.table, [column], self._settings).values[0]
        return values

    def refuse_any(self, faulty: Bools, problem: str) -> None:
        if faulty.any():
            more = f" {faulty.sum():,} rows have this fault." if faulty.sum() > 1 else ""
            raise Refusal(f"{self.table.place(int(faulty.argmax()))} {problem}{more}")


def _loose_name(name: str) -> str:
    return folded(name).replace(" ", "_")


def _as_in_the_data(labels: pd.Index, keys: pd.Series) -> pd.Index:
    """The data's spelling of each key that was typed in another case or spacing, or that a
    spreadsheet stripped of leading zeros. One that could be either of two is left as it is."""
    known = pd.Series(keys.unique())
    if (exact := labels.isin(known)).all():
        return labels

    def loose(text: str) -> str:
        return re.sub(r"^0+(?=\d+$)", "", folded(text))

    known.index = pd.Index(known.map(loose))
    found = known[~known.index.duplicated(keep=False)].reindex(labels.map(loose))
    return labels.where(exact | found.isna().to_numpy(), found.array)


@contextmanager
def _remedy(remedy: str) -> Iterator[None]:
    """Flags such as --decimal describe the history, so a refusal here must not point to them."""
    try:
        yield
    except Unsettled as unsettled:
        raise Refusal(f"{unsettled.problem} {remedy}") from None
