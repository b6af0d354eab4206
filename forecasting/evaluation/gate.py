"""Keeps the blend near the pre-trained network, so that no member can carry a series away.

A backtest cannot teach the weights what a smoother makes of a large order in the last month, since
none of its windows ends with one. The network has seen many.
"""

from dataclasses import dataclass

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, ratio
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import NARROW
from rollcast.forecasting.series.forecast import BASE, Forecast
from rollcast.forecasting.series.outliers import departures

LEAST_LEEWAY, USUAL_MULTIPLE, STEEPNESS = 1.0, 3, 4
# No record earns trust just after an outlier.
JOLTED_LEEWAY, JOLTED_PERIODS = 0.35, 2


@dataclass(frozen=True)
class Gate:
    """At a distance of `leeway` from the network, a series keeps half of the blend."""

    leeway: float

    @classmethod
    def learn(cls, blended: Forecast, guide: Forecast) -> "Gate":
        """A blend that usually differs from the network has earned the right to, by its weights."""
        distances = _distance(blended, guide)
        known = distances[np.isfinite(distances)]
        return cls(max(LEAST_LEEWAY, USUAL_MULTIPLE * float(np.median(known)) if known.size else 0))

    def passed(self, blended: Forecast, guide: Forecast, tried: Bools, jolted: Bools) -> Forecast:
        """A series whose weights no backtest has `tried`, such as a young one, keeps none of it."""
        leeway = np.where(jolted, JOLTED_LEEWAY, self.leeway)
        kept = tried / (1 + (_distance(blended, guide).clip(max=1e9) / leeway) ** STEEPNESS)
        mean = guide.mean + kept[..., None] * (blended.mean - guide.mean)
        # A closed hour or a discontinued item is exactly zero.
        mean[guide.mean == 0] = 0
        return blended.moved_to(np.where(np.isnan(mean), blended.mean, mean), part=BASE)


def just_jolted(panel: Panel) -> Bools:
    recent = panel.values[:, -4 * max(panel.season, 12) :]
    return np.asarray(departures(recent, season=panel.season, last=JOLTED_PERIODS).any(axis=1))


def _distance(blended: Forecast, guide: Forecast) -> Floats:
    """For each series, in half-widths of the network's 80% interval."""
    low, high = guide.interval(NARROW)
    gap = np.abs(blended.mean - guide.mean).sum(axis=-1)
    return ratio(gap, (high - low).sum(axis=-1) / 2 + 1e-9 * gap)
