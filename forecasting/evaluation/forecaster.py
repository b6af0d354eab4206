"""The fitted blend: what is registered, saved, and run again on next month's data."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation.blend import Blend
from rollcast.forecasting.evaluation.fallback import FALLBACK, model_labels, or_fallback
from rollcast.forecasting.evaluation.intervals import Intervals
from rollcast.forecasting.evaluation.level_intervals import LevelIntervals
from rollcast.forecasting.evaluation.reconcile import reconcile
from rollcast.forecasting.evaluation.stored import StoredBlend, StoredForecaster, StoredIntervals
from rollcast.forecasting.models.protocol import Fitted
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.limits import within_limits
from rollcast.forecasting.series.table import forecast_table


@dataclass(frozen=True, eq=False)
class Forecaster:
    """`step_correlation` says how errors add up over a quarter or a year."""

    members: dict[str, Fitted]
    blend: Blend
    intervals: LevelIntervals
    horizon: int
    step_correlation: Floats

    def predict(self, panel: Panel, horizon: int | None = None) -> pd.DataFrame:
        """The forecast table of the panel's live series."""
        forecasts = self.member_forecasts(panel, horizon or self.horizon)
        labels = model_labels(self.members, forecasts, panel)
        return forecast_table(self.combine(forecasts, panel), labels, panel)

    def member_forecasts(self, panel: Panel, horizon: int) -> dict[str, Forecast]:
        return {name: fitted.forecast(panel, horizon) for name, fitted in self.members.items()}

    def blended(self, forecasts: Mapping[str, Forecast], panel: Panel) -> Forecast:
        blended = self.blend.combine([forecasts[name] for name in self.members], panel)
        return or_fallback(blended, FALLBACK.predict(panel, blended.mean.shape[1]))

    def combine(self, forecasts: Mapping[str, Forecast], panel: Panel) -> Forecast:
        """The members' forecasts blended, made to add up, given quantiles, and held to limits."""
        reconciled = reconcile(self.blended(forecasts, panel), panel)
        return within_limits(self.intervals.around(reconciled, panel), panel)

    def save(self, folder: Path) -> None:
        StoredForecaster(
            members=self.members,
            blend=StoredBlend(regular=self.blend.regular, sparse=self.blend.sparse),
            intervals={
                level: StoredIntervals(slopes=intervals.slopes, quantiles=intervals.quantiles)
                for level, intervals in self.intervals.levels.items()
            },
            horizon=self.horizon,
            step_correlation=self.step_correlation,
        ).write(folder)

    @classmethod
    def load(cls, folder: Path) -> "Forecaster":
        stored = StoredForecaster.read(folder)
        blend = Blend(stored.blend.regular, stored.blend.sparse)
        intervals = LevelIntervals(
            {level: Intervals(i.slopes, i.quantiles) for level, i in stored.intervals.items()}
        )
        return cls(stored.members, blend, intervals, stored.horizon, stored.step_correlation)
