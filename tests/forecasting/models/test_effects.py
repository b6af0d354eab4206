from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.drivers import Drivers
from rollcast.forecasting.models.effects.pooling import Pooled, with_expected_signs
from rollcast.forecasting.models.naive import Naive
from rollcast.forecasting.series.forecast import Forecast
from tests.panels import panel_of

WEEKS, AHEAD = 120, 4


def response(values, name, past, usual, plan, *, keys=None, frequency="weekly"):
    """Each series' forecast under the plan, over that at the usual level."""

    def panel(future):
        driver = np.hstack([past, np.broadcast_to(future, (len(past), AHEAD))])
        made = panel_of(values, frequency, drivers={name: driver})
        return made if keys is None else replace(made, keys=keys)

    fitted = build("drivers+ets").fit(panel(usual), horizon=AHEAD)
    return fitted.predict(panel(plan), AHEAD) / fitted.predict(panel(usual), AHEAD)


def promotions(series, share=0.15, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.random((series, WEEKS)) < share) * 1.0, rng


def test_a_price_acts_through_its_logarithm():
    rng = np.random.default_rng(0)
    price = rng.uniform(1, 4, (10, WEEKS))
    values = 500 * price**-2 * rng.lognormal(0, 0.1, price.shape)
    np.testing.assert_allclose(response(values, "price", price, 2, 1)[:, 0], 4, rtol=0.1)
    np.testing.assert_allclose(response(values, "price", price, 2, 4)[:, 0], 1 / 4, rtol=0.1)


def test_a_price_rise_raises_no_forecast_on_weak_evidence():
    rng = np.random.default_rng(0)
    price = rng.normal(10, 0.3, (115, WEEKS))
    elasticity = np.where(rng.random((115, 1)) < 0.5, 0, -4)
    values = 100 * (price / 10) ** elasticity * rng.lognormal(0, 0.3, price.shape)
    assert (response(values, "unit_price", price, 10, 11) <= 1).all()


@pytest.mark.parametrize(("name", "noise"), [("price", 0.02), ("competitor_price", 0.4)])
def test_a_rise_may_lift_sales_on_strong_evidence_or_at_a_rival(name, noise):
    rng = np.random.default_rng(0)
    price = rng.normal(10, 1, (20, WEEKS))
    values = 10 * price * rng.lognormal(0, noise, price.shape)
    assert np.median(response(values, name, price, 10, 11)[:, 0]) == pytest.approx(1.1, abs=0.03)


def test_a_wrong_sign_that_comes_from_pooling_is_not_the_series_own_evidence():
    # Both series are pooled to 2, with a standard error of 0.1. Alone, they show -0.5 and 2.
    pooled = Pooled(np.array([[2.0], [2.0], [0.0]]), np.full((3, 1), 0.01))
    gram, moment = np.full((2, 1, 1), 100.0), 100 * np.array([[-0.5], [2.0]])
    slopes = with_expected_signs(pooled, gram, moment, signs=np.array([-1]))
    np.testing.assert_array_equal(slopes[:2, 0], [0, 2])


def test_a_promotion_is_followed_by_its_dip():
    promotion, rng = promotions(10)
    promotion[:, -1] = 0
    values = 100 * 2**promotion * 0.8 ** np.roll(promotion, 1, axis=1)
    values *= rng.lognormal(0, 0.05, values.shape)
    found = response(values, "promo", promotion, 0, [1, 0, 0, 0])
    np.testing.assert_allclose(found, np.tile([2, 0.8, 1, 1], (10, 1)), rtol=0.07)


def test_an_item_that_was_never_promoted_responds_as_its_brand_does():
    promotion, rng = promotions(20)
    promotion[[0, 10]] = 0
    values = 100 * np.repeat([[1.2], [3]], 10, axis=0) ** promotion
    values *= rng.lognormal(0, 0.1, values.shape)
    keys = pd.DataFrame({"brand": np.repeat(["a", "b"], 10), "item": np.arange(20).astype(str)})
    found = response(values, "promo", promotion, 0, 1, keys=keys)
    np.testing.assert_allclose(found[[0, 10], 0], [1.2, 3], rtol=0.1)


@pytest.mark.parametrize("lift", [1.5, 4])
def test_a_promotion_multiplies_sparse_demand(lift):
    promotion, rng = promotions(150)
    values = rng.poisson(0.4 * lift**promotion) * 1.0
    found = response(values, "promo", promotion, 0, 1)[:, 0]
    assert np.nanmedian(found) == pytest.approx(lift, rel=0.12)


