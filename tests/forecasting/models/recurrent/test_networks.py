import os
import subprocess
import sys

import numpy as np
import pytest

from rollcast.forecasting.models.catalog import build
from tests.panels import panel_of, seasonal_values

pytestmark = [pytest.mark.slow, pytest.mark.ci]

TRUTH = seasonal_values(3, 112, noise=0)
PANEL = panel_of(seasonal_values(3, 100, noise=1))
PLAIN = {"guides": [], "width": 8, "members": 1, "steps": 150, "learning_rate": 0.01}


def error_over_naive(panel=PANEL, **options):
    forecast = build(PLAIN | options).fit(panel, horizon=12).predict(panel, 12)
    truth = TRUTH[: len(panel), 100:]
    return np.abs(forecast - truth).mean() / np.abs(panel.values[:, -1:] - truth).mean()


@pytest.mark.parametrize(
    "options",
    [
        {"name": "rnn", "loss": "mse", "optimizer": "sgd"},
        {"name": "gru", "loss": "mae", "optimizer": "momentum", "depth": 2},
        {"name": "lstm", "loss": "mape", "optimizer": "rmsprop", "window": 13},
        {"name": "nnetar", "loss": "poisson", "depth": 2},
        {"name": "gru", "strategy": "recursive"},
        {"name": "nnetar", "scope": "series"},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_a_network_on_its_own_learns_a_season(options):
    assert error_over_naive(**options) < 0.25


def test_a_single_series_of_100_points_is_enough():
    assert error_over_naive(PANEL.take(slice(1)), name="lstm", steps=None) < 0.25


def test_a_network_for_each_series_sees_no_other_and_serves_no_stranger():
    model = build(PLAIN | {"name": "nnetar", "scope": "series", "steps": 10})
    alone = model.fit(PANEL.take(slice(1, 2))).predict(PANEL, 12)
    np.testing.assert_array_equal(alone[1], model.fit(PANEL).predict(PANEL, 12)[1])
    assert np.isnan(alone[[0, 2]]).all()


def test_a_guided_network_learns_what_smoothing_misses():
    # Each series swings back from its last value, which no smoother can do.
    rng = np.random.default_rng(0)
    values = rng.normal(0, 1, (200, 61))
    for t in range(1, 61):
        values[:, t] -= 0.8 * values[:, t - 1]
    panel = panel_of(100 + values[:, :60])
    errors = {
        name: (build(name).fit(panel, horizon=1).predict(panel, 1) - 100 - values[:, 60:]).std()
        for name in ("ets", "nnetar")
    }
    assert errors["nnetar"] < 1.2 < errors["ets"]


def test_sparse_series_get_their_mean_where_the_median_is_zero():
    rng = np.random.default_rng(0)
    panel = panel_of(5.0 * (rng.random((300, 60)) < 0.2))
    forecast = build("lstm").fit(panel).predict(panel, 12)
    assert forecast.mean() == pytest.approx(5 * 0.2, rel=0.1)


def test_networks_train_whatever_backend_other_programs_use_for_keras():
    program = (
        "import os; from rollcast.forecasting.models.catalog import build;"
        "from tests.panels import panel_of, seasonal_values;"
        "fitted = build({'name': 'nnetar', 'steps': 5}).fit(panel_of(seasonal_values()));"
        "print(len(fitted.state['loss']), os.environ['KERAS_BACKEND'])"
    )
    environment = os.environ | {"KERAS_BACKEND": "torch"}
    said = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert said == "5 torch\n"
