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

BATCH, PEAK_RATE = 192, 1.5e-3
# Halfway back to the old weights keeps what they knew of shocks that this panel never had.
KEPT = 0.5
_LOCK = Lock()


def fine_tuned(
    weights: Weights, examples: Examples, passes: int, rng: np.random.Generator
) -> tuple[Weights, Floats]:
    """The weights after training, and the loss at each update. Windows are already encoded."""
    order = np.concatenate([rng.permutation(len(examples.known)) for _ in range(passes)])
    batches = chunks(len(order), BATCH)
    rates = PEAK_RATE * np.linspace(1, 0, len(batches), endpoint=False)
    with _LOCK:
        learner = _learner()
        learner.restart(weights)
        losses = [
            learner.step(examples.take(order[rows]), rate)
            for rows, rate in zip(batches, rates, strict=True)
        ]
        tuned = learner.weights()
    return weights | {k: weights[k] + KEPT * (tuned[k] - weights[k]) for k in tuned}, np.array(
        losses
    )


@cache
def _learner() -> Learner:
    """Tracing a graph takes as long as fine-tuning, so one serves every fit."""
    shapes = initial_weights(np.random.default_rng(0))
    decoder = {name: array for name, array in shapes.items() if name.startswith("step")}
    return Learner(decoder, keras.optimizers.Adam(beta_1=0.8), _decoded)


def _decoded(weights: Weights, examples: Examples, xp: Any) -> Array:
    return decode(weights, examples.window, examples.moves, examples.cues, xp)
