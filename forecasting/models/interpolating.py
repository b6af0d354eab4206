"""Wrappers that show a model an interpolated series, and keep its forecasts of the true periods."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.interpolation import MAX_POINTS, Interpolation, interpolate, linear
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.models.wrapper import Wrapper
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.timeline import Timeline


@dataclass(frozen=True, kw_only=True)
class _FinerTimeline(Timeline):
    """Each period of `coarse` divided into `density` columns."""

    coarse: Timeline
    density: int

    @property
    def cycles(self) -> tuple[float, ...]:
        return tuple(cycle * self.density for cycle in self.coarse.cycles)

    def labels(self, columns: Ints) -> pd.Index:
        if self.first is None:
            return super().labels(columns)
        period, part = np.divmod(columns, self.density)
        start = self.coarse.labels(period)
        return start + (self.coarse.labels(period + 1) - start) * part // self.density


class Interpolating(Wrapper):
    kind: ClassVar[Interpolation]

    points: int = Field(default=1, ge=1, le=MAX_POINTS)
    """New points in each gap between two periods."""

    @property
    def _density(self) -> int:
        return self.points + 1

    def min_history(self, panel: Panel) -> int:
        needed = self.inner.min_history(self._finer(panel, "linear"))
        return -(-(needed - 1) // self._density) + 1

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        finer = self._finer(panel, self.kind)
        return self.inner.learn(finer, horizon=horizon * self._density, seed=seed)

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats | Forecast:
        finer = self._finer(panel, self.kind)
        forecasts = self.inner.forecast(state, finer, horizon * self._density)
        return forecasts[:, self.points :: self._density]

    def _finer(self, panel: Panel, kind: Interpolation) -> Panel:
        values = interpolate(panel.values, kind, points=self.points)
        coarse = panel.timeline
        return panel.holding(
            # Models treat a series that is never negative differently, so it must stay one.
            np.maximum(values, panel.floor[:, None]),
            timeline=_FinerTimeline(
                coarse.frequency, coarse.first, coarse=coarse, density=self._density
            ),
            grace=panel.grace and panel.grace * self._density,
            drivers={name: linear(row, points=self.points) for name, row in panel.drivers.items()},
        )


class Linear(Interpolating):
    name = kind = "linear"


class Fractal(Interpolating):
    name = kind = "fractal"