def test_sparse_demand_keeps_the_whole_of_a_steep_elasticity():
    rng = np.random.default_rng(0)
    price = rng.lognormal(0, 0.06, (300, WEEKS))
    found = response(rng.poisson(0.6 * price**5) * 1.0, "competitor_price", price, 1, 1.1)
    assert np.nanmedian(found[:, 0]) == pytest.approx(1.1**5, rel=0.04)


def test_a_discount_far_beyond_any_before_does_not_compound():
    discount, rng = promotions(5)
    values = 100 * 1.3**discount * rng.lognormal(0, 0.03, discount.shape)
    found = response(values, "discount", 5 * discount, 0, 50)
    np.testing.assert_allclose(found[:, 0], 1 + 10 * 0.3, rtol=0.15)


@pytest.mark.parametrize(("name", "shut"), [("open", 0), ("closed", 1)])
def test_a_flag_that_has_always_meant_no_sales_gives_zero(name, shut):
    closed, rng = promotions(6, share=0.05)
    closed[0] = 0
    values = rng.normal(100, 10, closed.shape) * (1 - closed)
    flag = np.where(closed, shut, 1 - shut)
    found = response(values, name, flag, 1 - shut, [1 - shut, shut, 1 - shut, 1 - shut])
    np.testing.assert_array_equal(found, np.tile([1, 0, 1, 1], (6, 1)))


def test_zeros_that_met_a_flag_by_chance_close_nothing():
    promotion, rng = promotions(200, share=0.03)
    found = response(rng.poisson(0.3, promotion.shape) * 1.0, "promo", promotion, 0, 1)
    assert np.nanmin(found) > 0.5


class WithQuantiles(Naive):
    def forecast(self, state, panel, horizon):
        mean = np.full((len(panel), horizon), 100.0)
        return Forecast(mean, mean[..., None] + [-5, 0, 5], (0.1, 0.5, 0.9))


def test_quantiles_are_wider_in_promotions_whose_lifts_have_varied():
    promotion, rng = promotions(30)
    values = 100 * rng.lognormal(0.7 * promotion, 0.04 + 0.3 * promotion)
    promotion[:, -1], values[:, -1] = 0, 100
    driver = np.hstack([promotion, np.tile([0, 1], (30, 1))])
    panel = panel_of(values, "weekly", drivers={"promo": driver})
    found = Drivers(inner=WithQuantiles()).fit(panel).forecast(panel, 2)
    low, high = found.interval(80)
    np.testing.assert_allclose((high - low)[:, 0], 10)
    # 80% of the lifts lie within 1.28 standard deviations of 0.3.
    assert np.log(high / low)[:, 1].mean() == pytest.approx(2 * 1.28 * 0.3, rel=0.25)


@pytest.mark.parametrize("model", ["drivers+ets", "drivers+dlm"])
def test_another_plan_gives_what_a_fresh_forecast_would(model):
    promotion, rng = promotions(2)
    values = (100 + 50 * promotion + rng.normal(0, 3, promotion.shape))[:, :40]
    panel, other = (panel_of(values, drivers={"promo": d}) for d in (promotion, promotion.copy()))
    other.drivers["promo"][:, 40:] = 1
    fitted = build(model).fit(panel)
    again = fitted.reforecast(fitted.forecast(panel, 6), panel, other)
    np.testing.assert_allclose(again.mean, fitted.predict(other, 6))
    assert again.mean.mean() == pytest.approx(150, rel=0.1)


def in_america(values):
    panel = panel_of(values, "weekly")
    return replace(panel, timeline=replace(panel.timeline, holidays="US"))


def test_large_orders_that_met_a_holiday_by_chance_are_not_forecast_to_return():
    rng = np.random.default_rng(0)
    sales = rng.normal(100, 10, (100, 132)) * (1 + 0.5 * (rng.random((100, 132)) < 0.04))
    values, actuals = np.hsplit(sales, [80])
    errors = [
        np.sqrt(((build("drivers+ets").fit(panel).predict(panel, 52) - actuals) ** 2).mean())
        for panel in (in_america(values), panel_of(values, "weekly"))
    ]
    assert errors[0] < 1.01 * errors[1]


def test_one_item_among_many_keeps_a_holiday_of_its_own():
    weeks = pd.date_range("2010-01-01", periods=260, freq="7D")
    # These weeks end on their Friday. Thanksgiving is the fourth Thursday of November.
    feast = (weeks.month == 11) & (weeks.day >= 23) & (weeks.day <= 29)
    values = np.random.default_rng(0).normal(100, 10, (30, 208))
    values[0, feast[:208]] *= 2
    forecasts = build("drivers+naive").fit(panel := in_america(values)).predict(panel, 52)
    lifts = forecasts[:, feast[208:]][:, 0] / np.median(forecasts, axis=1)
    np.testing.assert_allclose(lifts, [2] + [1] * 29, rtol=0.15)
