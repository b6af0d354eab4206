"""Intermittent multiple aggregation: demand is less erratic when it is summed over longer spans."""

from typing import Annotated

import numpy as np
from pydantic import Field

from rollcast.forecasting.arrays import Floats, Ints, observed_mean
from rollcast.forecasting.kernels import kernel
from rollcast.forecasting.models.protocol import Model, State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads

# Weights of the latest period. Each series averages those whose memory fits in its history.
SMOOTHING = (0.3, 0.2, 0.1, 0.05, 0.02, 0.01, 0.005, 0.002)
MIN_MEMORIES = 1.5
# Squared errors of sparse demand are far from normal, so their likelihood is overconfident.
TEMPERATURE = 6.0
MIN_DRIFT_HISTORY = 6
DRIFT_ORIGINS = 8
DRIFT_SERIES = 5_000
DRIFT_BOUNDS = (0.8, 1.2)
# The evidence for no drift, in demands. It keeps a handful of series from showing one by chance.
PRIOR_DEMANDS = 300
CHUNK_SERIES = 4_096


class IMAPA(Model):
    """The mean of exponentially smoothed rates, one for each span of aggregation."""

    name = "imapa"

    spans: tuple[Annotated[int, Field(ge=1, le=1_000)], ...] = Field(
        default=(1, 2, 3, 4, 6), min_length=1
    )
    """Periods that are summed together."""

    drift: bool = True
    """Scale sparse series by how their past forecasts fared in total, as when a range ages."""

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        values = panel.values[panel.sparse & (panel.values > 0).any(axis=1)]
        if not (self.drift and len(values)):
            return {"drift": 1.0}
        values = values[:: -(-len(values) // DRIFT_SERIES)]
        # In units of a typical demand, with the very largest items held down so that none rules.
        sizes = observed_mean(np.where(values > 0, values, np.nan), axis=1)
        values = values / (sizes.mean() * np.maximum(sizes / np.quantile(sizes, 0.99), 1))[:, None]
        reach = max(2 * horizon, panel.season)
        origins = np.linspace(
            max(panel.length - reach, MIN_DRIFT_HISTORY), panel.length, DRIFT_ORIGINS + 1
        )
        # Overlapping windows count each demand several times, so the prior does too.
        actual = expected = PRIOR_DEMANDS * np.maximum(DRIFT_ORIGINS * horizon / reach, 1)
        for origin in np.unique(origins[origins < panel.length].astype(int)):
            ahead = values[:, origin : origin + horizon]
            rates = self._rates(values[:, :origin])
            actual += np.nansum(ahead[~np.isnan(rates)])
            expected += np.nansum(rates * (~np.isnan(ahead)).sum(axis=1))
        return {"drift": float(np.clip(actual / expected, *DRIFT_BOUNDS))}

    def forecast(self, state: State, panel: Panel, horizon: int) -> Floats:
        rates = self._rates(panel.values) * np.where(panel.sparse, state["drift"], 1)
        return rates[:, None].repeat(horizon, axis=1)

    def _rates(self, values: Floats) -> Floats:
        rates, spans = np.empty(len(values)), np.array(self.spans)
        decays = (1 - np.array(SMOOTHING)) ** spans[:, None]

        def fill(rows: slice) -> None:
            work = np.empty((3, len(SMOOTHING)))
            _mean_rates(np.ascontiguousarray(values[rows]), spans, decays, work, rates[rows])

        map_threads(fill, chunks(len(values), CHUNK_SERIES))
        return rates


@kernel
def _mean_rates(values: Floats, spans: Ints, decays: Floats, work: Floats, rates: Floats) -> None:
    for row in range(len(values)):
        series, count, usable = values[row], 0, 0
        for t in range(len(series)):
            count += not np.isnan(series[t])
        for smoothing in SMOOTHING:
            usable += smoothing * count >= MIN_MEMORIES
        total = 0.0
        for index in range(len(spans) if count else 0):
            total += _rate(series, spans[index], decays[index], max(usable, 1), work)
        rates[row] = total / len(spans) if count else np.nan


@kernel
def _rate(series: Floats, span: int, decays: Floats, usable: int, work: Floats) -> float:
    """Discounted means of buckets that end with the series, averaged by likelihood."""
    work[:] = 0
    level, evidence, squares = work[0], work[1], work[2]
    buckets = 0
    for stop in range((len(series) - 1) % span + 1, len(series) + 1, span):
        total, seen = 0.0, 0
        for t in range(max(stop - span, 0), stop):
            if not np.isnan(series[t]):
                total += series[t]
                seen += 1
        if not seen:
            continue
        for k in range(usable):
            error = total / seen - level[k]
            squares[k] += seen * error**2 if buckets else 0.0
            evidence[k] = decays[k] * evidence[k] + seen
            level[k] += seen * error / evidence[k]
        buckets += 1
    least = np.inf
    for k in range(usable):
        least = min(least, squares[k])
    rate = weights = 0.0
    for k in range(usable):
        weight = (least / squares[k]) ** ((buckets - 1) / 2 / TEMPERATURE) if least > 0 else 1.0
        rate += weight * level[k]
        weights += weight
    return rate / weights
