import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.models.pretrained import model, network
from rollcast.forecasting.models.pretrained.features import features_at
from rollcast.forecasting.models.pretrained.lags import lag_distances
from rollcast.forecasting.models.pretrained.model import Pretrained
from rollcast.forecasting.models.recurrent.backend import keras
from rollcast.forecasting.models.saving import load_state, save_state
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.timeline import Timeline
from tests.panels import panel_of, seasonal_values

FREQUENCIES = ["hourly", "daily", "weekly", "monthly", "quarterly", "yearly", "undated"]


def test_numpy_and_tensorflow_give_the_same_outputs():
    panel = panel_of(seasonal_values(5, 60))
    features = features_at(panel.values, panel.timeline, np.arange(1, 7), np.full((5, 1), np.nan))
    weights = {name: array.astype(np.float32) for name, array in model.shipped_weights().items()}

    def outputs(xp, convert):
        given = {name: convert(array) for name, array in weights.items()}
        window, traits, moves, cues = map(convert, features[:4])
        return network.decode(given, network.encode(given, window, traits, xp), moves, cues, xp)

    in_tensorflow = outputs(keras.ops, keras.ops.convert_to_tensor)
    np.testing.assert_allclose(outputs(np, np.asarray), in_tensorflow, atol=1e-3)


@pytest.mark.parametrize("frequency", FREQUENCIES)
@pytest.mark.parametrize(("length", "horizon"), [(1, 3), (9, 1), (200, 150)])
def test_any_history_gets_rising_finite_quantiles_that_follow_its_unit(frequency, length, horizon):
    rng = np.random.default_rng(length)
    values = rng.lognormal(0, rng.uniform(0, 1, (8, 1)), (8, length)) - rng.uniform(0, 1, (8, 1))
    values[:, 1:][rng.random((8, length - 1)) < 0.2] = np.nan
    values[0, 5:] = np.nan
    timeline = Timeline(frequency, None if frequency == "undated" else pd.Timestamp("1800-01-01"))

    def forecast(unit):
        panel = Panel(values * unit, pd.DataFrame(index=range(8)), timeline)
        return Pretrained().fit(panel).forecast(panel, horizon)

    plain = forecast(1)
    assert (np.diff(plain.quantiles) >= 0).all()
    np.testing.assert_allclose(forecast(1e3).mean, 1e3 * plain.mean, rtol=0.01, atol=1)


def test_the_quantiles_of_plain_noise_are_near_the_true_ones():
    panel = panel_of(np.random.default_rng(0).normal(100, 10, (200, 120)))
    forecast = Pretrained(fine_tune=False).fit(panel).forecast(panel, 6)
    for level, truth in {0.1: 87.2, 0.5: 100, 0.9: 112.8}.items():
        assert forecast.quantile(level).mean() == pytest.approx(truth, abs=2)


def test_a_month_end_looks_back_at_earlier_month_ends():
    days = pd.date_range("2023-01-01", "2024-03-31")
    origin, steps = len(days) - 10, np.array([10])
    back = lag_distances(Timeline("daily", days[0]), origin, steps)[0, -4:]
    expected = ["2024-02-29", "2024-01-31", "2023-12-31", "2023-03-31"]
    assert list(days[-1 - back]) == list(pd.to_datetime(expected))


def test_fine_tuning_learns_a_rule_that_no_simulation_has():
    """Each value undoes most of the one three periods before."""
    values = np.random.default_rng(0).normal(0, 1, (400, 75))
    for t in range(3, 75):
        values[:, t] -= 0.9 * values[:, t - 3]
    past, truth = panel_of(50 + values[:, :72]), 50 + values[:, 72:]
    shipped, tuned = (Pretrained(fine_tune=on).fit(past, horizon=3) for on in (False, True))
    before, after = (np.abs(each.predict(past, 3) - truth).mean() for each in (shipped, tuned))
    assert after < 0.95 * before
    assert len(tuned.state["loss"]) > 1
    assert "loss" not in shipped.state


def test_a_series_with_a_recent_shock_is_left_to_the_shipped_weights():
    values = seasonal_values(60, 72)
    values[0, -1] *= 3
    panel = panel_of(values)
    shipped, tuned = (
        Pretrained(fine_tune=on).fit(panel).predict(panel, 12) for on in (False, True)
    )
    same = np.isclose(shipped, tuned, rtol=1e-5).all(axis=1)
    assert same[0]
    assert same.mean() < 0.1


def test_a_stored_model_keeps_its_weights_when_others_are_shipped(tmp_path, monkeypatch):
    panel = panel_of(seasonal_values(3, 60))
    fitted = Pretrained().fit(panel)
    save_state({"fitted": fitted}, tmp_path)
    expected = fitted.predict(panel, 12)
    others = network.initial_weights(np.random.default_rng(0))
    monkeypatch.setattr(model, "shipped_weights", lambda: others)
    np.testing.assert_array_equal(load_state(tmp_path)["fitted"].predict(panel, 12), expected)
    assert not np.allclose(Pretrained().fit(panel).predict(panel, 12), expected)


def test_forecasting_one_series_does_not_import_tensorflow():
    script = (
        "import sys, pandas as pd; from rollcast.forecasting import forecast; "
        "forecast(pd.Series(range(60), pd.date_range('2020', periods=60, freq='MS'))); "
        "print({'tensorflow', 'keras'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
