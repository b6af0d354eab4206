"""The compiled kernels against statsmodels, at fixed parameters."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.exponential_smoothing.ets import ETSModel
from statsmodels.tsa.forecasting.theta import ThetaModel
from statsmodels.tsa.seasonal import seasonal_decompose

from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.smoothing import line, moving_average, smooth
from tests.panels import panel_of, seasonal_values


def predict(choice, values, horizon=12, frequency="monthly"):
    panel = panel_of(values, frequency)
    return build(choice).fit(panel).predict(panel, horizon)


@pytest.mark.parametrize("seed", range(5))
def test_the_recursion_matches_statsmodels_at_fixed_parameters(seed):
    rng = np.random.default_rng(seed)
    series = seasonal_values(1, 60, seed=seed)[0]
    alpha, beta, gamma, phi = rng.uniform([0.2, 0.01, 0.05, 0.85], [0.6, 0.1, 0.3, 0.98])
    start = rng.normal(0, 10, 12)
    reference = ETSModel(
        pd.Series(series),
        trend="add",
        damped_trend=True,
        seasonal="add",
        seasonal_periods=12,
        initialization_method="known",
        initial_level=100,
        initial_trend=0.5,
        initial_seasonal=start,
    ).smooth([alpha, beta, gamma, phi])

    grid = np.float32([[alpha], [beta], [gamma], [0], [phi]])
    level, trend, season = np.float32([100]), np.float32([0.5]), np.float32(start[:, None])
    squares = smooth(np.float32(series), grid, level, trend, season, np.float32([[0]]))

    assert squares[0] == pytest.approx(reference.sse, rel=1e-4)
    path = level + trend * np.cumsum(phi ** np.arange(1, 13)) + season[:, 0]
    np.testing.assert_allclose(path, reference.forecast(12), rtol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_theta_matches_statsmodels_at_its_smoothing_rate(seed):
    series = seasonal_values(1, 72, seed=seed)[0]
    reference = ThetaModel(series, period=12).fit()
    choice = {"name": "theta", "alpha": min(reference.params["alpha"], 1)}
    np.testing.assert_allclose(predict(choice, series)[0], reference.forecast(12), rtol=1e-4)


@pytest.mark.parametrize("period", [4, 7, 12])
def test_the_moving_average_is_the_trend_of_a_classical_decomposition(period):
    series = seasonal_values(1, 50)[0]
    expected = seasonal_decompose(series, period=period).trend
    np.testing.assert_allclose(moving_average(series, period), expected)


def test_the_line_is_least_squares_over_the_observed_values():
    series = seasonal_values(1, 30)[0]
    series[[3, 4, 20]] = np.nan
    times = np.flatnonzero(~np.isnan(series))
    np.testing.assert_allclose(line(series), np.polyfit(times, series[times], 1)[::-1])


def test_smoothing_continues_a_growing_season():
    time = np.arange(108)
    truth = 100 * 1.01**time * (1 + 0.3 * np.sin(2 * np.pi * time / 12))
    noisy = truth * np.random.default_rng(0).normal(1, 0.005, 108)
    np.testing.assert_allclose(predict("ets", noisy[:96])[0], truth[96:], rtol=0.02)


def test_smoothing_follows_both_the_day_and_the_week_of_hourly_data():
    time = np.arange(168 * 5)
    truth = 100 + 20 * np.sin(2 * np.pi * time / 24) - 30 * (time % 168 >= 120)
    noisy = truth + np.random.default_rng(0).normal(0, 1, len(time))
    forecast = predict("ets", noisy[:-168], 168, "hourly")[0]
    assert np.abs(forecast - truth[-168:]).mean() < 2


def test_simple_smoothing_is_flat():
    forecast = predict({"name": "ets", "trend": "none", "season": "none"}, seasonal_values())
    np.testing.assert_allclose(np.diff(forecast), 0, atol=1e-9)


@pytest.mark.parametrize("name", ["ets", "theta"])
def test_forecasts_follow_a_change_of_units_and_ignore_leading_gaps(name):
    values = seasonal_values(20, 60, noise=8)
    late = np.pad(1e9 * values, ((0, 0), (7, 0)), constant_values=np.nan)
    np.testing.assert_allclose(predict(name, late), 1e9 * predict(name, values), rtol=1e-3)
