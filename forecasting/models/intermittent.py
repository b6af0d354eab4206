"""Croston's method and TSB. Both forecast one rate of demand, and step over gaps."""

import numpy as np
from pydantic import Field

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.kernels import kernel
from rollcast.forecasting.models.protocol import Model, State
from rollcast.forecasting.panel import Panel


class Croston(Model):
    """Smoothed size of a demand, over the smoothed wait between demands."""

    name = "croston"

    smoothing: float = Field(default=0.1, gt=0, le=1)
    """The weight of the latest demand."""

    debias: bool = True
    """Apply Syntetos and Boylan's correction, without which the rate is too high."""

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        size, wait, _ = _smooth(np.ascontiguousarray(panel.values), self.smoothing, 0.0)
        # With demand in every period the wait is certain, and there is no bias to remove.
        correction = 1 - self.smoothing / 2 * (self.debias & (panel.values == 0).any(axis=1))
        return (correction * size / wait)[:, None].repeat(horizon, axis=1)


class TSB(Model):
    """Teunter, Syntetos and Babai: smoothed size, times a chance that falls in idle periods."""

    name = "tsb"

    smoothing: float = Field(default=0.1, gt=0, le=1)
    """The weight of the latest demand in the size."""

    chance_smoothing: float = Field(default=0.1, gt=0, le=1)
    """The weight of the latest period in the chance of a demand."""

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        values = np.ascontiguousarray(panel.values)
        size, _, chance = _smooth(values, self.smoothing, self.chance_smoothing)
        return (size * chance)[:, None].repeat(horizon, axis=1)


@kernel
def _smooth(values: Floats, smoothing: float, chance_smoothing: float) -> Floats:
    """Size, wait and chance, (3, series). Each starts from its first value."""
    smoothed = np.empty((3, len(values)))
    for row, series in enumerate(values):
        size, wait, chance = 0.0, 1.0, 0.0
        periods = demands = idle = 0
        for value in series:
            if np.isnan(value):
                continue
            chance += (chance_smoothing if periods else 1.0) * ((value != 0) - chance)
            periods += 1
            idle += 1
            if value != 0:
                weight = smoothing if demands else 1.0
                size += weight * (value - size)
                wait += weight * (idle - wait)
                demands += 1
                idle = 0
        smoothed[:, row] = size, wait, chance
    return smoothed
