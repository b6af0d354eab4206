"""Histories that users really have, and that mislead a naive fit."""

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.series.oddities import mended
from tests.panels import long_table, panel_of, seasonal_values

SMOOTHERS = "naive,drift,seasonal_naive,imapa,theta,ets"
SPIKE, OLD_SPIKE, JUMP, DROP, LAUNCH, YOUNG, SILENT, STEADY = range(8)


@pytest.fixture(scope="module")
def result():
    values = seasonal_values(40, 72)
    values[:8] = np.random.default_rng(0).normal(100, 3, (8, 72))
    values[SPIKE, -10] = values[OLD_SPIKE, -30] = 5_000
    values[JUMP, :-6] -= 80
    values[DROP, :-6] *= 20
    values[LAUNCH, :40] = 0
    values[YOUNG, :-6], values[YOUNG, -6] = np.nan, 2
    values[SILENT, -10:] = np.nan
    return forecast(long_table(panel_of(values)), horizon=12)


@pytest.mark.parametrize("row", [SPIKE, OLD_SPIKE, JUMP, LAUNCH, YOUNG, SILENT])
def test_a_series_that_stands_at_100_is_forecast_there(result, row):
    np.testing.assert_allclose(result.wide()[row], 100, rtol=0.15)
    assert (result.wide("lo_80")[row] > 60).all()
    assert (result.wide("hi_80")[row] < 150).all()


def test_a_fall_from_2000_to_100_is_followed_with_little_hope_of_recovery(result):
    np.testing.assert_allclose(result.wide()[DROP], 100, atol=0.025 * 1_900)


def test_ordinary_seasonal_skewed_and_sparse_series_are_not_mended():
    rng = np.random.default_rng(0)
    december = 100.0 + 900 * (np.arange(60) % 12 == 11)
    sparse = 50.0 * (np.arange(60) == 30)
    values = np.vstack([seasonal_values(50, 60), rng.gamma(3, 1, (50, 60)), december, sparse])
    np.testing.assert_array_equal(mended(values, season=12), values)


def test_zeros_before_a_launch_do_not_make_a_series_sparse():
    values = np.array([[0] * 6 + [5] * 6, [0] * 10 + [5] * 2, [0, 5] * 6, [0, -5] * 6], float)
    assert panel_of(values).sparse.tolist() == [False, True, True, False]


def daily(values, end):
    return pd.DataFrame({"day": pd.date_range(end=end, periods=len(values)), "sales": values})


def test_a_yearly_peak_is_forecast_though_the_latest_windows_miss_it():
    days = pd.date_range(end="2023-12-01", periods=4 * 365)
    peak = (days.month == 12) & (days.day > 1) & (days.day < 25)
    values = np.random.default_rng(0).normal(20, 2, len(days)) + 100 * peak
    table = forecast(daily(values, days[-1]), models=SMOOTHERS).table
    assert table["forecast"][4:19].min() > 90


def test_a_daily_series_that_has_long_been_silent_keeps_its_uncertainty():
    values = np.random.default_rng(0).normal(100, 20, (2, 600))
    values[0, -150:] = np.nan
    result = forecast(long_table(panel_of(values, "daily")), models="ets")
    assert (result.wide("hi_80") - result.wide("lo_80"))[0].min() > 40


def test_three_years_are_enough_to_beat_seasonal_naive():
    values = seasonal_values(30, 48) * np.linspace(1, 1.5, 48)
    result = forecast(long_table(panel_of(values[:, :36])), models=SMOOTHERS)
    error, naive = (np.abs(f - values[:, 36:]).mean() for f in (result.wide(), values[:, 24:36]))
    assert error < naive / 2


def test_an_undated_series_gets_its_season():
    wave = 100 + 50 * np.sin(2 * np.pi * np.arange(132) / 10)
    noisy = wave[:120] + np.random.default_rng(0).normal(0, 1, 120)
    table = forecast(pd.DataFrame({"y": noisy}), models=SMOOTHERS).table
    np.testing.assert_allclose(table["forecast"], wave[120:], atol=3)


@pytest.mark.parametrize("missing", range(2, 12))
def test_a_trend_across_a_gap_is_no_jump(missing):
    values = 100 + 10 * np.arange(60.0) + np.random.default_rng(missing).normal(0, 2, (20, 60))
    values[:10, 52 - missing : 52] = values[10:, 1 : 1 + missing] = np.nan
    np.testing.assert_array_equal(mended(values, season=12), values)


