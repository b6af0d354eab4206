"""Train an ensemble's members together, a chunk at a time, and feed their forecasts back."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import cycle
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.lib.stride_tricks import sliding_window_view

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.ensemble.design import Design, Member
from rollcast.forecasting.models.recurrent.backend import as_tensor, compiled, tf
from rollcast.forecasting.models.recurrent.cells import (
    GATES,
    Cell,
    Tensors,
    Weights,
    cell_weights,
    dense,
    dense_weights,
    layer,
)
from rollcast.forecasting.models.recurrent.training import Trainer

# Enough members to hide the cost of an operation, and few enough to stay in the processor's cache.
CHUNK_MEMBERS = 32
# Widths are padded to a multiple of this, so that chunks share their traced graphs.
WIDTH_STEP = 4
MAX_EXAMPLE_VALUES = 5_000_000
MAX_WEIGHTS = 150_000_000


@dataclass(frozen=True)
class Members:
    """Trained networks, as arrays and JSON values.

    Attributes:
        shape: How the longest window is read: (recurrent steps, points a step).
        chunks: Each has its members' "numbers", their "windows" in points and their "weights".
        loss: The mean training loss at each update that every member made.
    """

    cell: Cell
    shape: Sequence[int]
    chunks: list[dict[str, Any]]
    loss: Floats

    @property
    def state(self) -> dict[str, Any]:
        return {"cell": self.cell, "shape": self.shape, "chunks": self.chunks, "loss": self.loss}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Members":
        return cls(state["cell"], state["shape"], state["chunks"], state["loss"])

    def __len__(self) -> int:
        return 1 + max(int(chunk["numbers"].max()) for chunk in self.chunks)

    def continue_curves(self, curves: Floats, points: int) -> Floats:
        """Each member's next points, fed back. (curves, time) -> (members, curves, points)."""
        span = int(np.prod(self.shape))
        latest = np.nan_to_num(np.pad(curves[:, -span:], ((0, 0), (span, 0)))[:, -span:])
        parts = Parallel(n_jobs=-1, prefer="threads")(
            delayed(_continue_chunk)(self.cell, tuple(self.shape), chunk, latest, points)
            for chunk in self.chunks
        )
        paths = np.empty((len(self), len(curves), points), np.float32)
        for chunk, part in zip(self.chunks, parts, strict=True):
            paths[chunk["numbers"]] = part
        return paths


