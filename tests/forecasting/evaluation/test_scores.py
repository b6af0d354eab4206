import numpy as np
import pytest
from sklearn import metrics

from rollcast.forecasting.evaluation.metrics import coverage, inside, score, seasonal_scale
from rollcast.forecasting.evaluation.windows import Windows, plan_windows
from tests.panels import panel_of, seasonal_values


def test_metrics_of_a_worked_example_skip_what_is_unknown():
    scores = score(np.array([12.0, 15, 99]), np.array([10, 20, np.nan]), np.array(2.0))
    expected = {"rmse": 14.5**0.5, "mae": 3.5, "mase": 1.75, "wape": 7 / 30, "bias": -3 / 30}
    assert scores == pytest.approx(expected | {"smape": (4 / 22 + 10 / 35) / 2})


def test_errors_by_step_match_scikit_learn():
    forecasts, actuals = np.random.default_rng(0).normal(size=(2, 50, 4))
    scores = score(forecasts, actuals, np.ones(1), axis=0)
    expected = metrics.root_mean_squared_error(actuals, forecasts, multioutput="raw_values")
    np.testing.assert_allclose(scores["rmse"], expected)


def test_the_scale_is_the_mean_change_over_a_season():
    history = np.array([[1, 2, 4, 7], [5, 5, 5, 5], [np.nan, np.nan, 1, 4]])
    np.testing.assert_array_equal(seasonal_scale(history, season=2), [4, np.nan, 3])


def test_coverage_counts_the_bounds_and_skips_gaps():
    actuals = np.array([0, 1, 2, np.nan])
    assert coverage(inside(np.zeros(4), np.ones(4), actuals), actuals) == pytest.approx(2 / 3)


def test_long_history_gets_windows_end_to_end():
    windows = plan_windows(panel_of(seasonal_values(length=120)), horizon=12, count=3)
    assert (windows.lead_in, windows.cutoffs) == ((72,), (84, 96, 108))


@pytest.mark.parametrize("horizon", [1, 5, 12, 100])
def test_cutoffs_rise_within_the_history_whatever_its_length(horizon):
    for length in range(1, 60):
        windows = plan_windows(panel_of(np.ones(length)), horizon=horizon, count=3)
        stops = [1, *windows.with_lead_in.cutoffs, max(length, 2)]
        assert (np.diff(stops) > 0).all()
        assert bool(windows.cutoffs) == (length > 2)


def test_a_short_series_gets_fewer_windows_and_limits_no_other():
    values = seasonal_values(2, 48)
    values[1, :33] = np.nan
    scored = ~np.isnan(Windows((24, 36), 12).actuals(panel_of(values))).any(axis=2)
    assert scored.tolist() == [[True, False], [True, True]]
