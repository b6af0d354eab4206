import numpy as np
import pandas as pd
import pytest

from benchmarks.planning import promoted_sales
from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.series.drivers import with_drivers
from rollcast.forecasting.settings.planning import PlanningSettings
from tests.panels import panel_of


def calendar(frequency, length, **settings):
    """From 1 January 2010, a Friday."""
    panel = with_drivers(
        panel_of(np.ones(length), frequency), PlanningSettings(**settings), horizon=12
    )
    periods = panel.timeline.labels(np.arange(length + 12))
    return pd.DataFrame({name: row[0] for name, row in panel.drivers.items()}, periods)


def test_monthly_data_gets_the_holidays_that_move_and_not_the_fixed_ones():
    drivers = calendar("monthly", 60, holidays="DE")
    assert "holiday: Christmas Day" not in drivers
    friday = drivers["holiday: Good Friday"]
    expected = ["2010-04", "2011-04", "2012-04", "2013-03", "2014-04", "2015-04"]
    assert friday[friday == 1].index.strftime("%Y-%m").tolist() == expected
    # Good Friday was 2 April 2010, so six of the seven days before it were in March.
    assert drivers.loc["2010-03-01", "run-up to Good Friday"] == pytest.approx(6 / 7)


def test_a_week_labelled_by_its_friday_ends_on_it_and_counts_a_holiday_once():
    drivers = calendar("weekly", 104, holidays="US")
    assert drivers.loc["2010-11-26", "holiday: Thanksgiving Day"] == 1
    # Christmas 2010 was a Saturday, with a day off on the Friday.
    assert drivers.loc["2010-12":"2011-01", "holiday: Christmas Day"].sum() == 1


def test_daily_data_marks_the_day_off_in_a_holidays_stead():
    drivers = calendar("daily", 400, holidays="us", trading_days=True)
    assert drivers.loc["2010-07-03":"2010-07-06", "holiday: Independence Day"].tolist() == [
        0,
        1,
        1,
        0,
    ]
    assert drivers.loc["2010-07-02":"2010-07-06", "trading days"].tolist() == [1, 0, 0, 0, 1]


def test_a_daily_forecast_dips_on_a_holiday_as_the_history_did():
    days = pd.date_range("2021-01-01", "2024-11-15")
    thanksgiving = days.isin(pd.to_datetime(["2021-11-25", "2022-11-24", "2023-11-23"]))
    noise = np.random.default_rng(0).normal(0, 2, len(days))
    sales = 100 + 30 * (days.day_of_week == 5) - 60 * thanksgiving + noise
    result = forecast(pd.DataFrame({"day": days, "sales": sales}), holidays="US", models="ets")
    thursdays = result.table.set_index("period")["forecast"][["2024-11-21", "2024-11-28"]]
    assert thursdays.tolist() == pytest.approx([100, 40], abs=5)


def test_trading_days_leave_out_weekends_and_holidays():
    assert calendar("monthly", 24, trading_days=True)["trading days"].iloc[0] == 21
    assert calendar("monthly", 24, trading_days=True, holidays="US")["trading days"].iloc[0] == 19


@pytest.mark.parametrize("place", ["Narnia", "US-ZZ", "-", "utils"])
def test_an_unknown_place_is_refused(place):
    with pytest.raises(Refusal, match="no holiday calendar"):
        calendar("monthly", 24, holidays=place)


def test_a_series_with_no_future_value_is_forecast_without_the_driver_and_flagged():
    sales = promoted_sales(3, 0.5, multiplies=True).drop(columns="effect")
    options = {"keys": "item", "value": "sales", "models": "seasonal_naive"}
    result = forecast(sales[:-12], drivers="promotion", **options)
    plain = forecast(sales.drop(columns="promotion"), **options).table
    lacking = result.table["item"] == "item 002"
    np.testing.assert_allclose(result.table["forecast"][lacking], plain["forecast"][lacking])
    assert not np.allclose(result.table["forecast"][~lacking], plain["forecast"][~lacking])
    assert result.table["model"].str.contains("no future promotion").equals(lacking)
    assert [f.count for f in result.findings if f.kind == "missing_driver"] == [1]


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
