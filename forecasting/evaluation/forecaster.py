"""The fitted blend: what is registered, saved, and run again on next month's data."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation.blend import Blend
from rollcast.forecasting.evaluation.fallback import FALLBACK, model_labels, or_fallback
from rollcast.forecasting.evaluation.format_1_intervals import Format1Intervals
from rollcast.forecasting.evaluation.gate import Gate, just_jolted
from rollcast.forecasting.evaluation.intervals import Intervals
from rollcast.forecasting.evaluation.level_intervals import LevelIntervals
from rollcast.forecasting.evaluation.reconcile import reconcile
from rollcast.forecasting.evaluation.stored import (
    StoredBlend,
    StoredForecaster,
    StoredFormat1Intervals,
    StoredGate,
    StoredIntervals,
)
from rollcast.forecasting.models.protocol import Fitted
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.limits import within_limits
from rollcast.forecasting.series.table import forecast_table


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Fitted models, and how their forecasts are combined.

    Attributes:
        step_correlation: How errors add up over a quarter or a year.
        guide: The pre-trained network that shapes the intervals: a member's name, or else a model
            that does only that. None in a model of format 1.
        gate: Holds the blend near the guide, where that is a member.
    """

    members: dict[str, Fitted]
    blend: Blend
    intervals: LevelIntervals
    horizon: int
    step_correlation: Floats
    guide: str | Fitted | None
    gate: Gate | None

    def predict(self, panel: Panel, horizon: int | None = None) -> pd.DataFrame:
        """The forecast table of the panel's live series."""
        forecasts = self.member_forecasts(panel, horizon or self.horizon)
        labels = model_labels(self.members, forecasts, panel)
        return forecast_table(self.combine(forecasts, panel), labels, panel)

    def member_forecasts(self, panel: Panel, horizon: int) -> dict[str, Forecast]:
        return {name: fitted.forecast(panel, horizon) for name, fitted in self.members.items()}

    def blended(self, forecasts: Mapping[str, Forecast], panel: Panel) -> Forecast:
        """The members' forecasts as one, before levels are made to add up."""
        blended = self.blend.combine([forecasts[name] for name in self.members], panel)
        if self.gate and isinstance(self.guide, str):
            tried = ~np.isnan(self.blend.weights(panel)[0])
            blended = self.gate.passed(blended, forecasts[self.guide], tried, just_jolted(panel))
        return or_fallback(blended, FALLBACK.predict(panel, blended.mean.shape[1]))

    def combine(self, forecasts: Mapping[str, Forecast], panel: Panel) -> Forecast:
        """The members' forecasts blended, made to add up, given quantiles, and held to limits."""
        forecast = reconcile(self.blended(forecasts, panel), panel)
        if isinstance(self.guide, str):
            guide: Forecast | None = forecasts[self.guide]
        else:
            guide = self.guide.forecast(panel, forecast.mean.shape[1]) if self.guide else None
        return within_limits(self.intervals.around(forecast, guide, panel), panel)

    def save(self, folder: Path) -> None:
        StoredForecaster(
            members=self.members,
            blend=StoredBlend(regular=self.blend.regular, sparse=self.blend.sparse),
            intervals={level: _stored(each) for level, each in self.intervals.levels.items()},
            horizon=self.horizon,
            step_correlation=self.step_correlation,
            guide=self.guide,
            gate=StoredGate(leeway=self.gate.leeway) if self.gate else None,
        ).write(folder)

    @classmethod
    def load(cls, folder: Path) -> "Forecaster":
        stored = StoredForecaster.read(folder)
        return cls(
            stored.members,
            Blend(stored.blend.regular, stored.blend.sparse),
            LevelIntervals({level: _opened(each) for level, each in stored.intervals.items()}),
            stored.horizon,
            stored.step_correlation,
            stored.guide,
            Gate(stored.gate.leeway) if stored.gate else None,
        )


def _stored(intervals: Intervals | Format1Intervals) -> StoredIntervals | StoredFormat1Intervals:
    if isinstance(intervals, Intervals):
        return StoredIntervals(stretch=intervals.stretch)
    return StoredFormat1Intervals(slopes=intervals.slopes, quantiles=intervals.quantiles)


def _opened(stored: StoredIntervals | StoredFormat1Intervals) -> Intervals | Format1Intervals:
    if isinstance(stored, StoredIntervals):
        return Intervals(stored.stretch)
    return Format1Intervals(stored.slopes, stored.quantiles)
