"""The fitted blend: what is registered, saved, and run again on next month's data."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation.blend import Blend
from rollcast.forecasting.evaluation.fallback import FALLBACK, model_labels, or_fallback
from rollcast.forecasting.evaluation.intervals import Intervals
from rollcast.forecasting.evaluation.level_intervals import LevelIntervals
from rollcast.forecasting.evaluation.reconcile import reconcile
from rollcast.forecasting.models.protocol import Fitted
from rollcast.forecasting.models.saving import load_state, save_state
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.drivers import noting_missing_drivers
from rollcast.forecasting.series.hierarchy import hierarchy_of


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
        steps = horizon or self.horizon
        return self.table({k: f.predict(panel, steps) for k, f in self.members.items()}, panel)

    def table(self, forecasts: Mapping[str, Floats], panel: Panel) -> pd.DataFrame:
        """The same, from forecasts that the members have made already."""
        blended = self.blend.combine([forecasts[name] for name in self.members], panel)
        horizon = blended.shape[1]
        point = reconcile(or_fallback(blended, FALLBACK.predict(panel, horizon)), panel)
        live = np.flatnonzero(panel.live)
        rows = live.repeat(horizon)
        table = panel.keys.iloc[rows].reset_index(drop=True)
        table["period"] = np.tile(panel.future(horizon), len(live))
        for name, values in {"forecast": point, **self.intervals.bounds(point, panel)}.items():
            table[name] = values[live].ravel()
        labels = pd.Series(model_labels(self.members, forecasts, panel)).astype(str)
        table["model"] = noting_missing_drivers(labels, panel, horizon).array.take(rows)
        if (hierarchy := hierarchy_of(panel)).totals:
            table["level"] = pd.Series(hierarchy.levels).astype(str).array.take(rows)
        return table

    def save(self, folder: Path) -> None:
        levels = {name: vars(intervals) for name, intervals in self.intervals.levels.items()}
        parts = {"blend": vars(self.blend), "intervals": levels}
        save_state(vars(self) | parts, folder)

    @classmethod
    def load(cls, folder: Path) -> "Forecaster":
        state = load_state(folder)
        levels = {name: Intervals(**fields) for name, fields in state["intervals"].items()}
        state |= {"blend": Blend(**state["blend"]), "intervals": LevelIntervals(levels)}
        return cls(**state)
