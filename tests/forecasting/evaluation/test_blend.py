import numpy as np
import pytest

from rollcast.forecasting.evaluation.blend import Blend
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.series.forecast import Forecast
from tests.panels import panel_of, seasonal_values

WINDOWS = Windows((36, 48), 12)
PANEL = panel_of(seasonal_values(50, 60))


def off_by(*sizes):
    rng = np.random.default_rng(0)
    actuals = WINDOWS.actuals(PANEL)
    return [actuals + rng.normal(0, size, actuals.shape) for size in sizes]


def test_equal_models_share_the_weight_and_a_poor_one_gets_none():
    backtests = [WINDOWS.actuals(PANEL) + error for error in (1, -1, 2)]
    weights = Blend.learn(backtests, WINDOWS, PANEL).regular
    np.testing.assert_allclose(weights, [0.5, 0.5, 0], atol=1e-6)


def test_one_wild_series_does_not_decide_the_weights():
    good, poor = off_by(1, 3)
    good[:, 0] += 2e6
    poor[:, 0] += 1e6
    assert Blend.learn([good, poor], WINDOWS, PANEL).regular[0] > 0.9


def test_without_errors_the_blend_is_the_median():
    past = PANEL.until(36)
    blend = Blend.learn(off_by(1, 2, 3), WINDOWS, past)
    forecasts = [np.full((50, 12), value) for value in (1.0, 2, 90)]
    np.testing.assert_array_equal(blend.combine([*map(Forecast, forecasts)], past).mean, 2)


def test_sparse_series_prefer_their_mean_to_a_forecast_of_zero():
    panel = panel_of(np.random.default_rng(0).poisson(0.4, (200, 60)))
    zero, mean = (np.full((2, 200, 12), value) for value in (0.0, 0.4))
    assert Blend.learn([zero, mean], WINDOWS, panel).sparse[1] > 0.9


def test_a_model_without_a_forecast_hands_its_weight_to_the_others():
    blend = Blend(np.array([0.5, 0.125, 0.375]), np.full(3, np.nan))
    forecasts = [np.array([[np.nan], [np.nan]]), *(np.array([[v], [np.nan]]) for v in (4.0, 8.0))]
    blended = blend.combine([*map(Forecast, forecasts)], PANEL.take(slice(2))).mean
    assert blended[:, 0] == pytest.approx([7, np.nan], nan_ok=True)
