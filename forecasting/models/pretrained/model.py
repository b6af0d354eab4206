"""The model `pretrained`: the shipped network, fine-tuned on panels that are large enough."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean
from rollcast.forecasting.models.pretrained.features import features_at
from rollcast.forecasting.models.pretrained.lags import memory, reach
from rollcast.forecasting.models.pretrained.network import LEVELS, MIDDLE, Weights, decode, encode
from rollcast.forecasting.models.pretrained.own_examples import example_count, own_examples
from rollcast.forecasting.models.pretrained.siblings import learn_siblings, sibling_seasons
from rollcast.forecasting.models.protocol import Fitted, Model, State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.timeline import Timeline

WEIGHTS = Path(__file__).with_name("weights.npz")
CHUNK_FORECASTS = 3_072
# Of a series' average. Less than this, with next to no chance of a sale, is closed or discontinued.
NEGLIGIBLE = 0.05
FEWEST_EXAMPLES, EXAMPLES, PASSES = 1_500, 15_000, 1


@cache
def shipped_weights() -> Weights:
    with np.load(WEIGHTS) as stored:
        return dict(stored)


class Pretrained(Model):
    name = "pretrained"

    fine_tune: bool = True

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        return next(self.fit_rolling(panel, [panel.length], horizon=horizon, seed=seed)).state

    def fit_rolling(
        self, panel: Panel, cutoffs: Sequence[int], *, horizon: int, seed: int
    ) -> Iterator[Fitted]:
        """Each cutoff goes on from the weights of the one before."""
        weights, curve, rng = _singles(shipped_weights()), np.empty(0), np.random.default_rng(seed)
        for cutoff in cutoffs:
            past = panel.until(cutoff)
            siblings = learn_siblings(past)
            if self.fine_tune and example_count(past, horizon) >= FEWEST_EXAMPLES:
                # TensorFlow takes seconds to load.
                from rollcast.forecasting.models.pretrained.fine_tuning import fine_tuned

                count = EXAMPLES // len(cutoffs)
                examples = own_examples(
                    past, weights, siblings, horizon=horizon, count=count, rng=rng
                )
                weights, losses = fine_tuned(weights, examples, PASSES, rng)
                curve = np.append(curve, losses)
            halves = {name: array.astype(np.float16) for name, array in weights.items()}
            yield Fitted(self, {"weights": halves, "siblings": siblings, "loss": curve})

    def forecast(self, state: State, panel: Panel, horizon: int) -> Forecast:
        weights = _singles(state["weights"])
        steps = np.arange(1, horizon + 1)
        siblings = sibling_seasons(state["siblings"], panel)
        beyond = np.sqrt(np.maximum(steps / reach(panel.timeline), 1))[:, None]

        def part(rows: slice) -> Forecast:
            values = _within_sight(panel.values[rows], panel.timeline)
            features = features_at(values, panel.timeline, steps, siblings[rows])
            summary = encode(weights, features.window, features.traits)
            scaled = decode(weights, summary, features.moves, features.cues)
            mean, quantiles = _exact(features.values(scaled), values[:, -memory(panel.timeline) :])
            middle = quantiles[..., [MIDDLE]]
            return Forecast(mean, middle + beyond * (quantiles - middle), LEVELS)

        parts = chunks(len(panel), max(CHUNK_FORECASTS // horizon, 1))
        return Forecast.joined(map_threads(part, parts))


def _singles(weights: Weights) -> Weights:
    """Weights are stored in half precision."""
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _within_sight(values: Floats, timeline: Timeline) -> Floats:
    """A series that has been silent for very long is moved closer, by whole cycles."""
    silences, cycle = np.isnan(values[:, ::-1]).argmin(axis=1), timeline.whole_cycles[-1]
    shifts = (silences - memory(timeline) // 2) // cycle * cycle
    if (shifts > 0).any():
        return np.stack([np.roll(*row) for row in zip(values, shifts.clip(0), strict=True)])
    return values


def _exact(outputs: Floats, history: Floats) -> tuple[Floats, Floats]:
    """The mean and the quantiles. A network comes near to zero or to a constant, never onto it."""
    mean, quantiles = outputs[..., -1], outputs[..., :-1]
    least, most = (f.reduce(history, axis=1, keepdims=True) for f in (np.fmin, np.fmax))
    # What is nearer to zero than to any sale ever made is zero.
    smallest = np.where(history > 0, history, np.inf).min(axis=1, keepdims=True)
    quantiles = np.where(
        (least == 0)[..., None] & (2 * quantiles < smallest[..., None]), 0, quantiles
    )
    negligible = mean < NEGLIGIBLE * observed_mean(history, axis=1)[:, None]
    mean = np.where(negligible & (quantiles[..., LEVELS.index(0.9)] == 0), 0, mean)
    return np.where(least == most, least, mean), quantiles
