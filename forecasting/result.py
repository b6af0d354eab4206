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
from rollcast.forecasting.ingest.second_table import Source
from rollcast.forecasting.models.effects.ranges import effect_ranges
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.budget import against_budget
from rollcast.forecasting.planning.parts import parts_of
from rollcast.forecasting.planning.quantiles import lead_time_table
from rollcast.forecasting.planning.scenario import what_if
from rollcast.forecasting.planning.spans import span_totals
from rollcast.forecasting.planning.sums import Sums
from rollcast.forecasting.planning.workings import Workings
from rollcast.forecasting.series.columns import BOUNDS, NUMBERS, quantile_columns
from rollcast.forecasting.series.spans import MONTH, QUARTER, YEAR
from rollcast.forecasting.series.table import period_table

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
    workings: Workings

    @property
    def value_name(self) -> str:
        return self.workings.ingested.value_name

    @property
    def addable(self) -> bool:
        """Whether the series share one currency and unit, so that they have a total."""
        return self.workings.ingested.addable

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
        return self.spans_table(QUARTER, YEAR)

    @cached_property
    def months(self) -> pd.DataFrame:
        """The same for calendar months, where periods are shorter than those."""
        return self.spans_table(MONTH)

    @cached_property
    def lead_time(self) -> pd.DataFrame:
        """The sum of each series' next `lead_time` periods, with its bounds and quantiles."""
        periods = self.workings.settings.lead_time
        return lead_time_table(self._sums, periods, self._levels) if periods else pd.DataFrame()

    @cached_property
    def budget(self) -> pd.DataFrame:
        """Each line of the budget, with its forecast, the gap and the chance of reaching it."""
        if (lines := self.workings.tables.get("budget")) is None:
            return pd.DataFrame()
        return against_budget(
            lines, self._sums, year_start=self.workings.settings.fiscal_year_start
        )

    @cached_property
    def parts(self) -> pd.DataFrame:
        """Each forecast as base, season, each driver, holidays, reconciliation and planner."""
        return self.parts_table()

    def parts_table(self) -> pd.DataFrame:
        """`parts`, made afresh and not kept."""
        numbers = {"forecast": self.workings.forecast.mean, **self.wide_parts}
        return period_table(self.workings.panel, numbers)

    @cached_property
    def wide_parts(self) -> dict[str, Floats]:
        return parts_of(self.workings)

    @cached_property
    def effects(self) -> pd.DataFrame:
        """What each driver does to sales, as a share of them, with an 80% range."""
        return effect_ranges(self.workings.panel)

    def what_if(self, scenario: Source) -> pd.DataFrame:
        """The plan, the scenario and their difference, by series and in total. Nothing is trained.

        `scenario` is a table or a file: the keys, period, and the drivers' values that differ.
        """
        return what_if(self.workings, scenario)

    def spans_table(self, *lengths: int) -> pd.DataFrame:
        """For spans of these numbers of months, made afresh and not kept."""
        settings = self.workings.settings
        summed = lengths if settings.adds_over_time else ()
        return span_totals(self._sums, summed, self._levels, year_start=settings.fiscal_year_start)

    @cached_property
    def _sums(self) -> Sums:
        return Sums(self.workings.forecast, self.panel, self.forecaster)

    @property
    def _levels(self) -> dict[str, float]:
        return BOUNDS | quantile_columns(self.workings.settings.quantiles)

    def wide(self, column: str = "forecast") -> Floats:
        """A column of the table as (the panel's series, horizon). NaN for ended series."""
        values = np.full((len(self.panel), self.horizon), np.nan)
        values[self.panel.live] = self.table[column].to_numpy().reshape(-1, self.horizon)
        return values

    def plot(
        self, series: str | int | Sequence[str] | None = None, *, figure: "Figure | None" = None
    ) -> "Figure":
        """History, forecast and intervals of the named series; by default, of the largest.

        A name is a series' keys joined by " / ". Give a `figure` to draw without pyplot.
        """
        # Matplotlib is slow to load, and most runs draw nothing.
        from rollcast.forecasting.plotting import plot_forecasts

        numbers = {name: self.wide(name) for name in NUMBERS}
        names = None if series is None else np.array(series, str, ndmin=1).tolist()
        return plot_forecasts(self.panel, numbers, names, value_name=self.value_name, figure=figure)

    def __repr__(self) -> str:
        series = len(self.table) // self.horizon
        return f"<Result: {series:,} series, {self.horizon} periods; see .table and .leaderboard>"
