"""Models that are fitted to one series at a time, on every core."""

import logging
import warnings
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Failure
from rollcast.forecasting.models.protocol import Model, State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import map_processes
from rollcast.forecasting.series.gaps import fill_gaps
from rollcast.forecasting.settings.credentials import in_one_line
from rollcast.forecasting.timeline import Timeline

log = logging.getLogger(__name__)

OBSERVATIONS_PER_DRIVER = 5


@dataclass(frozen=True, eq=False)
class Series:
    """One row of a panel, from its first observation (column `start`) to the panel's end.

    Attributes:
        values: NaN in gaps.
        drivers: Those known throughout the horizon, each (time + horizon,).
    """

    values: Floats
    drivers: dict[str, Floats]
    timeline: Timeline
    start: int
    horizon: int
    seed: int

    @property
    def labels(self) -> pd.Index:
        """The periods of the history and the horizon."""
        return self.timeline.labels(self.start + np.arange(len(self.values) + self.horizon))

    @property
    def cycles(self) -> list[float]:
        """The calendar's cycles that the series covers twice."""
        return [cycle for cycle in self.timeline.cycles if len(self.values) >= 2 * round(cycle)]

    @property
    def is_constant(self) -> bool:
        return bool(np.nanmin(self.values) == np.nanmax(self.values))

    @property
    def regressors(self) -> Floats:
        """The drivers side by side, (time + horizon, drivers)."""
        return np.reshape([*self.drivers.values()], (-1, len(self.values) + self.horizon)).T

    def filled(self) -> Floats:
        """The values up to the last observation, with no gaps."""
        stop = np.flatnonzero(~np.isnan(self.values))[-1] + 1
        return fill_gaps(self.values[None, :stop], season=self.timeline.season)[0]

    def padded(self) -> Floats:
        """The values with the horizon as a gap, which a Kalman filter fills with forecasts."""
        return np.append(self.values, np.full(self.horizon, np.nan))

    def waves(self, cycle: float, harmonics: int) -> Floats:
        """Fourier terms of a cycle, (time + horizon, up to 2 * harmonics)."""
        ranks = np.arange(1, min(harmonics, int(cycle // 2)) + 1)
        angles = 2 * np.pi * np.outer(np.arange(len(self.values) + self.horizon), ranks) / cycle
        # At half the cycle the sine is zero in every period.
        return np.hstack([np.cos(angles), np.sin(angles[:, 2 * ranks < cycle])])

    def standardised(self, moments: dict[str, list[float]]) -> "Series":
        """With only these drivers, each less a mean and over a spread. Unknown means average."""
        drivers = {k: np.nan_to_num((self.drivers[k] - m) / s) for k, (m, s) in moments.items()}
        return replace(self, drivers=drivers)


class PerSeriesModel(Model):
    """A subclass learns and forecasts one series that varies. Its state holds JSON values only.

    At forecast time a series is learnt afresh if it is new, if its history starts elsewhere,
    or if a driver that it used is no longer known ahead.
    """

    takes_drivers: ClassVar[bool] = False

    history: int = Field(default=3_000, ge=10)
    """The latest periods to learn from."""

    def min_history(self, panel: Panel) -> int:
        return 8

    @abstractmethod
    def learn_series(self, series: Series) -> State: ...

    @abstractmethod
    def forecast_series(self, state: State, series: Series) -> Floats:
        """(horizon,). The series may have grown since `state` was learnt."""

    def is_stale(self, state: State, series: Series) -> bool:
        """Whether `state` cannot take in what the series has gained."""
        return False

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        jobs = {row: (series,) for row, series in self._split(panel, horizon, seed).items()}
        states = self._spread(self._learn, jobs, "fitting")
        return {"ids": panel.ids[[*states]], "series": [*states.values()], "seed": seed}

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        known = panel.rows_in(state["ids"])
        jobs = {
            row: (series, state["series"][known[row]] if known[row] >= 0 else None)
            for row, series in self._split(panel, horizon, state["seed"]).items()
        }
        forecasts = np.full((len(panel), horizon), np.nan)
        for row, forecast in self._spread(self._forecast, jobs, "forecasting").items():
            forecasts[row] = forecast
        return forecasts

    def _split(self, panel: Panel, horizon: int, seed: int) -> dict[int, Series]:
        seen = ~np.isnan(panel.values)
        seen[:, : -self.history] = False
        drivers = panel.drivers if self.takes_drivers else {}
        stop, split = panel.length + horizon, {}
        for row in np.flatnonzero(
            panel.live & (seen.sum(axis=1) >= self.min_history(panel))
        ).tolist():
            start = int(seen[row].argmax())
            own = {k: v[row if len(v) > 1 else 0, start:stop] for k, v in drivers.items()}
            known = {
                k: v
                for k, v in own.items()
                if np.isfinite(v[panel.length - start :]).sum() == horizon
            }
            split[row] = Series(
                panel.values[row, start:], known, panel.timeline, start, horizon, seed
            )
        return split

    def _spread(
        self, work: Callable[..., Any], jobs: dict[int, Any], activity: str
    ) -> dict[int, Any]:
        """The results of the series that did not fail. If all of several do, the model has."""
        label = f"{self.name}, {activity}"
        outcomes = map_processes(partial(_attempt, work), [*jobs.values()], label=label)
        errors = [outcome for outcome in outcomes if isinstance(outcome, str)]
        if errors and len(errors) == len(jobs) > 1:
            raise Failure(f"every series failed, the first with {errors[0]}")
        if errors:
            log.info("%s: %d series failed, the first with %s", label, len(errors), errors[0])
        return {row: o for row, o in zip(jobs, outcomes, strict=True) if not isinstance(o, str)}

    def _learn(self, series: Series) -> State | None:
        if series.is_constant:
            return None
        observed = np.flatnonzero(~np.isnan(series.values))
        pasts = {k: v[observed][np.isfinite(v[observed])] for k, v in series.drivers.items()}
        varying = [name for name, past in pasts.items() if past.size and np.ptp(past) > 0]
        affordable = varying[: len(observed) // OBSERVATIONS_PER_DRIVER]
        moments = {k: [float(pasts[k].mean()), float(pasts[k].std())] for k in affordable}
        learnt = self.learn_series(series.standardised(moments))
        return {"first": str(series.labels[0]), "drivers": moments, **learnt}

    def _forecast(self, series: Series, state: State | None) -> Floats:
        if (
            state is None
            or state["first"] != str(series.labels[0])
            or state["drivers"].keys() - series.drivers.keys()
            or self.is_stale(state, series)
        ):
            state = self._learn(series)
        if state is None:
            return np.full(series.horizon, series.values[0])
        return self.forecast_series(state, series.standardised(state["drivers"]))


def _attempt(work: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """The result, or the error as text. Optimisers' warnings are left to the backtest to judge."""
    try:
        # Recorded, not ignored: libraries put filters of their own in front when imported.
        with warnings.catch_warnings(record=True):
            return work(*arguments)
    except MemoryError:
        raise
    except Exception as error:
        return in_one_line(error)
