"""Prophet, from the package of that name: a bending trend, seasons, and drivers."""

import hashlib
import logging
from typing import Literal

import pandas as pd
from pydantic import Field

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.per_series import PerSeriesModel, Series
from rollcast.forecasting.models.protocol import State


class Prophet(PerSeriesModel):
    name = "prophet"
    takes_drivers = True

    history: int = Field(default=30_000, ge=10)
    """The latest periods to learn from."""

    seasonality: Literal["additive", "multiplicative"] = "additive"
    """Whether seasons and drivers add to the trend or scale it."""

    flexibility: float = Field(default=0.05, gt=0)
    """How freely the trend bends: Prophet's `changepoint_prior_scale`."""

    def learn_series(self, series: Series) -> State:
        import prophet
        from prophet.serialize import model_to_json

        # Stan announces every fit on a handler of its own.
        for library in ("cmdstanpy", "prophet"):
            logging.getLogger(library).disabled = True
        seasons: Literal["auto", False] = "auto" if series.timeline.cycles else False
        model = prophet.Prophet(
            yearly_seasonality=seasons,
            weekly_seasonality=seasons,
            daily_seasonality=seasons,
            seasonality_mode=self.seasonality,
            changepoint_prior_scale=self.flexibility,
            uncertainty_samples=0,
        )
        past = _frame(series)[: len(series.values)]
        for column in past.columns.drop("ds"):
            model.add_regressor(column)
        model.fit(past.assign(y=series.values), seed=series.seed)
        return {"digest": _digest(series), "model": model_to_json(model)}

    def forecast_series(self, state: State, series: Series) -> Floats:
        from prophet.serialize import model_from_json

        future = _frame(series)[len(series.values) :]
        return model_from_json(state["model"]).predict(future)["yhat"].to_numpy()

    def is_stale(self, state: State, series: Series) -> bool:
        """Prophet is a fixed curve: the only way to show it new values is to fit it again."""
        return state["digest"] != _digest(series)


def _digest(series: Series) -> str:
    return hashlib.sha256(str(series.values.tolist()).encode()).hexdigest()


def _frame(series: Series) -> pd.DataFrame:
    """Drivers are numbered, because Prophet reserves names. Undated periods become days."""
    labels = series.labels
    dates = labels if isinstance(labels, pd.DatetimeIndex) else pd.to_datetime(labels, unit="D")
    return pd.DataFrame(series.regressors).add_prefix("driver_").assign(ds=dates)
