from datetime import date

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.series.calendars import calendar_names, calendar_table
from rollcast.forecasting.series.drivers import with_drivers
from rollcast.forecasting.series.holidays import days_off, feasts
from rollcast.forecasting.settings.planning import PlanningSettings
from tests.panels import panel_of

YEAR = range(2024, 2025)


def calendar(frequency, length, **settings):
    """From 1 January 2010, a Friday."""
    panel = panel_of(np.ones(length), frequency)
    panel = with_drivers(panel, PlanningSettings(**settings), horizon=12)
    names = calendar_names(panel)
    columns = pd.DataFrame(calendar_table(panel, names, length)[1][0], panel.periods, names)
    if "trading days" in columns:
        days = panel.periods.days_in_month if frequency == "monthly" else 1
        columns["trading days"] = (columns["trading days"] + 5 / 7 * days).round(6)
    return columns


def test_monthly_data_gets_the_holidays_that_move_and_not_the_fixed_ones():
    columns = calendar("monthly", 72, holidays="DE")
    assert not columns.columns.str.contains("Christmas").any()
    friday = columns["holiday: Good Friday"]
    expected = ["2010-04", "2011-04", "2012-04", "2013-03", "2014-04", "2015-04"]
    assert friday[friday == 1].index.strftime("%Y-%m").tolist() == expected
    # Easter was 4 April 2010, so four of the seven days before it were in March.
    assert columns.loc["2010-03-01", "Easter -7 to -1"] == pytest.approx(4 / 7)


def test_a_week_labelled_by_its_friday_ends_on_it_and_counts_a_holiday_once():
    columns = calendar("weekly", 104, holidays="US")
    assert columns.loc["2010-11-26", "holiday: Black Friday"] == 1
    # Christmas 2010 was a Saturday, with a day off on the Friday.
    assert columns.loc["2010-12":"2011-01", "holiday: Christmas Day"].sum() == 1


def test_daily_data_marks_the_day_off_in_a_holidays_stead():
    days = calendar("daily", 400, holidays="us", trading_days=True)["2010-07-02":"2010-07-06"]
    assert days["holiday: Independence Day"].tolist() == [0, 0, 1, 1, 0]
    assert days["trading days"].tolist() == [1, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("place", "day"),
    [
        ("GB", date(2024, 4, 1)),
        ("GB", date(2024, 8, 26)),
        ("gb-scotland", date(2024, 1, 2)),
        ("CA", date(2024, 10, 14)),
        ("BR", date(2024, 2, 13)),
        ("BR-SP", date(2024, 2, 13)),
        ("DE-Augsburg", date(2024, 8, 8)),
        ("nz-south canterbury", date(2024, 9, 23)),
    ],
)
def test_the_days_that_people_take_off_are_known(place, day):
    assert any(day in days for days in days_off(place, YEAR, observed=True).values())


@pytest.mark.parametrize(
    ("place", "feast", "day"),
    [
        (None, "Black Friday", date(2024, 11, 29)),
        (None, "Easter", date(2024, 3, 31)),
        ("GR", "Easter", date(2024, 5, 5)),
        *((place, "Lunar New Year", date(2024, 2, 10)) for place in ("SG", "KR", "VN", "TW")),
        *((place, "Eid al-Fitr", date(2024, 4, 10)) for place in ("TR", "ID", "AE", "EG")),
        *((place, "Diwali", date(2024, 10, 31)) for place in ("IN", "SG", "MY-KUL")),
    ],
)
def test_feasts_fall_on_their_dates(place, feast, day):
    assert feasts(place, YEAR)[feast] == [day]


def test_no_holiday_is_dropped_however_many_there_are():
    names = calendar("daily", 800, holidays="IN").columns
    assert {f"holiday: {name}" for name in days_off("IN", range(2010, 2011), observed=True)} <= {
        *names
    }
    assert names.str.startswith("holiday: ").sum() > 16


def test_trading_days_leave_out_the_countrys_weekend_and_holidays():
    assert calendar("monthly", 24, trading_days=True)["trading days"].iloc[0] == 21
    assert calendar("monthly", 24, trading_days=True, holidays="US")["trading days"].iloc[0] == 19
    egypt = calendar("daily", 60, trading_days=True, holidays="EG")["trading days"]
    assert egypt["2010-02-04":"2010-02-07"].tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize("place", ["Narnia", "US-ZZ", "-", "utils"])
def test_an_unknown_place_is_refused(place):
    with pytest.raises(Refusal, match="no holiday calendar"):
        calendar("monthly", 24, holidays=place)


def daily_sales(end, effect, seed=0):
    days = pd.date_range("2022-01-01", end)
    noise = np.random.default_rng(seed).normal(0, 2, len(days))
    return pd.DataFrame(
        {"day": days, "sales": 100 + 30 * (days.day_of_week == 5) + effect(days) + noise}
    )


def test_the_run_up_to_christmas_and_pay_day_are_learnt_with_no_setting():
    def effect(days):
        return 40 * ((days.month == 12) & (days.day > 10) & (days.day < 25)) + 20 * (days.day == 1)

    found = forecast(daily_sales("2024-11-29", effect), models="ets").table["forecast"]
    np.testing.assert_allclose(found, daily_sales("2024-12-27", effect)["sales"][-28:], atol=9)


def test_each_country_keeps_its_own_holidays():
    def dip(month, day):
        return lambda days: -60 * ((days.month == month) & (days.day == day))

    shops = {"US": dip(7, 4), "FR": dip(7, 14)}
    sales = pd.concat(daily_sales("2025-06-30", e).assign(country=c) for c, e in shops.items())
    table = forecast(sales, holidays="country", models="ets", levels="total").table
    found = table.set_index(["country", "period"])["forecast"].unstack()
    found = found.loc[[*shops], pd.to_datetime(["2025-07-04", "2025-07-14"])]
    np.testing.assert_allclose(found, [[40, 100], [100, 40]], atol=10)


@pytest.mark.parametrize("frequency", ["daily", "weekly", "monthly"])
def test_holidays_that_do_nothing_cost_under_one_percent(frequency):
    rng, length = np.random.default_rng(0), {"daily": 900, "weekly": 170, "monthly": 84}[frequency]
    # Half of the noise is shared, as the weather is.
    values = 100 + rng.normal(0, 5, (30, length)) + rng.normal(0, 5, length)
    table = pd.DataFrame(values.T, panel_of(values, frequency).periods).add_prefix("shop ")
    with_holidays, without = (
        forecast(table, layout="series-columns", holidays=h, models="ets", windows=8).leaderboard
        for h in ("US", None)
    )
    assert with_holidays["rmse"][0] < 1.01 * without["rmse"][0]
