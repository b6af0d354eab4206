"""Keras losses on a network's output, weighted so that an error counts as it does in MASE."""

from typing import NamedTuple

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.recurrent.backend import keras, tf
from rollcast.forecasting.models.recurrent.views import Views

MISS_LIMIT = 50.0
WEIGHT_LIMIT = 20.0
# Absolute error gives the median. That is the mean unless noise is large beside the level, so
# the squared part of the loss widens with their ratio, until it is all that a sparse series has.
HUBER_FLOOR, HUBER_GROWTH, HUBER_LIMIT = 0.1, 8.0, 10.0

_LOSSES = {
    "huber": keras.losses.huber,
    "mse": keras.losses.mean_squared_error,
    "mae": keras.losses.mean_absolute_error,
    "mape": lambda *pair: keras.losses.mean_absolute_percentage_error(*pair) / 100,
    "poisson": lambda goal, rate: keras.losses.poisson(goal, tf.nn.softplus(20 * rate) / 20),
}


class Goals(NamedTuple):
    """The loss is `weight` times that of `(start + output) / unit` against `goal`."""

    start: Floats
    unit: Floats
    goal: Floats
    weight: Floats


def goals_for(loss: str, views: Views, targets: Floats) -> Goals:
    """From (examples, block) targets in the views' units. NaN ones get no weight."""
    miss = np.clip(np.nan_to_num(targets - views.anchor), -MISS_LIMIT, MISS_LIMIT)
    level = np.nan_to_num(views.centre / np.where(views.scale > 0, views.scale, 1))[:, None]
    weight = ~np.isnan(targets) / views.change[:, None]
    start, unit = np.zeros_like(level), np.ones_like(level)
    if loss == "huber":
        noise = views.noise[:, None]
        width = HUBER_FLOOR + HUBER_GROWTH * (noise / (np.abs(level) + 0.1)) ** 2
        width = np.minimum(width, HUBER_LIMIT)
        unit = noise * width
        weight = weight * unit * np.hypot(1, width)
    elif loss in ("mape", "poisson"):
        # These depend on where zero is. MAPE is undefined there, and Poisson below it.
        start = level + views.anchor
        actual = np.round(level + targets, 6)
        weight = weight * (actual != 0 if loss == "mape" else actual >= 0)
    return Goals(start, unit, (start + miss) / unit, np.minimum(weight, WEIGHT_LIMIT))


def member_losses(loss: str, output: tf.Tensor, goals: Goals) -> tf.Tensor:
    """(members, batch, block) -> (members,)."""
    forecast = (output + goals.start) / goals.unit
    each = _LOSSES[loss](goals.goal[..., None], forecast[..., None])
    return tf.reduce_mean(each * goals.weight, axis=[1, 2])
