"""The training loop of every TensorFlow model: one graph that updates all members together."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.models.recurrent.backend import as_tensor, compiled, keras, tf
from rollcast.forecasting.models.recurrent.cells import Weights

Optimiser = Literal["sgd", "momentum", "rmsprop", "adam"]

_OPTIMISERS = {
    "sgd": keras.optimizers.SGD,
    "momentum": lambda: keras.optimizers.SGD(momentum=0.9),
    "rmsprop": keras.optimizers.RMSprop,
    "adam": keras.optimizers.Adam,
}


class Trainer:
    """Traced on its first run, and reusable with weights of the same shapes. One for each thread.

    Args:
        loss: (weights, *batch, *constants) -> the loss of each member, (members,).
        clip: The largest norm of a member's gradient.
        decay: Weights are pulled to zero as if the loss held this much of their squares.
    """

    def __init__(
        self,
        loss: Callable[..., tf.Tensor],
        *,
        optimiser: Optimiser = "adam",
        clip: float | None = None,
        decay: float = 0.0,
    ) -> None:
        self._loss, self._clip, self._decay = loss, clip, decay
        self._optimiser = _OPTIMISERS[optimiser]()
        self._graph: Callable[..., tf.Tensor] | None = None

    def run(
        self,
        weights: Weights,
        data: Sequence[NDArray],
        rows: Ints,
        rates: float | Floats,
        *,
        constants: Sequence[NDArray] = (),
    ) -> tuple[Weights, Floats]:
        """Train from `weights` with a fresh optimiser. Returns weights, and loss (steps, members).

        Args:
            data: Arrays of examples, (examples, ...). The loss gets them as (members, batch, ...).
            rows: The examples in each batch, (steps, members, batch).
            rates: The learning rate, (steps,) or one for all.
            constants: Arrays that the loss gets whole. Their first axis may vary between runs.
        """
        # One vector a member, so that clipping and the optimiser cost a few operations in all.
        names = sorted(weights)
        packed = np.hstack([weights[name].reshape(len(weights[name]), -1) for name in names])
        shapes = {name: weights[name].shape for name in names}
        arguments = (
            as_tensor(packed),
            tf.constant(rows, tf.int32),
            as_tensor(np.broadcast_to(rates, len(rows)).astype(float)),
            [as_tensor(array) for array in data],
            [as_tensor(array) for array in constants],
        )
        if self._graph is None:
            self._graph = self._trace(shapes, arguments)
        packed, losses = self._graph(*arguments)
        return {k: v.numpy() for k, v in _unpack(packed, shapes).items()}, losses.numpy()

    def _trace(self, shapes: dict[str, tuple[int, ...]], arguments: tuple) -> Callable:
        optimiser, packed = self._optimiser, tf.Variable(arguments[0])
        optimiser.build([packed])
        members = packed.shape[0]

        def update(batch: list[tf.Tensor]) -> tf.Tensor:
            with tf.GradientTape() as tape:
                losses = self._loss(_unpack(packed, shapes), *batch)
            # The gradient of the sum: each member's own, as no two share a weight.
            gradient = tape.gradient(losses, packed)
            if self._decay:
                gradient += 2 * self._decay * packed
            if self._clip is not None:
                gradient = tf.clip_by_norm(gradient, self._clip, axes=[1])
            optimiser.apply([gradient], [packed])
            return losses

        def train(
            start: tf.Tensor, rows: tf.Tensor, rates: tf.Tensor, data: list, constants: list
        ) -> tuple[tf.Tensor, tf.Tensor]:
            packed.assign(start)
            for variable in optimiser.variables:
                variable.assign(tf.zeros(variable.shape, variable.dtype))

            def step(index: tf.Tensor, losses: tf.TensorArray) -> tuple:
                optimiser.learning_rate = rates[index]
                batch = [tf.gather(array, rows[index]) for array in data]
                return index + 1, losses.write(index, update([*batch, *constants]))

            count = tf.shape(rows)[0]
            losses = tf.TensorArray(tf.float32, count, element_shape=[members])
            _, losses = tf.while_loop(
                lambda index, _: index < count, step, (0, losses), parallel_iterations=1
            )
            return packed.read_value(), losses.stack()

        start, rows, *sized = arguments
        signature = [
            tf.TensorSpec.from_tensor(start),
            tf.TensorSpec([None, members, None], rows.dtype),
            *tf.nest.map_structure(lambda t: tf.TensorSpec([None, *t.shape[1:]], t.dtype), sized),
        ]
        return compiled(train, signature)


def _unpack(packed: tf.Tensor, shapes: dict[str, tuple[int, ...]]) -> dict[str, tf.Tensor]:
    pieces = tf.split(packed, [int(np.prod(shape[1:])) for shape in shapes.values()], axis=1)
    return {
        name: tf.reshape(piece, shapes[name]) for name, piece in zip(shapes, pieces, strict=True)
    }
