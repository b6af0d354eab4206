import numpy as np
import pytest
from statsmodels.tsa.seasonal import MSTL, STL, seasonal_decompose

from rollcast.forecasting.models.catalog import build
from tests.panels import panel_of, seasonal_values

VALUES = seasonal_values(3, 65)


def forecast_of(choice, values, horizon=12, frequency="monthly"):
    panel = panel_of(values, frequency)
    return build(choice).fit(panel).predict(panel, horizon)


@pytest.mark.parametrize("kind", ["additive", "multiplicative"])
def test_classical_wrappers_match_statsmodels_whenever_each_series_starts(kind):
    values, starts = VALUES.copy(), (0, 7, 7)
    values[1:, :7] = np.nan
    for series, start, forecast in zip(
        values, starts, forecast_of(f"{kind}+naive", values), strict=True
    ):
        parts = seasonal_decompose(series[start:], kind, period=12, extrapolate_trend="period")
        season = parts.seasonal[-12:]
        added, scaled = series[-1] - season[-1] + season, series[-1] / season[-1] * season
        np.testing.assert_allclose(forecast, added if kind == "additive" else scaled)


@pytest.mark.parametrize("robust", [False, True])
def test_stl_matches_statsmodels(robust):
    season = (
        STL(VALUES[0], period=12, seasonal=7, seasonal_deg=0, robust=robust).fit().seasonal[-12:]
    )
    forecast = forecast_of({"name": "stl+naive", "stl": {"window": 7, "robust": robust}}, VALUES)
    np.testing.assert_allclose(forecast[0], VALUES[0, -1] - season[-1] + season)


def test_mstl_matches_statsmodels_with_the_day_and_the_week():
    values = (seasonal_values(1, 400, 24) + seasonal_values(1, 400, 168, seed=1))[0]
    day, week = MSTL(values, periods=[24, 168], stl_kwargs={"seasonal_deg": 0}).fit().seasonal.T
    expected = values[-1] - day[-1] - week[-1] + np.tile(day[-24:], 7) + week[-168:]
    np.testing.assert_allclose(forecast_of("mstl+naive", values, 168, "hourly")[0], expected)


@pytest.mark.parametrize("wrapper", ["additive", "multiplicative", "stl", "mstl"])
def test_the_season_stays_in_step_over_a_late_start_gaps_and_a_silent_end(wrapper):
    truth = 50.0 + np.random.default_rng(0).integers(30, size=12)[np.arange(77) % 12]
    values = truth[:65].copy()
    values[[0, 1, 2, 30, 31, 62, 63, 64]] = np.nan
    np.testing.assert_allclose(forecast_of(f"{wrapper}+naive", values)[0], truth[65:])


def test_a_series_with_zeros_has_its_season_added_instead_of_multiplied():
    values = np.array([VALUES[0] - VALUES[0].min(), VALUES[1]])
    multiplied, added = (forecast_of(f"{k}+naive", values) for k in ("multiplicative", "additive"))
    np.testing.assert_allclose(multiplied[0], added[0])
    assert not np.allclose(multiplied[1], added[1])


@pytest.mark.parametrize("wrapper", ["additive", "multiplicative", "stl", "mstl"])
@pytest.mark.parametrize(("length", "frequency"), [(20, "monthly"), (65, "yearly")])
def test_a_series_with_no_two_seasons_is_passed_on_unchanged(wrapper, length, frequency):
    forecast = forecast_of(f"{wrapper}+naive", VALUES[:, :length], 1, frequency)
    np.testing.assert_array_equal(forecast[:, 0], VALUES[:, length - 1])
