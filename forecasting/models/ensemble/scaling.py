"""The scale that the method works in: a straight trend removed, and the rest mapped to [0, 1]."""

from dataclasses import dataclass

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio


@dataclass(frozen=True)
class Scaling:
    """scaled = (value - floor - slope * column) / span. Each field is (series, 1)."""

    floor: Floats
    slope: Floats
    span: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scaling":
        """From (series, time), which may hold NaN."""
        columns = np.arange(values.shape[1])
        time = np.where(np.isnan(values), np.nan, columns)
        time -= observed_mean(time, axis=1)[:, None]
        slope = ratio(observed_mean(time * values, axis=1), observed_mean(time**2, axis=1))
        slope = np.nan_to_num(slope)[:, None]
        rest = values - slope * columns
        floor = np.fmin.reduce(rest, axis=1, keepdims=True)
        return cls(floor, slope, np.fmax.reduce(rest, axis=1, keepdims=True) - floor)

    def apply(self, values: Floats) -> Floats:
        """A series that is a straight line becomes 0."""
        rest = values - self.floor - self.slope * np.arange(values.shape[1])
        return np.asarray(rest / np.where(self.span > 0, self.span, 1))

    def undo(self, scaled: Floats, *, start: int) -> Floats:
        """Back to the series' units, for (..., series, time) that begins at column `start`."""
        columns = start + np.arange(scaled.shape[-1])
        return np.asarray(scaled * self.span + self.floor + self.slope * columns)
