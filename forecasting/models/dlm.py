"""A dynamic linear model: level, slope, season and drivers' effects all move over time."""

from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.per_series import PerSeriesModel, Series
from rollcast.forecasting.models.protocol import State

if TYPE_CHECKING:
    from rollcast.forecasting.models.moving_coefficients import MovingCoefficients


class DLM(PerSeriesModel):
    name = "dlm"
    takes_drivers = True

    harmonics: int = Field(default=6, ge=0, le=26)
    """Sine waves in each of the calendar's cycles. Six give monthly data any shape."""

    damping: float = Field(default=0.97, gt=0, le=1)
    """The share of the slope that is left after each period."""

    def learn_series(self, series: Series) -> State:
        state: State = {
            "centre": float(np.nanmean(series.values)),
            "scale": float(np.nanstd(series.values)),
            "cycles": series.cycles,
        }
        deviations = self._model(state, series).fit(disp=False, return_params=True, factr=1e10)
        return state | {"deviations": deviations.tolist()}

    def forecast_series(self, state: State, series: Series) -> Floats:
        filtered = self._model(state, series).filter(state["deviations"], return_ssm=True)
        return state["centre"] + state["scale"] * filtered.forecasts[0, -series.horizon :]

    def _model(self, state: State, series: Series) -> "MovingCoefficients":
        from rollcast.forecasting.models.moving_coefficients import MovingCoefficients

        values = (series.padded() - state["centre"]) / state["scale"]
        groups = [series.waves(cycle, self.harmonics) for cycle in state["cycles"]]
        return MovingCoefficients(values, [*groups, series.regressors], self.damping)
