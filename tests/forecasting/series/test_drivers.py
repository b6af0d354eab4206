import numpy as np
import pandas as pd
import pytest

from benchmarks.planning import promoted_sales
from rollcast.forecasting import forecast
from rollcast.forecasting.series.drivers import with_drivers
from rollcast.forecasting.settings.planning import PlanningSettings
from tests.panels import long_table, panel_of


def test_a_driver_with_no_future_explains_the_past_and_is_held_at_its_usual_level():
    rng, months = np.random.default_rng(0), np.arange(72)
    climate = 15 + 10 * np.sin(2 * np.pi * months / 12)
    weather = climate + rng.normal(0, 2, (8, 72))
    weather[:, -1] += 12
    sales = long_table(panel_of(200 + 5 * weather + rng.normal(0, 1, (8, 72))))
    result = forecast(sales.assign(heat=weather.ravel()), drivers="heat", models="naive")
    np.testing.assert_allclose(
        result.wide()[:, :11].mean(axis=0), 200 + 5 * climate[:11], rtol=0.04
    )
    assert result.table["model"].str.contains("no future heat").all()
    assert [f.count for f in result.findings if f.kind == "missing_driver"] == [8]


def test_a_backtest_does_not_know_the_weather_that_the_forecast_will_not_know():
    rng = np.random.default_rng(0)
    weather = rng.normal(15, 4, (8, 72))
    sales = long_table(panel_of(200 + 5 * weather + rng.normal(0, 1, (8, 72))))
    result = forecast(sales.assign(heat=weather.ravel()), drivers="heat", models="ets")
    assert result.leaderboard.set_index("model").loc["ets", "rmse"] == pytest.approx(20, rel=0.15)


@pytest.mark.parametrize("model", ["ets", {"name": "dlm", "harmonics": 1}])
def test_a_blank_in_a_plan_costs_that_period_alone(model):
    sales = promoted_sales(3, 0.5, multiplies=True).drop(columns="effect")
    options = {"keys": "item", "value": "sales", "drivers": "promotion", "models": [model]}
    april = (sales["item"] == "item 001") & (sales["month"] == "2024-04-01")
    assert sales["promotion"][april].item() == 1
    sales.loc[sales.index[april] + 2, "promotion"] = 1
    blank, cancelled = (
        forecast(sales.assign(promotion=sales["promotion"].mask(april, cell)), windows=1, **options)
        for cell in (np.nan, 0)
    )
    pd.testing.assert_frame_equal(blank.table, cancelled.table)
    (finding,) = (f for f in blank.findings if f.kind.endswith("driver"))
    assert finding.fields == {"driver": "promotion", "series": "item 001", "period": "Apr 2024"}


def test_a_blank_takes_an_open_shop_and_the_price_of_late():
    drivers = {"open": np.arange(52) % 7 > 0, "price": np.where(np.arange(52) < 30, 5, 8)}
    drivers = {k: np.where(np.arange(52) == 50, np.nan, v)[None] for k, v in drivers.items()}
    panel = with_drivers(panel_of(np.ones(48), drivers=drivers), PlanningSettings(), horizon=5)
    assert panel.drivers["open"][0, 48:].tolist() == [1, 0, 1, 1, 1]
    assert panel.drivers["price"][0, 48:].tolist() == [8] * 5
