"""What a planner expects of the default forecast, on histories whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast

MONTHS = np.arange(84)
SEASON = 1 + 0.15 * np.sin(MONTHS * np.pi / 6) + 0.5 * (MONTHS % 12 == 11)


def monthly(seed, noise=0.04):
    """Six years of history and one of truth."""
    usual = 1000 * SEASON
    return usual[:72] * (1 + noise * np.random.default_rng(seed).normal(size=72)), usual[72:]


def ahead(values, step="MS", horizon=12):
    dates = pd.date_range("2018-01-01", periods=len(values), freq=step)
    return forecast(pd.Series(values, dates), horizon=horizon).table.set_index("period")


def error(table, truth):
    return np.abs(table["forecast"].to_numpy() - truth).mean() / truth.mean()


@pytest.mark.parametrize("seed", range(3))
def test_one_large_order_in_the_last_month_is_not_a_new_level(seed):
    history, truth = monthly(seed)
    history[-1] *= 3
    assert error(ahead(history), truth) < 0.1


@pytest.mark.parametrize("factor", [0, -1.5])
def test_a_stock_out_or_returns_in_the_last_month_are_not_the_end(factor):
    history, truth = monthly(0)
    history[-1] *= factor
    table = ahead(history)
    assert error(table, truth) < 0.06
    assert table["lo_95"].min() > 0


def test_a_steady_decline_is_followed_below_zero():
    assert ahead(np.arange(230.0, -10, -10) - 5)["forecast"].max() < 0


def test_a_lockdown_does_not_echo_a_year_later():
    history, truth = monthly(0)
    history[-10:-5] *= np.linspace(0.2, 0.85, 5)
    assert error(ahead(history), truth) < 0.06


@pytest.mark.parametrize("factor", [0.6, 1.5])
def test_a_real_step_is_followed_within_three_periods(factor):
    history, truth = monthly(1)
    history[-3:] *= factor
    followed = (ahead(history)["forecast"].sum() / truth.sum() - 1) / (factor - 1)
    assert 0.7 < followed < 1.2


def test_eighteen_months_keep_their_december_peak():
    history, truth = monthly(2)
    forecasts = ahead(np.where(MONTHS[:72] < 54, np.nan, history))["forecast"]
    assert forecasts.iloc[-1] / forecasts.mean() == pytest.approx(
        truth[-1] / truth.mean(), rel=0.15
    )


def test_an_item_at_zero_for_most_of_a_year_does_not_revive():
    history, truth = monthly(3)
    history[-9:] = 0
    assert ahead(history)["forecast"].max() < 0.01 * truth.mean()


def test_a_month_end_spike_is_forecast_at_month_end():
    days = pd.date_range("2018-01-01", periods=555)
    noise = np.random.default_rng(0).normal(1, 0.05, len(days))
    forecasts = ahead(np.where(days.is_month_end, 500, 100) * noise, "D", 60)["forecast"]
    ends = forecasts.index.is_month_end
    assert forecasts[ends].min() > 350
    assert forecasts[~ends].max() < 140


@pytest.mark.parametrize(
    ("step", "count", "is_closed"),
    [
        (
            "h",
            24 * 42,
            lambda times: (times.hour < 8) | (times.hour > 19) | (times.day_of_week == 6),
        ),
        ("D", 200, lambda times: times.day_of_week == 6),
    ],
)
def test_hours_and_weekdays_that_are_always_closed_are_zero(step, count, is_closed):
    times = pd.date_range("2018-01-01", periods=count, freq=step)
    sales = np.random.default_rng(0).poisson(40, count) * ~is_closed(times)
    forecasts = ahead(sales, step, 168 if step == "h" else 28)["forecast"]
    closed = is_closed(forecasts.index)
    assert (forecasts[closed] == 0).all()
    np.testing.assert_allclose(forecasts[~closed], 40, rtol=0.25)


def test_two_weeks_of_closed_hours_have_no_interval():
    times = pd.date_range("2018-01-01", periods=24 * 15, freq="h")
    is_open = (times.hour >= 9) & (times.hour < 18) & (times.day_of_week < 5)
    table = ahead(np.random.default_rng(0).poisson(6, len(times)) * is_open, "h", 168)
    assert (table.loc[table.index.day_of_week > 4, ["forecast", "hi_95"]] == 0).all(axis=None)


def test_a_slow_seller_is_not_closed_where_it_happened_not_to_sell():
    sales = np.random.default_rng(0).poisson(0.8, 24 * 15)
    assert (ahead(sales, "h", 168)["hi_95"] > 0).all()


@pytest.mark.parametrize("growth", [1.2, 1.6, 3])
def test_explosive_growth_is_not_extrapolated_to_absurdity(growth):
    history = 0.01 * growth ** np.arange(24) * np.random.default_rng(0).normal(1, 0.05, 24)
    table = ahead(history)
    assert 0.5 < table["forecast"].iloc[0] / history[-1] < 2 * growth
    assert table["forecast"].max() < 10 * history[-1]


@pytest.mark.parametrize("months", [3, 7])
def test_a_young_series_takes_the_season_of_its_siblings(months):
    rows = [monthly(seed)[0] for seed in range(12)]
    rows[0][:-months] = np.nan
    wide = pd.DataFrame(np.transpose(rows), pd.date_range("2018-01", periods=72, freq="MS"))
    long = wide.add_prefix("s").melt(ignore_index=False, var_name="item").dropna()
    young = forecast(long.reset_index(names="month"), horizon=12).wide()[0]
    assert np.corrcoef(young, SEASON[72:])[0, 1] > 0.8


@pytest.mark.parametrize("first_sales", [[5.0], [3.0, 8.0]])
def test_first_sales_are_not_taken_for_the_start_of_a_boom(first_sales):
    assert ahead(np.r_[np.zeros(30), first_sales])["forecast"].max() <= 1.2 * max(first_sales)


def test_a_large_order_does_not_carry_a_growing_series_away():
    truth = 100 * 1.04 ** np.arange(60)
    history = truth[:48] * np.random.default_rng(0).normal(1, 0.02, 48)
    history[-1] *= 3
    assert error(ahead(history), truth[48:]) < 0.2
