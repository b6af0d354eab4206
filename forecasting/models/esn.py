"""The echo state network, tuned for each series on its k-step validation error."""

from collections.abc import Iterator
from itertools import product
from typing import Annotated, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from rollcast.forecasting.arrays import Floats, Ints, observed_mean
from rollcast.forecasting.models.per_series import PerSeriesModel, Series
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.models.reservoir import Reservoir, Shape, fit_readouts
from rollcast.forecasting.settings.validation import Options

MAX_SIZE = 2_000
VALIDATION_SHARE = 0.25

Positive = Annotated[float, Field(gt=0)]


class Search(Options):
    """Every combination of these is tried."""

    sizes: tuple[Annotated[int, Field(ge=1, le=MAX_SIZE)], ...] = Field(
        (50, 150, 300), min_length=1
    )
    """Units in the reservoir."""

    radii: tuple[Positive, ...] = Field((0.7, 0.95), min_length=1)
    """Spectral radii. Larger ones remember longer."""

    leaks: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field((0.3, 0.8), min_length=1)
    """The share of its state that a unit renews in each period."""

    input_scales: tuple[Positive, ...] = Field((0.4,), min_length=1)
    """The largest input weight. Larger ones make the reservoir less linear."""

    penalties: tuple[Positive, ...] = Field((1e-14, 1e-11, 1e-8, 1e-5, 1e-2, 1.0), min_length=1)
    """Ridge penalties of the readout."""

    washout: int = Field(default=100, ge=0)
    """Early states left out of the fit, up to a fifth of them."""

    origins: int = Field(default=32, ge=1, le=1_000)
    """Evenly spaced origins from which each setting forecasts the validation part."""

    @property
    def shapes(self) -> list[Shape]:
        return [Shape(*s) for s in product(self.sizes, self.radii, self.leaks, self.input_scales)]

    def validation_origins(self, training: int, stop: int) -> Ints:
        """The last period that each validation forecast has seen."""
        return np.unique(np.linspace(training - 1, stop - 2, self.origins).astype(int))


class Trial(NamedTuple):
    """`errors` is the validation MSE at each step, NaN where the part is too short for it."""

    shape: Shape
    penalty: float
    readout: Floats
    errors: Floats


def following(values: Floats, origins: Ints, steps: int) -> Floats:
    """What came after each origin, (origins, steps). NaN past the end."""
    return sliding_window_view(np.append(values, np.full(steps, np.nan)), steps)[origins + 1]


def try_settings(
    search: Search, signal: Floats, actuals: Floats, *, training: int, steps: int, seed: int
) -> Iterator[Trial]:
    """Fit on the first `training` values, and score on the rest. Each reservoir runs once.

    `actuals` is `signal` with NaN where a gap was filled.
    """
    origins = search.validation_origins(training, len(signal))
    truth = following(actuals, origins, steps)
    for shape in search.shapes:
        reservoir = Reservoir.draw(shape, seed)
        features = reservoir.run(signal)
        readouts = fit_readouts(features[:training], search.penalties, washout=search.washout)
        forecasts = reservoir.roll(features[origins], readouts, steps, learnt=signal[:training])
        errors = observed_mean((forecasts - truth) ** 2, axis=1)
        yield from (Trial(shape, *t) for t in zip(search.penalties, readouts, errors, strict=True))


class EchoState(PerSeriesModel, Search):
    """The last quarter of a series chooses the setting, and all of it then fits the readout."""

    name = "esn"

    def learn_series(self, series: Series) -> State:
        filled = series.filled()
        centre, scale = float(filled.mean()), float(filled.std())
        signal = (filled - centre) / scale
        actuals = (series.values[: len(signal)] - centre) / scale
        held = int(len(signal) * VALIDATION_SHARE)
        trials = try_settings(
            self,
            signal,
            actuals,
            training=len(signal) - held,
            steps=min(series.horizon, held),
            seed=series.seed,
        )
        best = min(trials, key=lambda trial: float(observed_mean(trial.errors)))
        features = Reservoir.draw(best.shape, series.seed).run(signal)
        (readout,) = fit_readouts(features, [best.penalty], washout=self.washout)
        return {
            "centre": centre,
            "scale": scale,
            "shape": [*best.shape],
            "readout": readout.tolist(),
        }

    def forecast_series(self, state: State, series: Series) -> Floats:
        signal = (series.filled() - state["centre"]) / state["scale"]
        reservoir = Reservoir.draw(Shape(*state["shape"]), series.seed)
        steps = len(series.values) - len(signal) + series.horizon
        readouts = np.array([state["readout"]])
        path = reservoir.roll(reservoir.run(signal)[-1:], readouts, steps, learnt=signal)
        return state["centre"] + state["scale"] * path[0, 0, -series.horizon :]
