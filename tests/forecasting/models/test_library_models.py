"""Each model that a library backs, against that library called directly."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.statespace.structural import UnobservedComponents

from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.timeline import Timeline
from tests.panels import panel_of, seasonal_values

pytestmark = [pytest.mark.slow, pytest.mark.ci]

VALUES = seasonal_values(1, 96)[0] + np.random.default_rng(1).normal(0, 1.5, 96).cumsum()
PANEL = panel_of(VALUES)


@pytest.fixture(autouse=True)
def in_this_process():
    with parallel_config(backend="sequential"):
        yield


def forecast_of(choice, panel=PANEL, horizon=12):
    fitted = build(choice).fit(panel, horizon=horizon)
    return fitted.predict(panel, horizon)[0], fitted.state["series"][0]


def test_arima_matches_statsmodels_at_the_orders_that_it_chose():
    forecast, state = forecast_of("arima")
    trend = "n" if state["constant_degree"] is None else "ct"[state["constant_degree"]]
    direct = ARIMA(
        VALUES, order=state["order"], seasonal_order=state["seasonal_order"], trend=trend
    )
    assert state["seasonal_order"][1::2] == [1, 12]
    np.testing.assert_allclose(forecast, direct.fit().forecast(12), rtol=2e-3)


def test_arima_matches_statsmodels_at_given_orders():
    orders = {"order": (0, 1, 1), "seasonal_order": (0, 1, 1)}
    direct = ARIMA(VALUES, order=(0, 1, 1), seasonal_order=(0, 1, 1, 12)).fit().forecast(12)
    np.testing.assert_allclose(forecast_of({"name": "arima", **orders})[0], direct, rtol=2e-3)


@pytest.mark.parametrize(
    ("moving_average", "autoregression", "order"),
    [([1], [1, -0.5, 0.6], [2, 0, 0]), ([1, 0.6], [1, -1], [0, 1, 1])],
)
def test_arima_finds_the_orders_that_made_a_series(moving_average, autoregression, order):
    noise = np.random.default_rng(0).normal(size=(5, 500))
    panel = panel_of(lfilter(moving_average, autoregression, noise), "yearly")
    found = [state["order"] for state in build("arima").fit(panel).state["series"]]
    assert found.count(order) >= 3


def test_arima_continues_an_exact_line_and_an_exact_season():
    time = np.arange(72)
    exact = np.array([10 + 2.0 * time, 10 + time % 12, 10 + time % 12 + time])
    past = panel_of(exact[:, :60])
    np.testing.assert_allclose(build("arima").fit(past).predict(past, 12), exact[:, 60:], rtol=1e-4)


def test_arima_models_the_year_in_weekly_data_with_waves():
    values = seasonal_values(1, 186, season=365.25 / 7, noise=0.5)[0]
    forecast, _ = forecast_of("arima", panel_of(values[:160], "weekly"), 26)
    np.testing.assert_allclose(forecast, values[160:], atol=3)


def test_dlm_matches_statsmodels_structural_model():
    forecast, _ = forecast_of({"name": "dlm", "damping": 1, "harmonics": 2})
    season = [{"period": 12, "harmonics": 2}]
    direct = UnobservedComponents(VALUES, "local linear trend", freq_seasonal=season)
    np.testing.assert_allclose(forecast, direct.fit(disp=False).forecast(12), rtol=5e-3)


def test_dlm_follows_an_effect_that_changes_over_time():
    random = np.random.default_rng(0)
    price = random.normal(size=(1, 162))
    values = 100 + np.linspace(-8, 8, 162) * price + random.normal(0, 0.3, 162)
    panel = panel_of(values[:, :156], "yearly", drivers={"price": price})
    np.testing.assert_allclose(forecast_of("dlm", panel, 6)[0], values[0, 156:], atol=2)


def test_tbats_matches_its_library():
    tbats = pytest.importorskip("tbats")
    values = VALUES[:40]
    options = {"use_box_cox": True, "use_trend": True, "use_damped_trend": True}
    direct = tbats.TBATS(seasonal_periods=[12], use_arma_errors=False, n_jobs=1, **options)
    choice = {"name": "tbats", "box_cox": True, "trend": True, "damped": True, "arma": False}
    forecast, _ = forecast_of(choice, panel_of(values))
    np.testing.assert_allclose(forecast, direct.fit(values).forecast(12))


def test_prophet_matches_its_library_and_prints_nothing(capfd):
    prophet = pytest.importorskip("prophet")
    forecast, _ = forecast_of("prophet")
    assert capfd.readouterr() == ("", "")
    direct = prophet.Prophet().fit(pd.DataFrame({"ds": PANEL.periods, "y": VALUES}))
    expected = direct.predict(pd.DataFrame({"ds": PANEL.future(12)}))["yhat"]
    np.testing.assert_allclose(forecast, expected, rtol=1e-6)


@pytest.mark.parametrize("name", ["arima", "dlm", "prophet"])
def test_a_driver_is_used_when_its_future_is_known_and_left_out_when_not(name):
    promotion = (np.random.default_rng(2).random((1, 66)) < 0.3).astype(float)
    promotion[0, 60:] = [0, 1, 0, 0, 1, 0]
    values = seasonal_values(1, 66, noise=0.5) + 50 * promotion
    plain = panel_of(values[:, :60])
    driven = replace(plain, drivers={"trend": promotion})
    fitted = build(name).fit(driven, horizon=6)
    np.testing.assert_allclose(fitted.predict(driven, 6), values[:, 60:], atol=4)
    unknown = replace(plain, drivers={"trend": promotion[:, :-1]})
    np.testing.assert_array_equal(fitted.predict(unknown, 6)[0], forecast_of(name, plain, 6)[0])


@pytest.mark.parametrize("name", ["arima", "dlm", "prophet", "esn"])
@pytest.mark.parametrize("frequency", ["hourly", "daily", "quarterly", "yearly", "undated"])
def test_the_shortest_history_allowed_is_forecast_at_any_frequency(name, frequency):
    timeline = Timeline(frequency, None if frequency == "undated" else PANEL.timeline.first)
    panel = replace(panel_of([3, 5, 4, np.nan, 6, 5, 7, 6, 8]), timeline=timeline)
    forecast, _ = forecast_of({"name": name} | ({"sizes": [20]} if name == "esn" else {}), panel, 2)
    assert (np.abs(forecast - 7) < 6).all()
