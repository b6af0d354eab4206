"""What every model is: an immutable specification, and the arrays that it learns."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.settings.validation import Options

# Arrays and JSON values, nested in dicts and lists at will. A "loss" array is tracked as a curve.
State = dict[str, Any]
OWN_CODE = "own_code"


def code_of(target: Any) -> str:
    """Where a function or class was defined, or else an object's class."""
    target = target.func if isinstance(target, partial) else target
    defined = target if hasattr(target, "__name__") else type(target)
    return f"{getattr(defined, '__module__', '')}:{defined.__name__}"


class Model(Options):
    """A model's fields are its options. It implements `forecast`, and `learn` if it has weights."""

    name: ClassVar[str]

    @property
    def label(self) -> str:
        """What users call this model."""
        return self.name

    @property
    def own_code(self) -> str | None:
        """For a model that is not Rollcast's, `module:name`. It is compared, and never imported."""
        return None if type(self).__module__.startswith("rollcast.") else code_of(self)

    def recipe(self) -> dict[str, Any]:
        """The name and options as JSON, from which `catalog.rebuild` makes this model again."""
        origin = {OWN_CODE: self.own_code} if self.own_code else {}
        return {"name": self.label, **origin, **self.model_dump(mode="json")}

    def min_history(self, panel: Panel) -> int:
        """Observations that a series needs. One with fewer is forecast by a simpler model."""
        return 1

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        return {}

    @abstractmethod
    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats | Forecast:
        """Expected values after the panel's last period, (series, horizon), or a whole `Forecast`.

        The panel may be later than the one learnt from, and hold other series, empty ones too.
        A series that the model cannot forecast gets NaN.
        """

    def reforecast(
        self, state: State, panel: Panel, other: Panel, horizon: int
    ) -> Floats | Forecast:
        """The forecast of `other`, which is `panel` with other future drivers."""
        return self.forecast(state, other, horizon)

    def fit(self, panel: Panel, *, horizon: int | None = None, seed: int = 0) -> "Fitted":
        horizon = horizon or panel.timeline.default_horizon
        return Fitted(self, self.learn(panel.evened(), horizon=horizon, seed=seed))

    def fit_rolling(
        self, panel: Panel, cutoffs: Sequence[int], *, horizon: int, seed: int
    ) -> Iterator["Fitted"]:
        """One fit for each rising cutoff. Override it to carry work forward, never backward."""
        return (self.fit(panel.until(stop), horizon=horizon, seed=seed) for stop in cutoffs)


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model
    state: State

    def forecast(self, panel: Panel, horizon: int) -> Forecast:
        """A series' forecast is finite throughout, or NaN throughout."""
        given = self.model.forecast(self.state, panel.evened(), horizon)
        return self._finished(given, panel, horizon)

    def reforecast(self, forecast: Forecast, panel: Panel, other: Panel) -> Forecast:
        """What `forecast`, made of `panel`, would be with the future drivers of `other`."""
        horizon = forecast.mean.shape[1]
        again = self.model.reforecast(self.state, panel.evened(), other.evened(), horizon)
        return self._finished(again, panel, horizon)

    def _finished(self, given: Floats | Forecast, panel: Panel, horizon: int) -> Forecast:
        forecast = Forecast.of(given)
        if (shape := forecast.mean.shape) != (len(panel), horizon):
            raise ValueError(f"The forecast has the shape {shape}, not {(len(panel), horizon)}")
        if panel.evened() is not panel:
            forecast *= panel.timeline.lengths(panel.length + np.arange(horizon))
        usable = np.isfinite(forecast.mean).all(axis=1)
        usable &= panel.counts >= self.model.min_history(panel)
        if forecast.quantiles is not None:
            usable &= np.isfinite(forecast.quantiles).all(axis=(1, 2))
        return forecast.at_least(np.where(usable, panel.floor, np.nan)[:, None])

    def predict(self, panel: Panel, horizon: int) -> Floats:
        """The expected values alone, (series, horizon)."""
        return self.forecast(panel, horizon).mean
