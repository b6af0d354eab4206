"""Stacked RNN, LSTM and GRU layers: independent networks, with a member axis on each weight.

The equations and the order of the gates are those of Keras. Members differ in width through zero
weights: a unit with none going in or out stays at zero, gets no gradient, and so never wakes.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.models.recurrent.backend import tf

Cell = Literal["rnn", "lstm", "gru"]
Weights = dict[str, Floats]
Tensors = Mapping[str, tf.Tensor]
# Hidden values first, then the LSTM's memory. Each is (members, width, batch).
CellState = tuple[tf.Tensor, ...]

GATES = {"rnn": 1, "gru": 3, "lstm": 4}
# Written-out steps run faster than a graph loop, but each one adds to the time spent tracing.
LONGEST_WRITTEN_OUT = 8


def glorot(rng: np.random.Generator, inputs: int, outputs: int) -> Floats:
    limit = np.sqrt(6 / (inputs + outputs))
    return rng.uniform(-limit, limit, (inputs, outputs))


def orthogonal(rng: np.random.Generator, inputs: int, outputs: int) -> Floats:
    """Orthonormal rows, for outputs >= inputs."""
    basis, triangle = np.linalg.qr(rng.standard_normal((outputs, inputs)))
    return np.asarray((basis * np.sign(np.diag(triangle))).T)


def cell_weights(
    cell: Cell,
    generators: Sequence[np.random.Generator],
    features: int,
    widths: int | Ints,
    *,
    name: str = "cell",
    forget_bias: float = 1.0,
    padded_to: int = 0,
) -> Weights:
    """A recurrent layer's starting weights, one generator a member, padded to the widest."""
    members, gates, widest = len(generators), GATES[cell], int(np.max(widths, initial=padded_to))
    kernel = np.zeros((members, features, gates, widest), np.float32)
    recurrent = np.zeros((members, widest, gates, widest), np.float32)
    # A GRU has a second bias, inside its reset gate.
    bias = np.zeros((members, 2 if cell == "gru" else 1, gates, widest), np.float32)
    for member, width in enumerate(np.broadcast_to(widths, members)):
        rng, shape = generators[member], (-1, gates, width)
        kernel[member, ..., :width] = glorot(rng, features, gates * width).reshape(shape)
        recurrent[member, :width, :, :width] = orthogonal(rng, width, gates * width).reshape(shape)
        if cell == "lstm":
            bias[member, 0, 1, :width] = forget_bias
    parts = {"kernel": kernel, "recurrent": recurrent, "bias": bias}
    return {f"{name}_{k}": v.reshape(members, -1, gates * widest) for k, v in parts.items()}


def dense_weights(
    generators: Sequence[np.random.Generator],
    widths: int | Ints,
    outputs: int,
    *,
    name: str = "dense",
    padded_to: int = 0,
) -> Weights:
    """A dense layer's starting weights, for inputs of each member's width."""
    members = len(generators)
    kernel = np.zeros((members, int(np.max(widths, initial=padded_to)), outputs), np.float32)
    for member, width in enumerate(np.broadcast_to(widths, members)):
        kernel[member, :width] = glorot(generators[member], width, outputs)
    return {f"{name}_kernel": kernel, f"{name}_bias": np.zeros((members, 1, outputs), np.float32)}


def dense(weights: Tensors, inputs: tf.Tensor, *, name: str = "dense") -> tf.Tensor:
    """(members, batch, features) -> (members, batch, outputs)."""
    return tf.matmul(inputs, weights[f"{name}_kernel"]) + weights[f"{name}_bias"]


