"""The model `pretrained`: the shipped network, fine-tuned on panels that are large enough."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.pretrained.corrections import corrected
from rollcast.forecasting.models.pretrained.features import features_at
from rollcast.forecasting.models.pretrained.jolts import jolts, without_a_last_collapse
from rollcast.forecasting.models.pretrained.lags import memory, reach
from rollcast.forecasting.models.pretrained.network import LEVELS, MIDDLE, Weights, decode, encode
from rollcast.forecasting.models.pretrained.own_examples import example_count, own_examples
from rollcast.forecasting.models.pretrained.past_shocks import without_past_shocks
from rollcast.forecasting.models.pretrained.siblings import learn_siblings, sibling_seasons
from rollcast.forecasting.models.protocol import Fitted, Model, State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.timeline import Timeline

WEIGHTS = Path(__file__).with_name("weights.npz")
CHUNK_FORECASTS = 3_072
LONGEST_SILENCE = 12
FEWEST_EXAMPLES = 1_500
# For the last fit, and as many again for all the fits of a backtest together.
EXAMPLES = 7_500


@cache
def shipped_weights() -> Weights:
    with np.load(WEIGHTS) as stored:
        return dict(stored)


class Pretrained(Model):
    """A fine-tuned state also has a `decoder`, for series whose jolt is at most `largest_jolt`.

    It lies halfway between the shipped and the fine-tuned weights, as a panel's few years mislead.
    """

    name = "pretrained"

    fine_tune: bool = True

    def learn(self, panel: Panel, *, horizon: int, seed: int) -> State:
        return next(self.fit_rolling(panel, [panel.length], horizon=horizon, seed=seed)).state

    def fit_rolling(
        self, panel: Panel, cutoffs: Sequence[int], *, horizon: int, seed: int
    ) -> Iterator[Fitted]:
        """Each cutoff goes on from the weights of the one before."""
        weights, rng = _singles(shipped_weights()), np.random.default_rng(seed)
        tuning: State = {}
        for cutoff in cutoffs:
            past = panel.until(cutoff)
            siblings = learn_siblings(past)
            if self.fine_tune and example_count(past, horizon) >= FEWEST_EXAMPLES:
                # TensorFlow takes seconds to load.
                from rollcast.forecasting.models.pretrained.fine_tuning import fine_tuned

                count = EXAMPLES if cutoff == cutoffs[-1] else EXAMPLES // (len(cutoffs) - 1)
                examples, jolt = own_examples(
                    past, weights, siblings, horizon=horizon, count=count, rng=rng
                )
                decoder, losses = fine_tuned(weights, examples, rng)
                weights |= decoder
                tuning = {
                    "decoder": {k: (v + shipped_weights()[k]) / 2 for k, v in decoder.items()},
                    "largest_jolt": jolt,
                    "loss": np.append(tuning.get("loss", []), losses),
                }
            yield Fitted(self, {"weights": shipped_weights(), "siblings": siblings, **tuning})

    def forecast(self, state: State, panel: Panel, horizon: int) -> Forecast:
        state = state | {"weights": _singles(state["weights"])}
        siblings = sibling_seasons(state["siblings"], panel)
        mean = np.empty((len(panel), horizon))
        quantiles = np.empty((*mean.shape, len(LEVELS)))

        def fill(rows: slice) -> None:
            part = _forecast(state, panel.values[rows], siblings[rows], panel.timeline, horizon)
            mean[rows], quantiles[rows] = part.mean, part.quantiles

        map_threads(fill, chunks(len(panel), max(CHUNK_FORECASTS // horizon, 1)))
        return Forecast(mean, quantiles, LEVELS)


def _forecast(
    state: State, values: Floats, siblings: Floats, timeline: Timeline, horizon: int
) -> Forecast:
    values, steps = _within_sight(values, timeline), np.arange(1, horizon + 1)
    calm = without_past_shocks(without_a_last_collapse(values, timeline), timeline)
    features = features_at(
        calm, timeline.starting(values.shape[1] - calm.shape[1]), steps, siblings
    )
    summary = encode(state["weights"], features.window, features.traits)
    usual = jolts(values, timeline.season) <= state.get("largest_jolt", -1)
    scaled = np.empty((len(values), horizon, len(LEVELS) + 1))
    for rows, decoder in ((usual, "decoder"), (~usual, "weights")):
        if rows.any():
            scaled[rows] = decode(
                state[decoder], summary[rows], features.moves[rows], features.cues[rows]
            )
    mean, quantiles = corrected(features.values(scaled), values[:, -memory(timeline) :], siblings)
    middle, beyond = quantiles[..., [MIDDLE]], np.sqrt(np.maximum(steps / reach(timeline), 1))
    return Forecast(mean, middle + beyond[:, None] * (quantiles - middle), LEVELS)


def _singles(weights: Weights) -> Weights:
    """Weights are stored in half precision."""
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _within_sight(values: Floats, timeline: Timeline) -> Floats:
    """A series that has been silent for long is moved closer, by whole seasons."""
    silences = np.isnan(values[:, ::-1]).argmin(axis=1)
    shifts = (silences - LONGEST_SILENCE) // timeline.season * timeline.season
    if (shifts > 0).any():
        return np.stack([np.roll(*row) for row in zip(values, shifts.clip(0), strict=True)])
    return values
