"""A finished forecast, with all that went into it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation.evaluate import Evaluation
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.spans import span_totals
from rollcast.forecasting.series.columns import NUMBERS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Result:
    """`evaluation` is None when a saved forecaster ran without training.

    `fallbacks` is what each series had to do without: see `evaluation.fallback.fallbacks`.
    """

    table: pd.DataFrame
    panel: Panel
    forecaster: Forecaster
    evaluation: Evaluation | None
    findings: tuple[Finding, ...]
    fallbacks: pd.DataFrame
    fiscal_year_start: int = 1
    value_name: str = "value"

    @property
    def key_columns(self) -> list[str]:
        return list(self.panel.keys)

    @property
    def horizon(self) -> int:
        return len(self.table) // int(self.panel.live.sum())

    @property
    def leaderboard(self) -> pd.DataFrame:
        return pd.DataFrame() if self.evaluation is None else self.evaluation.leaderboard

    @cached_property
    def quarters_and_years(self) -> pd.DataFrame:
        """Actuals so far plus forecast, for each quarter and year that the horizon completes."""
        return span_totals(
            self.table,
            self.panel,
            correlation=self.forecaster.step_correlation,
            trained_horizon=self.forecaster.horizon,
            first_month=self.fiscal_year_start,
        )

    def wide(self, column: str = "forecast") -> Floats:
        """A column of the table as (the panel's series, horizon). NaN for ended series."""
        values = np.full((len(self.panel), self.horizon), np.nan)
        values[self.panel.live] = self.table[column].to_numpy().reshape(-1, self.horizon)
        return values

    def plot(
        self, series: str | Sequence[str] | None = None, *, figure: "Figure | None" = None
    ) -> "Figure":
        """History, forecast and intervals of the named series; by default, of the largest.

        A name is a series' keys joined by " / ". Give a `figure` to draw without pyplot.
        """
        # Matplotlib is slow to load, and most runs draw nothing.
        from rollcast.forecasting.plotting import plot_forecasts

        numbers = {name: self.wide(name) for name in NUMBERS}
        names = [series] if isinstance(series, str) else series
        return plot_forecasts(self.panel, numbers, names, value_name=self.value_name, figure=figure)

    def __repr__(self) -> str:
        series = len(self.table) // self.horizon
        return f"<Result: {series:,} series, {self.horizon} periods; see .table and .leaderboard>"