def layer(
    cell: Cell,
    weights: Tensors,
    *,
    name: str = "cell",
    windows: tf.Tensor | None = None,
    last_only: bool = False,
) -> Callable[[tf.Tensor], tf.Tensor]:
    """A layer run from a zero state: (members, batch, time, features) -> (..., time, width).

    Args:
        windows: (members,). How many of the latest steps each member reads; by default, all.
        last_only: Give only the final output, (members, batch, width), which is faster.
    """
    kernel, recurrent, bias = (weights[f"{name}_{k}"] for k in ("kernel", "recurrent", "bias"))
    advance = _STEPS[cell](kernel, recurrent, bias)

    def read(inputs: tf.Tensor) -> tf.Tensor:
        # Time leads and batch trails, so that each step and each gate is one block of memory.
        steps = tf.transpose(inputs, [2, 0, 3, 1])
        # A constant input carries the bias through the same product as the other inputs.
        steps = tf.concat([steps, tf.ones_like(steps[:, :, :1])], axis=2)
        length, members, _, batch = tf.unstack(tf.shape(steps))
        if windows is not None:
            # With neither input nor bias, every cell's state stays at zero.
            reading = tf.range(length, 0, -1)[:, None] <= tf.cast(windows, tf.int32)
            steps *= tf.cast(reading, steps.dtype)[..., None, None]
        zeros = tf.zeros([members, recurrent.shape[1], batch], steps.dtype)
        state: CellState = (zeros, zeros) if cell == "lstm" else (zeros,)

        if steps.shape[0] is not None and steps.shape[0] <= LONGEST_WRITTEN_OUT:
            outputs = [(state := advance(state, step))[0] for step in tf.unstack(steps)]
        elif last_only:
            state = tf.foldl(advance, steps, state, parallel_iterations=1)
        else:
            outputs = tf.scan(advance, steps, state, parallel_iterations=1)[0]
        if last_only:
            return tf.transpose(state[0], [0, 2, 1])
        return tf.transpose(outputs, [1, 3, 0, 2])

    return read


Step = Callable[[CellState, tf.Tensor], CellState]


def _joined(*matrices: tf.Tensor) -> tf.Tensor:
    return tf.transpose(tf.concat(matrices, axis=1), [0, 2, 1])


def _rnn(kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor) -> Step:
    matrix = _joined(recurrent, kernel, bias)
    return lambda state, step: (tf.tanh(matrix @ tf.concat([state[0], step], axis=1)),)


def _lstm(kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor) -> Step:
    matrix = _joined(recurrent, kernel, bias)

    def advance(state: CellState, step: tf.Tensor) -> CellState:
        hidden, memory = state
        gates = matrix @ tf.concat([hidden, step], axis=1)
        admit, retain, candidate, emit = tf.split(gates, 4, axis=1)
        memory = tf.sigmoid(retain) * memory + tf.sigmoid(admit) * tf.tanh(candidate)
        return tf.sigmoid(emit) * tf.tanh(memory), memory

    return advance


def _gru(kernel: tf.Tensor, recurrent: tf.Tensor, bias: tf.Tensor) -> Step:
    # The reset gate scales only the candidate's recurrent half, so that half gets its own columns.
    width = recurrent.shape[1]

    def spread(matrix: tf.Tensor, *, is_recurrent: bool) -> tf.Tensor:
        gates, candidate = tf.split(matrix, [2 * width, width], axis=2)
        halves = [tf.zeros_like(candidate), candidate]
        return tf.concat([gates, *(halves if is_recurrent else halves[::-1])], axis=2)

    matrix = _joined(
        spread(recurrent, is_recurrent=True),
        spread(kernel, is_recurrent=False),
        spread(bias[:, :1], is_recurrent=False) + spread(bias[:, 1:], is_recurrent=True),
    )

    def advance(state: CellState, step: tf.Tensor) -> CellState:
        (hidden,) = state
        gates = matrix @ tf.concat([hidden, step], axis=1)
        retain, reset, from_input, from_hidden = tf.split(gates, 4, axis=1)
        candidate = tf.tanh(from_input + tf.sigmoid(reset) * from_hidden)
        return (candidate + tf.sigmoid(retain) * (hidden - candidate),)

    return advance


_STEPS = {"rnn": _rnn, "lstm": _lstm, "gru": _gru}
