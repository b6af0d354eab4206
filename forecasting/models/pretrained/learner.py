"""Updates of the network's weights in TensorFlow, for pre-training and fine-tuning alike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rollcast.forecasting.models.pretrained.examples import Examples, loss, score
from rollcast.forecasting.models.pretrained.network import Array, Weights
from rollcast.forecasting.models.recurrent.backend import compiled, keras, tf

LARGEST_GRADIENT = 0.1


class Learner:
    """`forward(weights, examples, xp)` gives the outputs. `variables` are all of its state."""

    def __init__(
        self, weights: Weights, optimiser: Any, forward: Callable[[Weights, Examples, Any], Array]
    ) -> None:
        self._weights = {name: keras.Variable(array, name=name) for name, array in weights.items()}
        self._optimiser, self._forward = optimiser, forward
        optimiser.build([*self._weights.values()])
        self.variables = [*self._weights.values(), *optimiser.variables]
        self._graph: Callable[..., Any] | None = None

    def weights(self) -> Weights:
        return {name: variable.numpy() for name, variable in self._weights.items()}

    def restart(self, weights: Weights) -> None:
        """From other weights, with an optimiser that remembers nothing."""
        for name, variable in self._weights.items():
            variable.value.assign(weights[name])
        for variable in self._optimiser.variables:
            variable.value.assign(np.zeros(variable.shape, variable.dtype))

    def step(self, examples: Examples, rate: float) -> float:
        """One update. Returns the examples' mean log quantile loss before it."""
        if self._graph is None:
            shapes = [tf.TensorSpec([None, *array.shape[1:]]) for array in examples]
            self._graph = compiled(self._update, [tf.TensorSpec([]), *shapes])
        return float(self._graph(tf.constant(rate, tf.float32), *map(tf.constant, examples)))

    def _update(self, rate: tf.Tensor, *arrays: tf.Tensor) -> tf.Tensor:
        examples = Examples(*arrays)
        with tf.GradientTape() as tape:
            weights = {name: tf.identity(v.value) for name, v in self._weights.items()}
            outputs = self._forward(weights, examples, keras.ops)
            total = loss(outputs, examples, keras.ops)
        gradients = tape.gradient(total, [*weights.values()])
        gradients, _ = tf.clip_by_global_norm(gradients, LARGEST_GRADIENT)
        self._optimiser.learning_rate = rate
        self._optimiser.apply(gradients, [*self._weights.values()])
        return tf.reduce_mean(score(outputs, examples, keras.ops))
