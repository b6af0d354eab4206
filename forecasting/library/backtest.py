"""What `backtest` returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rollcast.forecasting.evaluation.evaluate import BLEND, Evaluation
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.library.display import as_html
from rollcast.forecasting.series.columns import KEY_SUFFIX
from rollcast.forecasting.series.hierarchy import hierarchy_of


@dataclass(frozen=True, eq=False)
class Backtest:
    """`evaluation` has more scores: `by_step`, `by_series` and `by_level`."""

    evaluation: Evaluation
    findings: tuple[Finding, ...]

    @property
    def leaderboard(self) -> pd.DataFrame:
        return self.evaluation.leaderboard

    @cached_property
    def table(self) -> pd.DataFrame:
        """The keys, cutoff, period, actual, each model and the blend: a row for each scored cell.

        A cutoff is the last period that the models saw.
        """
        evaluation, panel = self.evaluation, self.evaluation.panel
        rows, windows, steps = np.nonzero(~np.isnan(evaluation.actuals).transpose(1, 0, 2))
        starts = np.array(evaluation.windows.cutoffs, dtype=int)[windows]
        numbers = {name: values[windows, rows, steps] for name, values in evaluation.backtests()}
        periods = panel.periods
        columns = {
            "cutoff": periods[starts - 1],
            "period": periods[starts + steps],
            "actual": evaluation.actuals[windows, rows, steps],
            **{name: values for name, values in numbers.items() if name != BLEND},
            BLEND: numbers[BLEND],
        }
        if (hierarchy := hierarchy_of(panel)).totals:
            columns["level"] = pd.Series(hierarchy.levels).astype(str).array.take(rows)
        keys = panel.keys.iloc[rows].reset_index(drop=True)
        return keys.join(pd.DataFrame(columns), suffixes=(KEY_SUFFIX, ""))

    def __repr__(self) -> str:
        return f"<Backtest: {self._extent}; see .table and .leaderboard>"

    def _repr_html_(self) -> str:
        return as_html(f"Backtest of {self._extent}", self.leaderboard, self.findings)

    @property
    def _extent(self) -> str:
        windows, series = self.evaluation.windows, len(self.evaluation.panel)
        return f"{series:,} series, {len(windows.cutoffs)} cutoffs, {windows.horizon} periods"
