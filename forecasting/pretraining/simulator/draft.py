"""A batch of histories in the making, and the random draws that the families share."""

from dataclasses import dataclass, field

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.kernels import kernel
from rollcast.forecasting.timeline import Timeline

# Hours are given a short year, so that their level moves within the weeks that a history spans.
_PER_YEAR = {"hourly": 1500, "daily": 365, "weekly": 52, "monthly": 12, "quarterly": 4, "yearly": 1}


@dataclass(eq=False)
class Draft:
    """Families add to `logs`. After `values` are made from those, later families change them.

    Attributes:
        origin: The first column of the future. Events begin before it, and may last beyond it.
        volatility: Each series' noise as a share of its level, (series, 1).
        seasonal: The part of `logs` that repeats, which similar series would share.
    """

    rng: np.random.Generator
    timeline: Timeline
    origin: int
    volatility: Floats
    logs: Floats
    seasonal: Floats
    values: Floats = field(init=False)

    @property
    def length(self) -> int:
        return self.logs.shape[1]

    @property
    def per_year(self) -> int:
        return _PER_YEAR.get(self.timeline.frequency, max(self.timeline.season, 12))

    def some(self, share: float) -> Ints:
        """About this share of the rows."""
        return np.flatnonzero(self.rng.random(len(self.logs)) < share)

    def chance(self, rows: Ints, share: float) -> Floats:
        """1 for about this share of `rows` and 0 for the others, (rows, 1)."""
        return (self.rng.random((len(rows), 1)) < share).astype(np.float32)

    def between(self, rows: Ints, low: float, high: float) -> Floats:
        return self.rng.uniform(low, high, (len(rows), 1)).astype(np.float32)

    def scale(self, rows: Ints, low: float, high: float) -> Floats:
        """Evenly spread in logarithm, (rows, 1)."""
        return np.exp(self.between(rows, np.log(low), np.log(high)))

    def normal(self, rows: Ints, columns: int = 1) -> Floats:
        return self.rng.standard_normal((len(rows), columns), dtype=np.float32)

    def surprises(self, rows: Ints, heavy_share: float = 0.0) -> Floats:
        """Independent noise of about unit size, (rows, time). In some rows it has heavy tails."""
        noise = self.normal(rows, self.length)
        bend = self.chance(rows, heavy_share) * self.between(rows, 0.05, 0.4)
        return noise * (1 + bend * noise * noise) / (1 + 2.5 * bend)

    def wander(self, rows: Ints, memory: Floats, heavy_share: float = 0.0) -> Floats:
        """Noise of unit size that forgets its past over `memory` periods, (rows, time)."""
        return remembered(self.surprises(rows, heavy_share), np.exp(-1 / memory[:, 0]))

    def since_event(self, rows: Ints) -> Floats:
        """Periods since an event, (rows, time). Most events are recent, where they matter most."""
        age = self.scale(rows, 1, self.origin + 1)
        age = np.where(self.chance(rows, 0.35), self.between(rows, 1, self.origin + 1), age)
        return np.arange(self.length, dtype=np.float32) - (self.origin - np.floor(age))


@kernel
def remembered(noise: Floats, kept: Floats) -> Floats:
    """An autoregression of each row, with the variance of its noise."""
    for row in range(len(noise)):
        fresh = np.sqrt(1 - kept[row] ** 2)
        for t in range(1, noise.shape[1]):
            noise[row, t] = kept[row] * noise[row, t - 1] + fresh * noise[row, t]
    return noise


@kernel
def smoothed(paths: Floats, spans: Floats) -> Floats:
    """Each row, exponentially smoothed over its span. A span of 0 changes nothing."""
    for row in range(len(paths)):
        for t in range(1, paths.shape[1]):
            paths[row, t] += (paths[row, t - 1] - paths[row, t]) * spans[row] / (1 + spans[row])
    return paths
