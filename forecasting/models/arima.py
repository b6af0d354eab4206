"""Regression with seasonal ARIMA errors, from statsmodels."""

from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.arima_orders import (
    Terms,
    choose_differences,
    choose_terms,
    difference,
    fit_terms,
)
from rollcast.forecasting.models.per_series import PerSeriesModel, Series
from rollcast.forecasting.models.protocol import State

# The Kalman filter's cost grows with the cube of the season, so longer cycles are regressors.
MAX_LAGGED_SEASON = 24
HARMONICS = 5

Lags = Annotated[int, Field(ge=0, le=12)]
Few = Annotated[int, Field(ge=0, le=2)]


class ARIMA(PerSeriesModel):
    name = "arima"
    takes_drivers = True

    order: tuple[Lags, Few, Lags] | None = None
    """(p, d, q), with a mean if nothing is differenced. By default, chosen for each series."""

    seasonal_order: tuple[Few, Few, Few] | None = None
    """(P, D, Q), to go with `order`."""

    @model_validator(mode="after")
    def _orders_come_together(self) -> Self:
        if self.seasonal_order and not self.order:
            raise ValueError("The arima option 'seasonal_order' needs 'order'. Give both")
        return self

    def learn_series(self, series: Series) -> State:
        season = next((int(c) for c in series.cycles if c <= MAX_LAGGED_SEASON), 1)
        filled = series.filled()
        length = len(filled)
        state: State = {
            "centre": float(filled.mean()),
            "scale": float(filled.std()),
            "cycles": [cycle for cycle in series.cycles if cycle > MAX_LAGGED_SEASON],
            "constant_degree": None,
        }
        values = (filled - state["centre"]) / state["scale"]
        regressors = _regressors(state, series)[:length]
        d, seasonal_d = self._differences(_regress(values, regressors)[1], season)
        changes = difference(values, d, seasonal_d, season)
        effects, unexplained = _regress(changes, difference(regressors, d, seasonal_d, season))
        terms, coefficients = self._terms(unexplained, season, d + seasonal_d)
        if terms.constant:
            state["constant_degree"] = d + seasonal_d
            effects = np.append(effects, unexplained.mean() / season**seasonal_d)
        state["order"] = [terms.ar, d, terms.ma]
        state["seasonal_order"] = [
            terms.seasonal_ar,
            seasonal_d,
            terms.seasonal_ma,
            season * (season > 1),
        ]
        parameters = np.concatenate([effects, coefficients])
        # A series that the regression explains exactly has no likelihood to climb.
        if parameters.size and unexplained.std() > 1e-9:
            model = _sarimax(
                state, values, _regressors(state, series)[:length], simple_differencing=True
            )
            parameters = model.fit(parameters, disp=False, return_params=True, factr=1e9)
        return state | {"parameters": parameters.tolist()}

    def forecast_series(self, state: State, series: Series) -> Floats:
        values = (series.padded() - state["centre"]) / state["scale"]
        model = _sarimax(state, values, _regressors(state, series))
        filtered = model.filter(np.array(state["parameters"]), return_ssm=True)
        return state["centre"] + state["scale"] * filtered.forecasts[0, -series.horizon :]

    def _differences(self, values: Floats, season: int) -> tuple[int, int]:
        if self.order is None:
            return choose_differences(values, season)
        return self.order[1], self.seasonal_order[1] if self.seasonal_order and season > 1 else 0

    def _terms(self, changes: Floats, season: int, differences: int) -> tuple[Terms, Floats]:
        if self.order is None:
            lags = min(len(changes) // season, 2) if season > 1 else 0
            return choose_terms(changes, season, Terms(int(differences < 2), 5, 5, lags, lags))
        ar, _, ma = self.seasonal_order if self.seasonal_order and season > 1 else (0, 0, 0)
        terms = Terms(int(differences == 0), self.order[0], self.order[2], ar, ma)
        return terms, fit_terms(changes, season, terms)[1]


def _regress(values: Floats, regressors: Floats) -> tuple[Floats, Floats]:
    """Least-squares effects, and the values without them. The mean is left in."""
    effects = np.linalg.lstsq(regressors - regressors.mean(axis=0), values, rcond=1e-8)[0]
    return effects, values - regressors @ effects


def _regressors(state: State, series: Series) -> Floats:
    """Drivers, long cycles, and a constant (degree 0) or a drift (degree 1)."""
    columns = [series.regressors, *(series.waves(cycle, HARMONICS) for cycle in state["cycles"])]
    if state["constant_degree"] is not None:
        columns.append(np.arange(len(columns[0]))[:, None] ** state["constant_degree"])
    return np.hstack(columns)


def _sarimax(state: State, values: Floats, regressors: Floats, **options: Any) -> Any:
    from statsmodels.tsa.statespace.sarimax import SARIMAX

    return SARIMAX(
        values,
        regressors if regressors.size else None,
        order=state["order"],
        seasonal_order=state["seasonal_order"],
        concentrate_scale=True,
        **options,
    )
