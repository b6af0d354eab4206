import numpy as np
import pytest
from joblib import parallel_config

from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.reservoir import Reservoir, Shape, fit_readouts
from tests.panels import panel_of

RESERVOIR = Reservoir.draw(Shape(size=30, radius=0.8, leak=0.4, input_scale=0.5), seed=1)
SIGNAL = np.sin(0.2 * np.arange(600)) + np.sin(0.311 * np.arange(600))


def test_weights_have_the_spectral_radius_asked_for():
    assert np.abs(np.linalg.eigvals(RESERVOIR.weights.toarray())).max() == pytest.approx(0.8)


def test_states_follow_the_leaky_equation():
    state = np.zeros(30)
    for value, features in zip(SIGNAL, RESERVOIR.run(SIGNAL), strict=True):
        drive = RESERVOIR.weights @ state + RESERVOIR.inputs * value + RESERVOIR.bias
        state = 0.6 * state + 0.4 * np.tanh(drive)
        np.testing.assert_allclose(features, [*state, value, 1], atol=1e-13)


def test_readouts_solve_the_ridge_equations_after_the_washout():
    features, penalties = RESERVOIR.run(SIGNAL), [1e-3, 5.0]
    inputs, changes = features[40:-1], np.diff(SIGNAL[40:])
    for penalty, readout in zip(
        penalties, fit_readouts(features, penalties, washout=40), strict=True
    ):
        expected = np.linalg.solve(inputs.T @ inputs + penalty * np.eye(32), inputs.T @ changes)
        np.testing.assert_allclose(readout, expected, atol=1e-7)


def test_rolling_all_origins_at_once_equals_feeding_each_forecast_back():
    features, origins = RESERVOIR.run(SIGNAL), [100, 333, 599]
    readouts = fit_readouts(features, [1e-4, 1.0], washout=40)
    for readout, paths in zip(
        readouts, RESERVOIR.roll(features[origins], readouts, 5, learnt=SIGNAL), strict=True
    ):
        for origin, path in zip(origins, paths, strict=True):
            fed = SIGNAL[: origin + 1]
            for _ in range(5):
                fed = np.append(fed, fed[-1] + RESERVOIR.run(fed)[-1] @ readout)
            np.testing.assert_allclose(path, fed[-5:], atol=1e-9)


def test_the_model_continues_two_sines_from_before_a_silent_end():
    panel = panel_of(np.append(50 + SIGNAL[:547], [np.nan] * 3), "yearly")
    with parallel_config(backend="sequential"):
        forecast = build({"name": "esn", "sizes": [60]}).fit(panel, horizon=50).predict(panel, 50)
    np.testing.assert_allclose(forecast[0], 50 + SIGNAL[550:], atol=0.01)


def test_a_late_jump_does_not_send_the_forecast_away():
    panel = panel_of(np.arange(30) > 27)
    with parallel_config(backend="sequential"):
        assert build({"name": "esn", "sizes": [50]}).fit(panel).predict(panel, 12).max() < 3.001
