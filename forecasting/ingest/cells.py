"""Putting each row in its cell of a (series, time) array."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, Ints
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.rows import Rows
from rollcast.forecasting.settings.data import Aggregate
from rollcast.forecasting.tables.table import names
from rollcast.forecasting.tables.unsettled import Unsettled
from rollcast.forecasting.tables.wording import counted, listed_series
from rollcast.forecasting.timeline import Timeline


@dataclass(frozen=True)
class Cells:
    """Row r belongs to series `series[r]`, and to column `columns[rows.periods.codes[r]]`."""

    rows: Rows
    series: Ints
    columns: Ints
    keys: pd.DataFrame
    timeline: Timeline

    def mark(self, chosen: Bools, length: int) -> Bools:
        """The cells in which any of the chosen rows lies."""
        marked = np.zeros(len(self.keys) * length, bool)
        marked[self._locate(chosen, length)[1]] = True
        return marked.reshape(-1, length)

    def fill(
        self, numbers: Floats, length: int, aggregate: Aggregate | None
    ) -> tuple[Floats, list[Finding]]:
        """The first `length` columns, NaN where no row has a number."""
        inside, cells = self._locate(~np.isnan(numbers), length)
        numbers = numbers[inside]
        values = np.full(len(self.keys) * length, np.nan)
        values[cells] = 1.0 if aggregate == "count" else numbers
        filled = len(values) - int(np.count_nonzero(np.isnan(values)))
        if filled == len(cells):
            return values.reshape(-1, length), []

        rows = np.arange(len(self.series))[inside]
        counts = np.bincount(cells, minlength=len(values))
        if aggregate is None:
            finding = self._clock_changes(rows, cells, counts, length)
        else:
            message = (
                f"Combined {counted(len(cells), 'row')} into {counted(filled, 'value')} "
                f"by {aggregate}."
            )
            finding = Finding("aggregated", len(cells), message, {"values": filled})
        if aggregate == "last":
            order = np.argsort(self.rows.periods.stamps[rows], kind="stable")
            latest = order[~pd.Series(cells[order]).duplicated(keep="last").to_numpy()]
            values[cells[latest]] = numbers[latest]
        elif aggregate == "count":
            values *= counts
        else:
            # Added in order of size, so that the order of the rows cannot change the last digit.
            order = np.argsort(numbers)
            sums = np.bincount(cells[order], numbers[order], len(values))
            np.divide(sums, 1 if aggregate == "sum" else counts, out=values, where=counts > 0)
        return values.reshape(-1, length), [finding]

    def _locate(self, chosen: Bools, length: int) -> tuple[Bools | slice, Ints]:
        """The chosen rows that lie in the first `length` columns, and their flat positions."""
        codes = self.rows.periods.codes
        if not (within := (self.columns >= 0) & (self.columns < length)).all():
            chosen = chosen & within[codes]
        inside = slice(None) if chosen.all() else chosen
        # The limit on cells keeps positions within 32 bits.
        columns = np.clip(self.columns, -1, length).astype(np.int32)
        return inside, self.series[inside] * np.int32(length) + columns[codes[inside]]

    def _clock_changes(self, rows: Ints, cells: Ints, counts: Ints, length: int) -> Finding:
        """Accept the hour that occurs twice when clocks go back, and refuse any other repeat."""
        repeated = np.flatnonzero(counts > 1)
        excused = np.zeros(len(repeated), bool)
        if self.timeline.frequency == "hourly":
            hours = pd.DatetimeIndex(self.timeline.labels(repeated % length))
            weekend_night = (hours.day_of_week == 6) & (hours.hour <= 3)
            excused = weekend_night & hours.month.isin([3, 4, 9, 10, 11]) & (counts[repeated] == 2)
        if excused.all():
            message = f"Averaged {counted(len(repeated), 'hour')} that a clock change repeated."
            return Finding("clock_change", len(repeated), message)
        cell = repeated[~excused][0]
        raise self._repeated(int(cell), rows[cells == cell], counts[counts > 0], length)

    def _repeated(self, cell: int, rows: Ints, counts: Ints, length: int) -> Unsettled:
        """Summing is advised only where no key or part of the date seems to be missing."""
        table, codes = self.rows.table, self.rows.periods.codes
        first, second = map(int, rows[:2])
        problem = (
            f"{table.name} has {len(rows):,} rows for "
            f"{listed_series(self.keys, np.array([cell // length]))} in "
            f"{self.timeline.name(cell % length, iso=True)} ({table.place(first)} and "
            f"{table.place(second)})."
        )
        combining = "--aggregate sum, mean or last."
        repeats = counts[counts > 1]
        summed = {"aggregate": "sum"} if len(repeats) > min(10, len(counts) / 2) else None
        if len(set(codes[rows])) > 1:
            remedy = f"Say how they make one {self.timeline.frequency} value with {combining}"
            return Unsettled(problem, remedy, summed)
        unused = [column for column in table.columns if column.name in self.rows.unused]
        if differing := [c for c in unused if c.text(first) != c.text(second)]:
            problem += f" They differ in {names(differing)}."
        missing = "Add what tells them apart to --keys, or to --time if it is part of the date."
        # Events come in changing numbers, and a slip is rare. Whole blocks repeat alike.
        if (
            len(repeats) > 2
            and np.mean(repeats == len(rows)) > 0.9
            and len(repeats) > len(counts) / 4
        ):
            problem += " Other periods repeat alike, so a key or a part of the date is missing."
            remedy = missing if differing else "Add it as a column."
            return Unsettled(problem, f"{remedy} Use --aggregate only for parts of one value.")
        remedy = f"{missing} " * bool(differing) + (
            f"Remove a row that is there twice. If they are parts of one value, give {combining}"
        )
        return Unsettled(problem, remedy, summed)
