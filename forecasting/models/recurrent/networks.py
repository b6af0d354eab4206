"""RNN, LSTM, GRU and NNETAR. TensorFlow loads when one is trained or run."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np
from pydantic import Field

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.ets import ExponentialSmoothing
from rollcast.forecasting.models.protocol import Fitted, State
from rollcast.forecasting.models.recurrent.driver_views import (
    driver_units,
    driver_views,
    own_prices,
)
from rollcast.forecasting.models.recurrent.examples import rolling_examples
from rollcast.forecasting.models.recurrent.options import NetworkOptions
from rollcast.forecasting.models.recurrent.views import Viewer
from rollcast.forecasting.models.theta import Theta
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads

if TYPE_CHECKING:
    from rollcast.forecasting.models.recurrent.architecture import Architecture

GUIDES = {"ets": ExponentialSmoothing(), "theta": Theta()}
# Seasons in the default window, by season length. Any other length gets 8.
WINDOW_SEASONS = {4: 3, 12: 2, 52: 3}
# Longer horizons are forecast in blocks of this many steps, each fed back.
MAX_BLOCK = 200
CHUNK_SERIES = 1_024


class Network(NetworkOptions):
    cell: ClassVar[Literal["rnn", "lstm", "gru"] | None]
    reads_drivers: ClassVar[bool] = True

    def min_history(self, panel: Panel) -> int:
        return panel.maturity

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        return next(self.fit_rolling(panel, [panel.length], horizon=horizon, seed=seed)).state

    def fit_rolling(
        self, panel: Panel, cutoffs: Sequence[int], *, horizon: int, seed: int
    ) -> Iterator[Fitted]:
        window = self.window or panel.season * WINDOW_SEASONS.get(panel.season, 8)
        shape: State = {
            "window": window,
            "patch": panel.season if window % panel.season == 0 else 1,
            "block": min(horizon, MAX_BLOCK) if self.strategy == "direct" else 1,
            "drivers": driver_units(panel.until(cutoffs[0])),
        }
        with ThreadPoolExecutor(1) as pool:
            # TensorFlow takes seconds to load, on one core. The panel keeps what the others do.
            if self.scope == "global":
                examples = rolling_examples(panel, cutoffs, self._viewer(shape), seed=seed)
                pool.submit(deque, examples, maxlen=0)
            from rollcast.forecasting.models.recurrent.fitting import Fitter
        fitter = Fitter(self, self._viewer(shape), self._architecture(shape), shape["drivers"])
        if self.scope == "global":
            yield from (Fitted(self, shape | s) for s in fitter.rolling(panel, cutoffs, seed=seed))
            return
        runs = [
            fitter.rolling(panel.take(row), cutoffs, seed=seed) for row in chunks(len(panel), 1)
        ]
        for states in zip(*runs, strict=True):
            each = [state["weights"] for state in states]
            weights = {name: np.stack([w[name] for w in each]) for name in each[0]}
            longest = max((state["loss"] for state in states), key=len)
            yield Fitted(self, shape | {"ids": panel.ids, "weights": weights, "loss": longest})

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        forecasts = self._next_block(state, panel)
        floor = panel.floor[:, None]
        while forecasts.shape[1] < horizon:
            fed_back = panel.holding(np.hstack([panel.values, forecasts.clip(floor)]))
            forecasts = np.hstack([forecasts, self._next_block(state, fed_back)])
        return forecasts[:, :horizon]

    def _next_block(self, state: State, panel: Panel) -> Floats:
        viewer, architecture = self._viewer(state), self._architecture(state)
        views = viewer.latest(panel)
        own = panel.rows_in(state["ids"]) if self.scope == "series" else None

        def part(rows: slice) -> Floats:
            weights = state["weights"]
            if own is not None:
                if own[rows.start] < 0:
                    return np.full((1, viewer.block), np.nan)
                weights = {name: array[own[rows.start]] for name, array in weights.items()}
            series = np.arange(len(panel))[rows]
            drivers = driver_views(_units(state), panel, series, 0 * series + panel.length, viewer)
            return architecture.forecast(weights, views.take(rows), drivers)

        size = CHUNK_SERIES if own is None else 1
        return np.concatenate(map_threads(part, chunks(len(panel), size)))

    def _viewer(self, shape: State) -> Viewer:
        return Viewer(shape["window"], shape["block"], tuple(GUIDES[name] for name in self.guides))

    def _architecture(self, shape: State) -> "Architecture":
        from rollcast.forecasting.models.recurrent.architecture import Architecture

        shift = self.shift or not self.guides or shape["block"] == 1
        return Architecture(
            self.cell, self.width, self.depth, shape["patch"], shift, own_prices(_units(shape))
        )


def _units(shape: State) -> State:
    """A network of format 1 read no drivers."""
    return dict(shape.get("drivers", {}))


class RNN(Network):
    name = "rnn"
    cell = "rnn"


class LSTM(Network):
    name = "lstm"
    cell = "lstm"


class GRU(Network):
    name = "gru"
    cell = "gru"


class NNETAR(Network):
    name = "nnetar"
    cell = None

    # Bolder than the recurrent networks, so that a blend has both kinds to choose from.
    shift: bool = True
    members: int = Field(default=4, ge=1, le=64)
