"""Wrappers that take the season out, let another model forecast the rest, and put it back."""

from abc import abstractmethod
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator, Field

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.models.wrapper import Wrapper
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import map_processes
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.oddities import since_launch
from rollcast.forecasting.series.seasons import classical, loess_seasons

MAX_SEASON = 10_000
# Fewer values than this are decomposed in less time than it takes to start a worker.
MIN_SPREAD_VALUES = 200_000

Season = Annotated[int, Field(ge=2, le=MAX_SEASON)]


def _odd(window: int) -> int:
    if window % 2 == 0:
        raise ValueError("It must be odd")
    return window


class Decomposing(Wrapper):
    """The season is estimated anew from each panel, so it never holds anything past a cutoff."""

    @abstractmethod
    def seasonal(self, panel: Panel, horizon: int) -> tuple[Floats, Floats]:
        """Factor and term in y = factor * adjusted + term, each (series, time + horizon)."""

    def adjust(self, panel: Panel, horizon: int) -> tuple[Panel, Floats, Floats]:
        """The panel without its season, and the factor and term of the periods after it."""
        panel = panel.holding(since_launch(panel.values))
        factor, term = self.seasonal(panel, horizon)
        now = panel.length
        adjusted = panel.holding((panel.values - term[:, :now]) / factor[:, :now])
        return adjusted, factor[:, now:], term[:, now:]

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        return self.inner.learn(self.adjust(panel, 0)[0], horizon=horizon, seed=seed)

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats | Forecast:
        adjusted, factor, term = self.adjust(panel, horizon)
        return self.inner.forecast(state, adjusted, horizon) * factor + term


class Additive(Decomposing):
    """Classical decomposition. A series shorter than two seasons is passed on as it is."""

    name: ClassVar[str] = "additive"

    season: Season | None = None
    """Periods in a season. By default, the calendar's."""

    def seasonal(self, panel: Panel, horizon: int) -> tuple[Floats, Floats]:
        term = np.nan_to_num(self._pattern(panel, horizon, multiplicative=False))
        return np.ones_like(term), term

    def _pattern(self, panel: Panel, horizon: int, *, multiplicative: bool) -> Floats:
        season = self.season or panel.season
        parts = classical(panel.values, season=season, multiplicative=multiplicative, ahead=horizon)
        return parts.seasonal


class Multiplicative(Additive):
    """A series that touches zero has no ratios, so its season is added instead."""

    name = "multiplicative"

    def seasonal(self, panel: Panel, horizon: int) -> tuple[Floats, Floats]:
        factor = self._pattern(panel, horizon, multiplicative=True)
        term = np.zeros_like(factor)
        added = np.isnan(factor[:, 0])
        factor[added], term[added] = super().seasonal(panel.take(added), horizon)
        return factor, term


class Loess(Decomposing):
    window: Annotated[int, Field(ge=3, le=9_999), AfterValidator(_odd)] = 11
    """Cycles over which the season is smoothed. Fewer let it change faster."""

    robust: bool = False
    """Keep outliers out of the season."""

    @abstractmethod
    def lengths(self, panel: Panel) -> list[int]:
        """The seasons to remove, shortest first."""

    def seasonal(self, panel: Panel, horizon: int) -> tuple[Floats, Floats]:
        rows, seasons = [*panel.values], self.lengths(panel)
        fit = partial(
            loess_seasons, seasons=seasons, window=self.window, robust=self.robust, ahead=horizon
        )
        large = panel.values.size >= MIN_SPREAD_VALUES
        components = map_processes(fit, rows, label=self.name) if large else [*map(fit, rows)]
        term = np.sum(components, axis=1)
        return np.ones_like(term), term


class STL(Loess):
    name = "stl"

    season: Season | None = None
    """Periods in a season. By default, the calendar's."""

    def lengths(self, panel: Panel) -> list[int]:
        season = self.season or panel.season
        return [season] if season > 1 else []


class MSTL(Loess):
    name = "mstl"

    seasons: tuple[Season, ...] | None = None
    """Periods in each season. By default, the calendar's: the week and the year in daily data."""

    def lengths(self, panel: Panel) -> list[int]:
        return sorted({round(cycle) for cycle in self.seasons or panel.timeline.cycles})
