"""A user's second table, such as overrides: read as the history is, and matched to its panel."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from difflib import get_close_matches
from io import BytesIO
from os import PathLike, fspath
from typing import TypeAlias

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.fetching import content_of
from rollcast.forecasting.ingest.frequency import FINE_TO_COARSE
from rollcast.forecasting.ingest.listing import files_at
from rollcast.forecasting.ingest.periods import read_periods
from rollcast.forecasting.ingest.retail import on_last_days
from rollcast.forecasting.ingest.sources import NoRows, read_source
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import ALL, KEY_SUFFIX, find_rows, series_names
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.labels import THIRTEENTH
from rollcast.forecasting.tables.numbers import read_numbers
from rollcast.forecasting.tables.percentages import shown_as_percentages
from rollcast.forecasting.tables.table import Column, folded, names
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import listed_series, quoted

Source: TypeAlias = str | PathLike[str] | pd.DataFrame
_PERIOD_NAMES = ("date", "day", "week", "month", "quarter", "year", "ds")


class _Headed(DataSettings):
    """A planner's rows may have few numbers or dates, and none may be taken for a title."""

    def is_heading(self, cell: str) -> bool:
        return _loose_name(cell) in ("period", "value", "change", "kind", "from", "model")


class SideTable:
    def __init__(self, source: Source, panel: Panel, *, sheet: str | None = None) -> None:
        self.panel = panel
        frame, path = (source, None) if isinstance(source, pd.DataFrame) else (None, fspath(source))
        self._settings = _Headed(data=path, frequency=panel.timeline.frequency, sheet=sheet)
        with _remedy("Save the table alone in an Excel workbook, or as CSV in UTF-8."):
            table = read_source(self._settings, frame)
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

    def take(self, lines: Ints) -> "SideTable":
        taken = copy(self)
        taken.table = self.table.take(lines)
        return taken

    def optional(self, *candidates: str) -> Column | None:
        """The first of these that is there and is no key."""
        keys = {folded(key.name) for key in map(self.key_column, self.panel.keys) if key}
        return self.find(*(c for c in candidates if c not in keys))

    def texts(self, *candidates: str) -> pd.Index:
        column = self.optional(*candidates)
        return column.texts() if column else pd.Index([""] * len(self.table), dtype="str")

    def period_column(self, *others: str) -> Column:
        return self.require(*(() if self.find("period") else (*others, *_PERIOD_NAMES)), "period")

    def require(self, *candidates: str) -> Column:
        """A refusal asks for the last of these."""
        if column := self.optional(*candidates):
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
            columns[key] = as_in_the_data(labels, self.panel.keys[key]).take(codes)
        return pd.DataFrame(columns, index=pd.RangeIndex(len(self.table)))

    def rows(self, keys: pd.DataFrame, *, needed: Bools) -> Ints:
        """The panel's row for each line. One that is `needed` has to be there."""
        rows = find_rows(self.panel, keys)
        if (unknown := needed & (rows < 0)).any() and (keys[unknown].iloc[0] == ALL).any():
            series = listed_series(keys, np.flatnonzero(unknown)[:1])
            remedy = "Correct it, or add that total's level to 'levels'."
            self.refuse_any(unknown, f"names {series}, which is not in the data. {remedy}")
        self.refuse_unknown(keys, unknown, known=self.panel.keys)
        return rows

    def refuse_unknown(self, keys: pd.DataFrame, unknown: Bools, *, known: pd.DataFrame) -> None:
        if not unknown.any():
            return
        first = keys[unknown][:1]
        remedy = "Correct or remove it."
        if given := [name for name in first if first[name].iloc[0] not in ("", ALL)]:
            single = known[given][(known[given] != ALL).all(axis=1)]
            choices = series_names(single.drop_duplicates()).tolist()
            nearest = get_close_matches(series_names(first[given]).iloc[0], choices, 1, 0)[0]
            remedy = f"The nearest is {quoted(nearest)}. {remedy}"
        if hierarchy_of(self.panel).totals:
            remedy += f" A total has {ALL!r} in the keys that it sums over."
        series = listed_series(first, np.zeros(1, int))
        self.refuse_any(unknown, f"names {series}, which is not in the data. {remedy}")

    def periods(self, column: Column, *, skip_weekends: bool = False) -> Ints:
        """The panel's column for each line. A weekend that is skipped gets -1."""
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
            if skip_weekends:
                return np.where(weekend, -1, self.panel.timeline.columns(periods.stamps))
            self.refuse_any(weekend, "is on a weekend, and the data has weekdays only. Remove it.")
        return self.panel.timeline.columns(periods.stamps)

    def numbers(self, column: Column | None, *, switches: bool = False) -> Floats:
        if column is None:
            return np.full(len(self.table), np.nan)
        with _remedy("Write numbers plainly, as 1234.5."):
            values: Floats = read_numbers(
                self.table, [column], self._settings, switches=switches
            ).values[0]
        return values

    def percentages(self, column: Column | None, *, switches: bool = False) -> Floats:
        """10 for 10%, typed or formatted. NaN for any other cell."""
        values = self.numbers(column, switches=switches)
        if column is None:
            return values
        texts, place = column.texts(), (self._settings.data or "").lower()
        typed, formatted = np.asarray(texts.str.contains("%")), np.zeros(len(texts), bool)
        if place.endswith((".xlsx", ".xlsm")):
            books = map(content_of, files_at(str(self._settings.data)))
            shown = [shown_as_percentages(BytesIO(book), column.name) for book in books]
            formatted[texts != ""] = np.concatenate(shown)
        elif place.endswith((".xls", ".xlsb", ".ods")):
            problem = "may be a percentage. Save the workbook as .xlsx, which tells."
            self.refuse_any(~typed & (values != 0) & (np.abs(values) <= 2), problem)
        return np.where(formatted, (100 * values).round(10), np.where(typed, values, np.nan))

    def refuse_any(self, faulty: Bools | pd.Series, problem: str) -> None:
        if faulty.any():
            more = f" {faulty.sum():,} rows have this fault." if faulty.sum() > 1 else ""
            raise Refusal(f"{self.table.place(int(faulty.argmax()))} {problem}{more}")


def matching(keys: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """Pairs of a `line`, a label of `keys`, and a `row` of `known`. An empty key matches any."""
    given = (keys != "").to_numpy(bool)
    pairs = [pd.DataFrame(columns=["line", "row"], dtype=int)]
    for pattern in {*map(tuple, given.tolist())}:
        lines, on = keys[(given == pattern).all(axis=1)], np.flatnonzero(pattern).tolist()
        # Under numbers, as a key may have any name.
        left, right = (
            side.iloc[:, on].set_axis(on, axis=1).assign(**{name: labels}, any=0)
            for side, name, labels in (
                (lines, "line", lines.index),
                (known, "row", range(len(known))),
            )
        )
        pairs.append(left.merge(right, on=[*on, "any"])[["line", "row"]])
    return pd.concat(pairs).sort_values(["line", "row"], ignore_index=True)


def _loose_name(name: str) -> str:
    return folded(name).replace(" ", "_")


def as_in_the_data(labels: pd.Index, keys: pd.Series) -> pd.Index:
    """The data's spelling of each key that was typed in another case or spacing, or that
    was saved as a number, as 7 or 7.0 for 007. One that could be either of two is left as it is."""
    known = pd.Series(keys.unique())
    if (exact := labels.isin(known)).all():
        return labels

    def loose(text: str) -> str:
        return re.sub(r"^0*(\d+?)(\.0)?$", r"\1", folded(text))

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
