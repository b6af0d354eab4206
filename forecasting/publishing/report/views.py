"""What a reader can open: each of the panel's rows, and the total where the panel has none."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.planning.sums import Sums
from rollcast.forecasting.publishing.earlier import Earlier
from rollcast.forecasting.publishing.report.total import Total, summed, total_of
from rollcast.forecasting.publishing.summary import Summary
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import ALL, find_rows
from rollcast.forecasting.series.events import observed
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import bridged_history, hierarchy_of
from rollcast.forecasting.series.spans import Span


@dataclass(frozen=True, eq=False)
class Views:
    """Rows are the panel's. The row after its last is the total, where that is summed here."""

    result: Result
    summary: Summary
    earlier: Sequence[Earlier]

    @property
    def aggregate(self) -> str:
        """How periods make one figure: sum, mean (as of prices) or last (as of stocks)."""
        given = self.result.workings.settings.aggregate
        return given if given in ("mean", "last") else "sum"

    @cached_property
    def top(self) -> int | None:
        """The row that stands for everything. Averages and mixed units have none."""
        panel = self.result.panel
        if len(panel) == 1:
            return 0
        if not self.result.addable or self.aggregate == "mean":
            return None
        return 0 if (panel.keys.iloc[0] == ALL).all() else len(panel)

    @cached_property
    def total(self) -> Total | None:
        summed_here = self.top == len(self.result.panel)
        return total_of(self.result, self.summary.backtest) if summed_here else None

    def pick(self, values: Floats, rows: Ints, total: Floats | float | None = None) -> Floats:
        """These rows of (the panel's rows, n). By default the total sums the bottom level."""
        picked = values[rows.clip(max=len(values) - 1)].astype(float)
        if (beyond := rows == len(values)).any():
            bottom = hierarchy_of(self.result.panel).bottom
            picked[beyond] = summed(values[bottom]) if total is None else total
        return picked

    def spread(self, table: pd.DataFrame) -> Floats:
        """The numbers of a table with one line for each of some series, in the panel's rows."""
        numbers = table.select_dtypes("number")
        values = np.full((len(self.result.panel), numbers.shape[1]), np.nan)
        values[find_rows(self.result.panel, table)] = numbers
        return values

    def history(self, rows: Ints) -> tuple[Floats, Floats]:
        """The actuals, and what a total adds to them for the actuals that its series lack."""
        panel, sold = self.result.panel, self._sold
        sums = hierarchy_of(panel).sums
        actuals, estimates = np.zeros((2, len(rows), panel.length))
        own = (rows >= sums.shape[0]) & (rows < len(panel))
        actuals[own] = sold[rows[own] - sums.shape[0]]
        inner, whole = rows < sums.shape[0], rows == len(panel)
        if inner.any():
            members = sums[rows[inner]]
            known = members @ ~np.isnan(sold) > 0
            actuals[inner] = np.where(known, members @ np.nan_to_num(sold), np.nan)
            estimates[inner] = (members @ self.missing).toarray()
        if whole.any():
            actuals[whole], estimates[whole] = summed(sold), self.missing.sum(axis=0)
        return actuals, estimates

    @cached_property
    def _sold(self) -> Floats:
        return observed(self.result.panel).values

    @cached_property
    def missing(self) -> sparse.coo_array:
        """The bottom level's estimates of the actuals that it lacks, zeros among them."""
        bridged = bridged_history(observed(self.result.panel))
        cells = np.nonzero(np.isnan(self._sold) & ~np.isnan(bridged))
        return sparse.coo_array((bridged[cells], cells), shape=bridged.shape)

    def ahead(self, span: Span, rows: Ints, levels: Sequence[float]) -> Forecast:
        """`Sums.ahead`, which also knows the total. NaN for a series that has ended."""
        result = self.result
        own = rows.clip(max=len(result.panel) - 1)
        found = self._sums.ahead(span, own, levels) + np.where(result.panel.live[own], 0, np.nan)
        if self.total:
            both = Forecast.joined([found, self.total.sums.ahead(span, np.array([0]), levels)])
            return both[np.where(rows == own, np.arange(len(rows)), -1)]
        return found

    @cached_property
    def _sums(self) -> Sums:
        return Sums(self.result.workings.forecast, self.result.panel, self.result.forecaster)

    def span(self, start: int, periods: int) -> Span:
        """These periods, weighted so that they make one figure."""
        columns = start + np.arange(periods)
        if self.aggregate == "last":
            return Span(columns[-1:], np.ones(1))
        return Span(columns, np.full(periods, 1 / periods if self.aggregate == "mean" else 1.0))

    @cached_property
    def horizon(self) -> Span:
        return self.span(self.result.panel.length, self.result.horizon)

    @cached_property
    def year_ago(self) -> Span | None:
        """The latest periods at the horizon's place in the year, or else in a shorter cycle."""
        panel, horizon = self.result.panel, self.result.horizon
        backs = (-(-horizon // cycle) * cycle for cycle in panel.timeline.whole_cycles[::-1])
        back = next((int(back) for back in backs if back <= panel.length), None)
        return None if back is None else self.span(panel.length - back, horizon)

    def before(self, rows: Ints) -> Floats:
        """Each row's figure for `year_ago`."""
        if (span := self.year_ago) is None:
            return np.full(len(rows), np.nan)
        return np.asarray(np.add(*self.history(rows))[:, span.columns] @ span.shares)

    def named(self, span: Span) -> str:
        ends = map(self.result.panel.timeline.name, span.columns[[0, -1]])
        return " to ".join(dict.fromkeys(ends))
