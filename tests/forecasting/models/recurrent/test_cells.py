import numpy as np
import pytest

from rollcast.forecasting.models.recurrent.backend import keras
from rollcast.forecasting.models.recurrent.cells import cell_weights, dense_weights, layer

LAYERS = {"rnn": keras.layers.SimpleRNN, "lstm": keras.layers.LSTM, "gru": keras.layers.GRU}


def generators(*seeds):
    return [np.random.default_rng(seed) for seed in seeds]


@pytest.mark.parametrize("steps", [3, 11])
@pytest.mark.parametrize("cell", LAYERS)
def test_stacked_cell_matches_keras_given_the_same_weights(cell, steps):
    rng = np.random.default_rng(0)
    weights = cell_weights(cell, generators(1, 2), features=2, widths=5)
    weights["cell_bias"] = rng.normal(size=weights["cell_bias"].shape).astype("float32")
    inputs = rng.normal(size=(2, 4, steps, 2)).astype("float32")

    outputs = layer(cell, weights)(inputs).numpy()

    reference = LAYERS[cell](5, return_sequences=True)
    reference.build(inputs.shape[1:])
    for member in range(2):
        kernel, recurrent, bias = (array[member] for array in weights.values())
        reference.set_weights([kernel, recurrent, bias.squeeze()])
        np.testing.assert_allclose(outputs[member], reference(inputs[member]), atol=1e-5)
    np.testing.assert_array_equal(layer(cell, weights, last_only=True)(inputs), outputs[:, :, -1])


@pytest.mark.parametrize("cell", LAYERS)
def test_a_narrow_member_with_a_short_window_ignores_its_padding(cell):
    inputs = np.random.default_rng(0).normal(size=(2, 4, 6, 2)).astype("float32")
    stacked = cell_weights(cell, generators(1, 2), 2, np.array([3, 7]))
    alone = cell_weights(cell, generators(1), 2, 3)

    outputs = layer(cell, stacked, windows=np.array([2, 6]))(inputs).numpy()[0]

    expected = layer(cell, alone)(inputs[:1, :, -2:])[0]
    np.testing.assert_allclose(outputs[:, -2:, :3], expected, atol=1e-6)
    assert not outputs[:, :-2].any()
    assert not outputs[..., 3:].any()


def test_recurrent_weights_start_orthogonal_and_kernels_within_the_glorot_limit():
    (recurrent,) = cell_weights("lstm", generators(0), 1, 6)["cell_recurrent"]
    np.testing.assert_allclose(recurrent @ recurrent.T, np.eye(6), atol=1e-6)
    kernel = dense_weights(generators(0), 100, 50)["dense_kernel"]
    assert np.abs(kernel).max() == pytest.approx(0.2, abs=1e-3)
