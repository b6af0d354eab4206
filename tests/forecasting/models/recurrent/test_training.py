import subprocess
import sys

import numpy as np
import pytest

from rollcast.forecasting.models.recurrent.backend import keras, tf
from rollcast.forecasting.models.recurrent.cells import dense, dense_weights
from rollcast.forecasting.models.recurrent.training import Trainer
from rollcast.forecasting.parallel import map_threads

RNG = np.random.default_rng(0)
INPUTS = RNG.normal(size=(40, 3))
TARGETS = INPUTS @ [[1.0], [-2.0], [0.5]] + 3
ROWS = RNG.integers(40, size=(6, 2, 8))
START = dense_weights(RNG.spawn(2), 3, 1)


def squared_error(weights, inputs, targets):
    return tf.reduce_mean((dense(weights, inputs) - targets) ** 2, axis=[1, 2])


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.parametrize(
    ("name", "optimiser"),
    [
        ("sgd", keras.optimizers.SGD),
        ("momentum", lambda: keras.optimizers.SGD(momentum=0.9)),
        ("rmsprop", keras.optimizers.RMSprop),
        ("adam", keras.optimizers.Adam),
    ],
)
def test_a_member_follows_the_same_path_as_a_keras_model(name, optimiser):
    rates = np.linspace(0.1, 0.01, len(ROWS))
    weights, losses = Trainer(squared_error, optimiser=name).run(
        START, [INPUTS, TARGETS], ROWS, rates
    )

    model = keras.Sequential([keras.Input([3]), keras.layers.Dense(1)])
    model.set_weights([START["dense_kernel"][1], START["dense_bias"][1, 0]])
    model.compile(optimiser(), "mse", run_eagerly=True)
    for rows, rate, loss in zip(ROWS[:, 1], rates, losses[:, 1], strict=True):
        model.optimizer.learning_rate = rate
        model.reset_metrics()
        assert loss == pytest.approx(model.train_on_batch(INPUTS[rows], TARGETS[rows]), rel=1e-4)
    np.testing.assert_allclose(weights["dense_kernel"][1], model.get_weights()[0], atol=1e-5)


@pytest.mark.slow
@pytest.mark.ci
def test_each_member_is_clipped_by_its_own_norm():
    targets = np.concatenate([TARGETS, 1000 * TARGETS])
    rows = ROWS[:1] + np.array([0, 40])[:, None]
    trainer = Trainer(squared_error, optimiser="sgd", clip=0.5)
    weights, _ = trainer.run(START, [np.tile(INPUTS, (2, 1)), targets], rows, 1.0)
    moved = sum(((weights[name] - START[name]) ** 2).sum(axis=(1, 2)) for name in START)
    np.testing.assert_allclose(np.sqrt(moved), 0.5, rtol=1e-5)


@pytest.mark.slow
@pytest.mark.ci
def test_a_trainer_is_traced_once_and_forgets_earlier_runs():
    traces = []

    def loss(weights, inputs, targets, offsets):
        traces.append(1)
        return squared_error(weights, inputs, targets + tf.reduce_sum(offsets))

    trainer = Trainer(loss)
    first = trainer.run(START, [INPUTS, TARGETS], ROWS, 0.1, constants=[np.ones(2)])
    fewer = [INPUTS[:9], TARGETS[:9]]
    trainer.run(first[0], fewer, ROWS[:4, :, :5] % 9, 0.3, constants=[np.ones(5)])
    again = trainer.run(START, [INPUTS, TARGETS], ROWS, 0.1, constants=[np.ones(2)])
    np.testing.assert_equal(again, first)
    assert len(traces) == 1


@pytest.mark.slow
@pytest.mark.ci
def test_trainers_on_threads_give_the_same_bits():
    def train(_):
        return Trainer(squared_error).run(START, [INPUTS, TARGETS], ROWS, 0.1)

    np.testing.assert_equal(map_threads(train, range(3)), [train(0)] * 3)


@pytest.mark.slow
@pytest.mark.parametrize("before", ["", "import tensorflow as tf; tf.constant(1) + 1"])
def test_tensorflow_loads_quietly_or_as_the_user_left_it(before):
    code = f"{before}\nfrom {Trainer.__module__} import tf\nprint(int(tf.constant(1) + 1))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "2\n"
    assert before or not done.stderr