def train_members(
    design: Design, curves: Floats, *, windows: tuple[int, int], density: int = 1, seed: int = 0
) -> Members:
    """Teach every member the next point of these curves, (curves, time), NaN before they start.

    Args:
        windows: The range of window lengths, in periods.
        density: Points in a period.
    """
    periods = -(-windows[1] // design.steps)
    shape = (-(-windows[1] // periods), periods * density)
    widest = design.widths[1]
    if (count := design.members * GATES[design.cell] * widest * (widest + shape[1])) > MAX_WEIGHTS:
        raise Refusal(
            f"The ensemble would have up to {count:,} weights, and the limit is {MAX_WEIGHTS:,}. "
            "Give it fewer members or points, narrower widths or shorter windows."
        )
    data = examples(curves, window=windows[1] * density, shape=shape, seed=seed)
    drawn = [design.draw(number, windows=windows, seed=seed) for number in range(design.members)]
    groups = _similar_groups(drawn)
    # Chunks of one size share a graph, so a short one repeats a member.
    filled = [np.resize(group, len(groups[0])) for group in groups]
    trained = Parallel(n_jobs=-1, prefer="threads")(
        delayed(_train_chunk)(design, numbers, data, windows, density, seed) for numbers in filled
    )
    losses = np.hstack([loss[: design.updates[0]] for _, loss in trained])
    mean_loss = np.ma.masked_invalid(losses).mean(axis=1).filled(np.nan)
    return Members(design.cell, shape, [chunk for chunk, _ in trained], mean_loss)


def examples(curves: Floats, *, window: int, shape: tuple[int, int], seed: int) -> list[Floats]:
    """Inputs (examples, *shape), targets and weights. A last, weightless example trains nothing."""
    spans = sliding_window_view(curves, window + 1, axis=1)
    rows, starts = np.nonzero(np.isfinite(spans[..., 0]) & np.isfinite(spans[..., -1]))
    if len(rows) > (most := MAX_EXAMPLE_VALUES // window):
        sample = np.random.default_rng(seed).choice(len(rows), most, replace=False)
        rows, starts = rows[sample], starts[sample]
    padding = ((0, 1), (shape[0] * shape[1] - window, 0))
    table = np.pad(spans[rows, starts].astype(np.float32), padding)
    return [table[:, :-1].reshape(-1, *shape), table[:, -1], np.append(np.ones(len(rows)), 0)]


def starting_point(
    design: Design, members: Sequence[Member], data: Sequence[Floats]
) -> tuple[Weights, Ints]:
    """First weights, and batches (updates, members, batch) that end in the weightless example."""
    generators = [member.generator for member in members]
    widths = np.array([member.width for member in members])
    padded = -(-widths.max() // WIDTH_STEP) * WIDTH_STEP
    weights = cell_weights(
        design.cell, generators, data[0].shape[2], widths, forget_bias=0, padded_to=padded
    ) | dense_weights(generators, widths, 1, padded_to=padded)
    blank = len(data[0]) - 1
    rows = np.full((max(m.updates for m in members), len(members), design.batch), blank, np.int32)
    for column, member in enumerate(members):
        size = (member.updates, design.batch)
        rows[: member.updates, column] = member.generator.integers(blank, size=size)
    return weights, rows


def _similar_groups(members: Sequence[Member]) -> list[Ints]:
    """Halve by width and by training length in turn: a chunk costs what its largest member does."""
    keys = cycle(np.array([(member.width, member.updates) for member in members]).T)
    groups: list[Ints] = [np.arange(len(members))]
    while len(groups[0]) > CHUNK_MEMBERS:
        key = next(keys)
        ordered = (group[np.argsort(key[group], kind="stable")] for group in groups)
        groups = [half for group in ordered for half in np.array_split(group, 2)]
    return groups


def _train_chunk(
    design: Design,
    numbers: Ints,
    data: list[Floats],
    windows: tuple[int, int],
    density: int,
    seed: int,
) -> tuple[dict[str, Any], Floats]:
    members = [design.draw(number, windows=windows, seed=seed) for number in numbers]
    weights, rows = starting_point(design, members, data)
    lengths = np.array([member.window * density for member in members])
    rates = design.learning_rate / (1 + design.decay * np.arange(len(rows)))
    with _borrowed(_trainer, design.cell, data[0].shape[1:], _shapes(weights)) as trainer:
        weights, loss = trainer.run(weights, data, rows, rates, constants=[lengths])
    return {"numbers": numbers, "windows": lengths, "weights": weights}, loss


def _continue_chunk(
    cell: Cell, shape: tuple[int, int], chunk: dict[str, Any], latest: Floats, points: int
) -> Floats:
    arrays = (chunk["weights"], chunk["windows"], latest, np.int32(points))
    with _borrowed(_feedback_loop, cell, shape, _shapes(chunk["weights"])) as loop:
        return np.moveaxis(loop(*tf.nest.map_structure(as_tensor, arrays)).numpy(), 0, -1)


def _network(
    cell: Cell, shape: tuple[int, int], weights: Tensors, windows: tf.Tensor
) -> Callable[[tf.Tensor], tf.Tensor]:
    """(members, batch, *shape) -> (members, batch). Points before a member's window read as 0."""
    ages = np.arange(shape[0] * shape[1], 0, -1).reshape(shape)
    visible = tf.cast(ages <= windows[:, None, None, None], tf.float32)
    read = layer(cell, weights, windows=-(-windows // shape[1]), last_only=True)
    return lambda inputs: dense(weights, read(inputs * visible))[..., 0]


Shapes = tuple[tuple[str, tuple[int, ...]], ...]


def _shapes(weights: Weights) -> Shapes:
    return tuple((name, array.shape) for name, array in weights.items())


def _trainer(cell: Cell, shape: tuple[int, int], _: Shapes) -> Trainer:
    def loss(weights: Tensors, *tensors: tf.Tensor) -> tf.Tensor:
        inputs, targets, counted, windows = tensors
        errors = _network(cell, shape, weights, windows)(inputs) - targets
        return tf.reduce_mean(counted * tf.square(errors), axis=1)

    # RMSprop has no momentum, so a member stops dead when its batches turn weightless.
    return Trainer(loss, optimiser="rmsprop")


def _feedback_loop(cell: Cell, shape: tuple[int, int], shapes: Shapes) -> Callable[..., tf.Tensor]:
    members, span = shapes[0][1][0], shape[0] * shape[1]

    def run(weights: Tensors, windows: tf.Tensor, latest: tf.Tensor, points: tf.Tensor) -> Any:
        predict = _network(cell, shape, weights, windows)

        def step(index: tf.Tensor, known: tf.Tensor, paths: tf.TensorArray) -> tuple:
            point = predict(tf.reshape(known, [members, -1, *shape]))
            known = tf.concat([known[..., 1:], point[..., None]], axis=2)
            return index + 1, known, paths.write(index, point)

        start = (0, tf.tile(latest[None], [members, 1, 1]), tf.TensorArray(tf.float32, points))
        return tf.while_loop(lambda index, *_: index < points, step, start)[2].stack()

    signature = [
        {name: tf.TensorSpec(size) for name, size in shapes},
        tf.TensorSpec([members], tf.int64),
        tf.TensorSpec([None, span]),
        tf.TensorSpec([], tf.int32),
    ]
    return compiled(run, signature)


@lru_cache(maxsize=24)
def _idle(*_: Any) -> list[Any]:
    return []


@contextmanager
def _borrowed(make: Callable[..., Any], *arguments: Any) -> Iterator[Any]:
    """A traced graph that no other thread is using. Tracing costs more than training a chunk."""
    idle = _idle(make, *arguments)
    try:
        graph = idle.pop()
    except IndexError:
        graph = make(*arguments)
    yield graph
    idle.append(graph)
