"""TBATS, from the package of that name: Fourier seasons, Box-Cox, ARMA errors and trend."""

from typing import Annotated

import numpy as np
from pydantic import Field

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.per_series import PerSeriesModel, Series
from rollcast.forecasting.models.protocol import State

_COMPONENTS = (
    "use_box_cox",
    "use_trend",
    "use_damped_trend",
    "seasonal_periods",
    "seasonal_harmonics",
    "use_arma_errors",
    "p",
    "q",
)
_PARAMETERS = (
    "alpha",
    "beta",
    "phi",
    "box_cox_lambda",
    "gamma_params",
    "ar_coefs",
    "ma_coefs",
    "x0",
)


class TBATS(PerSeriesModel):
    """It takes no drivers. Each option left unset is chosen by AIC, at the cost of more fits."""

    name = "tbats"

    seasons: tuple[Annotated[float, Field(gt=1)], ...] | None = None
    """Periods in each season, whole or not. By default, the cycles that a series covers twice."""

    box_cox: bool | None = None
    """Transform the series to steady its variance."""

    trend: bool | None = None
    """Include a trend."""

    damped: bool | None = None
    """Let the trend fade."""

    arma: bool = True
    """Try an ARMA model of the errors."""

    def learn_series(self, series: Series) -> State:
        import tbats

        search = tbats.TBATS(
            seasonal_periods=series.cycles if self.seasons is None else self.seasons,
            use_box_cox=self.box_cox,
            use_trend=self.trend,
            use_damped_trend=self.damped,
            use_arma_errors=self.arma,
            show_warnings=False,
            n_jobs=1,
        )
        found = search.fit(series.filled()).params
        return {
            "components": {k: np.array(getattr(found.components, k)).tolist() for k in _COMPONENTS},
            "parameters": {k: np.array(getattr(found, k)).tolist() for k in _PARAMETERS},
        }

    def forecast_series(self, state: State, series: Series) -> Floats:
        from tbats.tbats import Components, Context, ModelParams

        parameters = ModelParams(Components(**state["components"]), **state["parameters"])
        values = series.filled()
        model = Context(show_warnings=False, n_jobs=1).create_model(parameters).fit(values)
        return model.forecast(len(series.values) - len(values) + series.horizon)[-series.horizon :]

    def is_stale(self, state: State, series: Series) -> bool:
        return state["components"]["use_box_cox"] and bool((series.filled() <= 0).any())
