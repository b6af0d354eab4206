"""Fine-tuning on the user's panel. Only the decoder learns, so a history is encoded just once."""

from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.pretrained.examples import Examples
from rollcast.forecasting.models.pretrained.learner import Learner
from rollcast.forecasting.models.pretrained.network import Array, Weights, decode, initial_weights
from rollcast.forecasting.models.recurrent.backend import keras
from rollcast.forecasting.parallel import chunks

BATCH, PEAK_RATE = 192, 1.2e-3
_LOCK = Lock()


def fine_tuned(
    weights: Weights, examples: Examples, rng: np.random.Generator
) -> tuple[Weights, Floats]:
    """The decoder's weights after one pass over encoded examples, and the loss at each update."""
    order = rng.permutation(len(examples.known))
    batches = chunks(len(order), BATCH)
    rates = PEAK_RATE * np.linspace(1, 0, len(batches), endpoint=False)
    with _LOCK:
        learner = _learner()
        learner.restart(weights)
        losses = [
            learner.step(examples.take(order[rows]), rate)
            for rows, rate in zip(batches, rates, strict=True)
        ]
        return learner.weights(), np.array(losses)


@cache
def _learner() -> Learner:
    """Tracing a graph takes as long as fine-tuning, so one serves every fit."""
    shapes = initial_weights(np.random.default_rng(0))
    decoder = {name: array for name, array in shapes.items() if name.startswith("step")}
    return Learner(decoder, keras.optimizers.Adam(beta_1=0.8), _decoded)


def _decoded(weights: Weights, examples: Examples, xp: Any) -> Array:
    return decode(weights, examples.window, examples.moves, examples.cues, xp)
