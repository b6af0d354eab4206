"""Models made from code that forecasts one series: a plain function, or one of statsforecast's."""

import inspect
import logging
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field, JsonValue

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Failure
from rollcast.forecasting.models.protocol import Model, State, code_of
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import map_processes
from rollcast.forecasting.series.columns import series_names
from rollcast.forecasting.series.gaps import fill_gaps
from rollcast.forecasting.settings.credentials import in_one_line

log = logging.getLogger(__name__)

# Fewer series stay in this process, where a debugger works and no worker has to start.
MIN_SPREAD_SERIES = 500


class Called(Model):
    """It keeps no state: `target` is given each series' history afresh, with its gaps filled.

    `built_with` tells apart targets of the same code, such as two instances of one class.
    """

    target: Any = Field(exclude=True)
    options: dict[str, JsonValue] = Field(default={})
    built_with: str = ""

    @property
    def own_code(self) -> str:
        return code_of(self.target)

    @property
    def label(self) -> str:
        return self.own_code.partition(":")[2]

    @abstractmethod
    def call(self, history: pd.Series, horizon: int, season: int) -> Any: ...

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        rows, periods = np.flatnonzero(panel.live), panel.periods
        if isinstance(periods, pd.DatetimeIndex):
            periods = pd.DatetimeIndex(periods, freq="infer")
        filled = fill_gaps(panel.values[rows], season=panel.season)
        histories = [*zip(filled, series_names(panel.keys.iloc[rows]), strict=True)]
        attempt = partial(self._attempt, periods, horizon, panel.season)
        many = len(rows) >= MIN_SPREAD_SERIES
        run = partial(map_processes, label=self.label) if many else map
        forecasts, errors = np.full((len(panel), horizon), np.nan), []
        for row, outcome in zip(rows, run(attempt, histories), strict=True):
            if isinstance(outcome, str):
                errors.append(outcome)
            else:
                forecasts[row] = outcome
        if errors and len(errors) == len(rows):
            raise Failure(f"every series failed, the first with {errors[0]}")
        if errors:
            log.info("%s: %d series failed, the first with %s", self.label, len(errors), errors[0])
        return forecasts

    def _attempt(
        self, periods: pd.Index, horizon: int, season: int, history: tuple[Floats, str]
    ) -> Floats | str:
        """The forecast, or the error as text."""
        values, name = history
        start = np.isnan(values).argmin()
        series = pd.Series(values[start:], periods[start:], name=name)
        try:
            forecast = np.asarray(self.call(series, horizon, season), dtype=float)
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            return in_one_line(error)
        if forecast.size != horizon:
            return f"a forecast of length {forecast.size}, where {horizon} was asked for"
        return forecast.ravel()


class Function(Called):
    """`target(history, horizon, **options)` returns `horizon` numbers."""

    target: Callable[..., Any] = Field(exclude=True)

    def call(self, history: pd.Series, horizon: int, season: int) -> Any:
        return self.target(history, horizon, **self.options)


class StatsForecast(Called):
    """`target` is a model from `statsforecast.models`, or its class, which is given `options`.

    A class that takes a `season_length` gets the calendar's, unless the options hold one.
    """

    @property
    def label(self) -> str:
        return str(self.options.get("alias") or getattr(self.target, "alias", super().label))

    def call(self, history: pd.Series, horizon: int, season: int) -> Any:
        if isinstance(self.target, type):
            takes_season = "season_length" in inspect.signature(self.target).parameters
            model = self.target(
                **({"season_length": season} if takes_season else {}) | self.options
            )
        else:
            model = self.target.new()
        return model.forecast(y=history.to_numpy(copy=True), h=horizon)["mean"]
