"""Putting each row in its cell of a (series, time) array."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.rows import Rows
from rollcast.forecasting.settings.data import Aggregate
from rollcast.forecasting.tables.wording import counted, listed_series, period_name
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
        first, second = map(int, rows[cells == cell][:2])
        table, codes = self.rows.table, self.rows.periods.codes
        remedy = (
            "Remove one, name the --keys that tell them apart, or combine them with"
            if codes[first] == codes[second]
            else f"Say how they make one {self.timeline.frequency} value with"
        )
        raise Refusal(
            f"{table.name} has {counts[cell]:,} rows for "
            f"{listed_series(self.keys, np.array([cell // length]))} in "
            f"{period_name(self.timeline, int(cell % length))} ({table.place(first)} and "
            f"{table.place(second)}). {remedy} --aggregate sum, mean or last."
        )
