"""The network: it reads a window, then corrects one forecast and moves it toward others.

    forecast = anchor + correction + sum over rivals of gate * (rival - anchor)

Each gate runs in a straight line from the first step to the last.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.recurrent.backend import as_tensor, tf
from rollcast.forecasting.models.recurrent.cells import (
    Cell,
    Tensors,
    Weights,
    cell_weights,
    dense,
    dense_weights,
    layer,
)
from rollcast.forecasting.models.recurrent.views import Views

INPUT_LIMIT = 8.0
LATEST_VALUES = 6


@dataclass(frozen=True)
class Architecture:
    """Without a `cell` it is feed-forward. A recurrent step reads `patch` values at once."""

    cell: Cell | None
    width: int
    depth: int
    patch: int
    shift: bool

    def inputs(self, views: Views) -> list[Floats]:
        """The arrays that `forward` takes, without their member axis."""
        (count, window), rivals = views.window.shape, views.rivals.astype(np.float32)
        patches = views.window.reshape(count, window // self.patch, self.patch)
        unknown = np.isnan(patches).mean(axis=2, keepdims=True, dtype=np.float32)
        steps = np.concatenate([np.nan_to_num(patches), unknown], axis=2)
        context = [
            views.traits,
            views.anchor,
            rivals.mean(axis=2),
            np.log(np.abs(rivals).mean(axis=2) + 0.05) / 2,
            np.nan_to_num(views.window[:, -min(self.patch, LATEST_VALUES) :]),
        ]
        arrays = (steps, np.hstack(context), rivals)
        return [np.clip(array, -INPUT_LIMIT, INPUT_LIMIT) for array in arrays]

    def start(self, inputs: list[Floats], generators: Sequence[np.random.Generator]) -> Weights:
        """Weights for one member a generator. Untrained, they give the anchor itself."""
        (_, length, features), (_, context), (_, rivals, block) = (a.shape for a in inputs)
        weights: Weights = {}
        reading = features if self.cell else length * features
        for name in map(str, range(self.depth)):
            if self.cell:
                weights |= cell_weights(self.cell, generators, reading, self.width, name=name)
            else:
                weights |= dense_weights(generators, reading, self.width, name=name)
            reading = self.width
        weights |= dense_weights(generators, reading + context, 2 * self.width, name="hidden")
        output = dense_weights(generators, 2 * self.width, block + 2 * rivals, name="output")
        return weights | {name: np.zeros_like(array) for name, array in output.items()}

    def forward(
        self, weights: Tensors, steps: tf.Tensor, context: tf.Tensor, rivals: tf.Tensor
    ) -> tf.Tensor:
        """What to add to the anchor, (members, batch, block)."""
        leading, (count, block) = tf.unstack(tf.shape(context)[:2]), rivals.shape[2:]
        if not self.cell:
            steps = tf.reshape(steps, [*leading, steps.shape[2] * steps.shape[3]])
        for level in range(self.depth):
            if self.cell:
                last = level == self.depth - 1
                steps = layer(self.cell, weights, name=str(level), last_only=last)(steps)
            else:
                steps = tf.nn.relu(dense(weights, steps, name=str(level)))
        hidden = tf.nn.relu(dense(weights, tf.concat([steps, context], axis=2), name="hidden"))
        correction, gates = tf.split(dense(weights, hidden, name="output"), [block, 2 * count], 2)
        if not self.shift:
            # Series share their good and bad years, so a panel's average miss seldom repeats.
            correction -= tf.reduce_mean(correction, axis=2, keepdims=True)
        pull, tilt = tf.unstack(tf.reshape(gates, [*leading, 2, count]) @ rivals, axis=2)
        return correction + pull + tilt * np.linspace(-1, 1, block, dtype=np.float32)

    def forecast(self, weights: Weights, views: Views) -> Floats:
        """The members' mean, in the data's units, (origins, block)."""
        members = len(weights["output_bias"])
        inputs = [as_tensor(np.broadcast_to(a, (members, *a.shape))) for a in self.inputs(views)]
        added = self.forward({name: as_tensor(w) for name, w in weights.items()}, *inputs)
        scaled = views.anchor + added.numpy().mean(axis=0)
        return views.centre[:, None] + views.scale[:, None] * scaled