def test_a_spike_beside_a_gap_is_still_a_spike():
    values = np.random.default_rng(0).normal(100, 2, (1, 60))
    values[0, 40], values[0, 41:47] = 180, np.nan
    expected = np.where(values == 180, np.nan, values)
    np.testing.assert_array_equal(mended(values, season=12), expected)


def test_a_jump_across_a_gap_is_still_a_jump():
    values = np.random.default_rng(0).normal(100, 2, (1, 60))
    values[0, 40:43], values[0, 43:] = np.nan, values[0, 43:] + 60
    np.testing.assert_allclose(mended(values, season=12)[0, :40], 160, atol=12)


def test_a_shop_that_closed_and_recovered_keeps_its_season():
    values = 1_000 + seasonal_values(1, 96)
    values[0, 66:78] *= np.arange(12) / 12
    np.testing.assert_allclose(np.diff(mended(values, season=12)[0, :66]), np.diff(values[0, :66]))


def test_a_product_that_has_stopped_selling_is_forecast_at_zero():
    values = 1_000 + seasonal_values(1, 60)
    values[:, -4:] = 0
    result = forecast(long_table(panel_of(values)), models="ets,theta")
    np.testing.assert_allclose(result.wide(), 0, atol=1)
    assert result.wide("hi_95").min() > 10


def test_a_series_whose_only_move_is_a_step_gets_intervals_and_a_finding():
    result = forecast(long_table(panel_of([100] * 20 + [120] * 40)), models="ets")
    assert (result.wide("hi_95") - result.wide("lo_95"))[0, -1] > 0.1
    assert [finding.count for finding in result.findings if finding.kind == "one_off"] == [1]


@pytest.mark.parametrize(
    "options",
    [{"models": "ets", "holidays": "US"}, {"models": "stl+ets"}, {"models": "additive+ets"}],
)
def test_zeros_before_a_launch_count_as_no_rows_behind_a_wrapper(options):
    values = seasonal_values(5, 400, season=7)
    values[1:, :280] = 0
    table = long_table(panel_of(values, "daily"))
    with_zeros, without = (forecast(t, **options).wide() for t in (table, table.query("sales > 0")))
    np.testing.assert_allclose(with_zeros, without)


@pytest.mark.parametrize("start", ["2009-01", "2009-06", "2010-03"])
def test_a_holiday_that_first_changes_month_in_the_horizon_has_no_effect(start):
    # Good Friday fell in April from 2009 to 2012, and in March 2013.
    months = pd.date_range(start, "2012-09", freq="MS")
    values = seasonal_values(20, len(months), noise=1.0) + 60 * (months.month == 4)
    table = long_table(panel_of(values)).assign(month=np.tile(months, 20))
    with_holidays, without = (
        forecast(table, models="ets", holidays=h).wide() for h in ("DE", None)
    )
    np.testing.assert_allclose(with_holidays, without, rtol=0.04)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("growth", [lambda year: 1 + 0.04 * year, lambda year: 1.04**year])
def test_a_price_that_has_only_risen_each_january_has_no_effect(growth, seed):
    table = long_table(panel_of(seasonal_values(10, 69, seed=seed) * np.linspace(1, 1.4, 69)))
    ahead = table["month"] > "2014-09"
    table["sales"] = table["sales"].mask(ahead)
    price = growth(table["month"].dt.year - 2010)
    as_usual, dearer = (
        forecast(
            table.assign(price=price * (1 + rise * ahead)), models="ets", drivers="price"
        ).wide()
        for rise in (0, 0.1)
    )
    np.testing.assert_allclose(dearer, as_usual, rtol=0.01)


def test_a_plan_far_larger_than_any_past_discount_keeps_the_effect():
    discount = np.zeros(72)
    discount[[10, 29, 45]], discount[63] = 0.05, 0.4
    truth = (1_000 + seasonal_values(5, 72)) * (1 + 2 * discount)
    table = long_table(panel_of(truth)).assign(discount=np.tile(discount, 5))
    table["sales"] = table["sales"].mask(table["month"] > "2014-12")
    planned = forecast(table, models="ets", drivers="discount").wide()[:, 3]
    np.testing.assert_allclose(planned, truth[:, 63], rtol=0.25)
