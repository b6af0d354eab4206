"""What the network is trained on, and the loss: the same for pre-training and fine-tuning."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.models.pretrained.features import features_at
from rollcast.forecasting.models.pretrained.network import LEVELS, Array
from rollcast.forecasting.timeline import Timeline

STEPS = 6
FARTHEST_TARGET = 300
MEAN_EMPHASIS = 2.0
_LEVELS = np.array(LEVELS, np.float32)
# The loss at an outer level is small by nature, and would be neglected.
_EMPHASIS = (4 * _LEVELS * (1 - _LEVELS)) ** -0.3


class Examples(NamedTuple):
    """Features, and what followed in their units. `known` is 0 where nothing did."""

    window: Floats
    traits: Floats
    moves: Floats
    cues: Floats
    anchor: Floats
    noise: Floats
    targets: Floats
    known: Floats

    def take(self, rows: Ints | slice) -> "Examples":
        return Examples(*(array[rows] for array in self))


def examples_at(
    values: Floats, origin: int, timeline: Timeline, steps: Ints, siblings: Floats
) -> Examples:
    """The series as they were before column `origin`, with the values at these steps (from 1)."""
    features = features_at(values[:, :origin], timeline, steps, siblings)
    targets = features.scaled(values[:, origin - 1 + steps])
    known = np.isfinite(targets).astype(np.float32)
    targets = targets.clip(-FARTHEST_TARGET, FARTHEST_TARGET)
    doubles = (features.anchor, features.noise[:, None], targets)
    anchor, noise, targets = (np.nan_to_num(array).astype(np.float32) for array in doubles)
    return Examples(*features[:4], anchor, noise, targets, known)


def drawn_steps(rng: np.random.Generator, furthest: int) -> Ints:
    """Spread over the horizon, and closer together at its start."""
    return 1 + (furthest * ((np.arange(STEPS) + rng.random(STEPS)) / STEPS) ** 1.4).astype(int)


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def pinball(outputs: Array, examples: Examples, xp: Any = np) -> Array:
    """The quantile loss of each step, (rows, steps)."""
    errors = examples.targets[..., None] - outputs[..., :-1]
    losses = _EMPHASIS * xp.maximum(_LEVELS * errors, (_LEVELS - 1) * errors)
    return examples.known * xp.mean(losses, axis=-1)


def score(outputs: Array, examples: Examples, xp: Any = np) -> Array:
    """The logarithm of each row's quantile loss. In a mean of these, every series counts alike."""
    return xp.log(xp.mean(pinball(outputs, examples, xp), axis=1) + 0.1)


def loss(outputs: Array, examples: Examples, xp: Any) -> Array:
    """Errors count in widths of the forecast's own intervals, so easy series teach as hard ones do.

    The mean is judged by squared error in the series' own units, where forecasts are added up.
    An error far wider than the 95% interval counts only in proportion, so that none takes over.
    """

    def amounts(scaled: Array) -> Array:
        return xp.sinh(xp.clip(examples.anchor + examples.noise * scaled, -15, 15))

    fixed = xp.stop_gradient(outputs)
    width = fixed[..., LEVELS.index(0.9)] - fixed[..., LEVELS.index(0.1)] + 0.6
    low, high = (fixed[..., LEVELS.index(level)] for level in (0.025, 0.975))
    span = 1.5 * (amounts(high + 0.5) - amounts(low - 0.5)) + 1e-6
    miss = xp.abs(amounts(examples.targets) - amounts(outputs[..., -1])) / span
    squared = examples.known * xp.minimum(miss, 1) * (2 * miss - xp.minimum(miss, 1))
    return xp.mean(pinball(outputs, examples, xp) / width + MEAN_EMPHASIS * squared)
