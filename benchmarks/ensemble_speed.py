"""An ensemble's members trained together, against the same members in a loop of stock Keras.

Both sides start from the same weights and see the same batches. Only a random sample of the Keras
loop is run, and its time is scaled to the whole ensemble.
"""

import argparse
import resource
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import put_in_docs
from benchmarks.panels import data_file
from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.interpolation import linear
from rollcast.forecasting.models.ensemble.design import Design
from rollcast.forecasting.models.ensemble.members import examples, starting_point, train_members
from rollcast.forecasting.models.ensemble.method import CENTRE
from rollcast.forecasting.models.recurrent.backend import keras, tf
from rollcast.forecasting.studies.holdout import read_holdouts

LAYERS = {"rnn": keras.layers.SimpleRNN, "lstm": keras.layers.LSTM, "gru": keras.layers.GRU}


def stock_member(
    design: Design,
    number: int,
    curve: Floats,
    *,
    windows: tuple[int, int],
    density: int,
    shape: tuple[int, int],
    ahead: int,
) -> Floats:
    """One member's fed-back forecast, by `fit` and `predict_on_batch`. The curve is (1, time)."""
    member = design.draw(number, windows=windows, seed=0)
    data = examples(curve, window=windows[1] * density, shape=shape, seed=0)
    weights, rows = starting_point(design, [member], data)
    length, width, gates = member.window * density, member.width, weights["cell_kernel"].shape[2]
    padded = weights["dense_kernel"].shape[1]
    steps = -(-length // shape[1])

    def framed(points: Floats) -> Floats:
        own = points.reshape(len(points), -1)[:, -length:]
        return np.pad(own, ((0, 0), (steps * shape[1] - length, 0))).reshape(-1, steps, shape[1])

    def unpadded(name: str) -> Floats:
        return weights[f"cell_{name}"][0][:, np.arange(gates) % padded < width]

    model = keras.Sequential(
        [keras.Input((steps, shape[1])), LAYERS[design.cell](width), keras.layers.Dense(1)]
    )
    bias = unpadded("bias")
    model.set_weights(
        [
            unpadded("kernel"),
            unpadded("recurrent")[:width],
            bias if design.cell == "gru" else bias[0],
            weights["dense_kernel"][0, :width],
            weights["dense_bias"][0, 0],
        ]
    )
    rate = keras.optimizers.schedules.InverseTimeDecay(design.learning_rate, 1, design.decay)
    model.compile(keras.optimizers.RMSprop(rate), "mse")
    batches = rows.ravel()
    model.fit(framed(data[0][batches]), data[1][batches], design.batch, verbose=0, shuffle=False)
    known = curve.astype(np.float32)
    for _ in range(ahead):
        known = np.hstack([known, model.predict_on_batch(framed(known))])
    return known[0, -ahead:]


def _timed(work: Callable[[], Any]) -> tuple[Any, Floats]:
    """The result, and its wall and CPU seconds."""
    start = np.array([time.perf_counter(), time.process_time()])
    return work(), np.array([time.perf_counter(), time.process_time()]) - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=int, default=500)
    parser.add_argument("--sample", type=int, default=10, help="members of the Keras loop to run")
    arguments = parser.parse_args()
    tf.get_logger().setLevel("ERROR")
    design = Design(members=arguments.members)
    (holdout,) = read_holdouts([data_file("studies/airline.csv")])
    cut, horizon = holdout.cut, holdout.panel.length - holdout.cut
    scaled = holdout.scaling("no_peeking", cut).apply(holdout.filled[:, :cut]) - CENTRE
    windows = design.window_range(season=holdout.panel.season, history=cut)
    sample = np.random.default_rng(0).choice(design.members, arguments.sample, replace=False)

    def stacked(curve: Floats, density: int) -> tuple[Any, Floats]:
        members = train_members(design, curve, windows=windows, density=density)
        return members.shape, members.continue_curves(curve, horizon * density)[:, 0]

    curves = {points: linear(scaled, points=points) for points in (0, 17)}
    ours = {points: _timed(partial(stacked, curves[points], points + 1)) for points in curves}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    lines = [
        "| points | stacked, s | Keras loop, s | ratio | ratio in CPU time | median difference |",
        "|---|---|---|---|---|---|",
    ]
    for points, ((shape, paths), seconds) in ours.items():
        density = points + 1
        options = {"windows": windows, "density": density, "shape": shape}
        loop = partial(
            stock_member, design, curve=curves[points], ahead=horizon * density, **options
        )
        stock, spent = zip(*(_timed(partial(loop, number)) for number in sample), strict=True)
        wall, cpu = np.mean(spent, axis=0) * design.members
        lines.append(
            f"| {points} | {seconds[0]:.1f} | {wall:.0f} | {wall / seconds[0]:.0f} "
            f"| {cpu / seconds[1]:.0f} | {np.median(np.abs(paths[sample] - stock)):.0e} |"
        )
    print(text := "\n".join([*lines, "", f"The stacked run peaked at {peak:.2f} GB."]))
    if arguments == parser.parse_args([]):
        put_in_docs(ensemble_speed=text)


if __name__ == "__main__":
    main()
