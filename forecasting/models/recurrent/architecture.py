"""The network: it reads a window, then corrects one forecast and moves it toward others.

    forecast = anchor + correction + sum over rivals of gate * (rival - anchor) + lift

Each gate runs in a straight line from the first step to the last. The lift is what a step's
drivers add, less what those of the latest periods added, which the anchor already holds.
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
from rollcast.forecasting.models.recurrent.driver_views import RECENT, DriverViews
from rollcast.forecasting.models.recurrent.views import Views

INPUT_LIMIT = 8.0
LATEST_VALUES = 6
LIFT_UNITS = 8
LIFT_GAIN = 0.1


@dataclass(frozen=True)
class Architecture:
    """Without a `cell` it is feed-forward. A recurrent step reads `patch` values at once.

    `prices` are the positions of the drivers that may only lower a forecast as they rise.
    """

    cell: Cell | None
    width: int
    depth: int
    patch: int
    shift: bool
    prices: tuple[int, ...] = ()

    def inputs(self, views: Views, drivers: DriverViews | None) -> list[Floats]:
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
        arrays = [steps, np.hstack(context), rivals]
        if drivers is not None:
            # Each step also reads where the drivers stood, and how the values went with them.
            past = drivers.past.reshape(*patches.shape, drivers.past.shape[2])
            together = np.einsum("osp,ospd->osd", steps[..., :-1], past) / self.patch
            arrays[0] = np.concatenate([steps, past.mean(axis=2), together], axis=2)
            arrays.append(drivers.periods)
        return [np.clip(array, -INPUT_LIMIT, INPUT_LIMIT) for array in arrays]

    def start(self, inputs: list[Floats], generators: Sequence[np.random.Generator]) -> Weights:
        """Weights for one member a generator. Untrained, they give the anchor, or very nearly."""
        (_, length, features), (_, context), (_, rivals, block) = (a.shape for a in inputs[:3])
        weights: Weights = {}
        own = self.patch + 1
        reading = own if self.cell else length * own
        for name in map(str, range(self.depth)):
            if self.cell:
                weights |= cell_weights(self.cell, generators, reading, self.width, name=name)
            else:
                weights |= dense_weights(generators, reading, self.width, name=name)
            reading = self.width
        # Past drivers start with no say, so they change a forecast only as far as they earn it.
        first = weights["0_kernel"]
        padded = np.pad(
            first.reshape(len(first), -1, own, first.shape[2]),
            ((0, 0), (0, 0), (0, features - own), (0, 0)),
        )
        weights["0_kernel"] = padded.reshape(len(first), -1, first.shape[2])
        weights |= dense_weights(generators, reading + context, 2 * self.width, name="hidden")
        output = dense_weights(generators, 2 * self.width, block + 2 * rivals, name="output")
        for periods in inputs[3:]:
            weights |= self._lift_weights(generators, periods.shape[2])
        return weights | _zeroed(output)

    def _lift_weights(self, generators: Sequence[np.random.Generator], features: int) -> Weights:
        """The units that subtract start as copies of those that add, so that they cancel."""
        kernel = dense_weights(generators, features, LIFT_UNITS, name="lift")["lift_kernel"]
        # Not zero, where an absolute value has no gradient.
        kernel[:, self.prices] = 0.01
        weights = {"lift_kernel": np.tile(kernel, 2)}
        for name in ("state", "gain"):
            weights |= _zeroed(dense_weights(generators, 2 * self.width, 2 * LIFT_UNITS, name=name))
        return weights

    def forward(
        self,
        weights: Tensors,
        steps: tf.Tensor,
        context: tf.Tensor,
        rivals: tf.Tensor,
        periods: tf.Tensor | None = None,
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
        added = correction + pull + tilt * np.linspace(-1, 1, block, dtype=np.float32)
        return added if periods is None else added + self._lift(weights, hidden, periods)

    def _lift(self, weights: Tensors, hidden: tf.Tensor, periods: tf.Tensor) -> tf.Tensor:
        """One small layer for all periods. Half of its units add, and half subtract.

        A price can then be kept to its sign in each unit. -> (members, batch, block).
        """
        (members, batch), (length, features) = tf.unstack(tf.shape(hidden)[:2]), periods.shape[2:]
        signs = np.repeat(np.array([1, -1], np.float32), LIFT_UNITS)
        is_price = np.isin(np.arange(features), self.prices)[:, None]
        kernel = weights["lift_kernel"]
        kernel = tf.where(is_price, -signs * tf.abs(kernel), kernel)
        units = tf.reshape(periods, [members, batch * length, features]) @ kernel
        units = tf.reshape(units, [members, batch, length, len(signs)])
        units = tf.nn.relu(units + dense(weights, hidden, name="state")[:, :, None])
        gains = signs * tf.nn.softplus(dense(weights, hidden, name="gain")) * LIFT_GAIN
        lifts = (units @ gains[..., None])[..., 0]
        return lifts[..., RECENT:] - tf.reduce_mean(lifts[..., :RECENT], axis=2, keepdims=True)

    def forecast(self, weights: Weights, views: Views, drivers: DriverViews | None) -> Floats:
        """The members' mean, in the data's units, (origins, block)."""
        members = len(weights["output_bias"])
        inputs = [
            as_tensor(np.broadcast_to(a, (members, *a.shape))) for a in self.inputs(views, drivers)
        ]
        added = self.forward({name: as_tensor(w) for name, w in weights.items()}, *inputs)
        scaled = views.anchor + added.numpy().mean(axis=0)
        return views.centre[:, None] + views.scale[:, None] * scaled


def _zeroed(weights: Weights) -> Weights:
    return {name: np.zeros_like(array) for name, array in weights.items()}
