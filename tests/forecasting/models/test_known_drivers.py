import numpy as np
import pytest

from benchmarks.planning import promoted_sales, recovered_share
from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.effects.ranges import effect_ranges
from rollcast.forecasting.models.saving import load_state, save_state
from tests.panels import panel_of, seasonal_values


def promoted_panel(values=None):
    promotion = (np.random.default_rng(1).random((5, 84)) < 0.2).astype(float)
    values = seasonal_values() + 30 * promotion[:, :72] if values is None else values
    return panel_of(values, drivers={"promotion": promotion})


@pytest.mark.parametrize("series", [1, 30])
@pytest.mark.parametrize("multiplies", [False, True])
def test_a_known_promotion_effect_is_recovered_within_a_tenth(series, multiplies):
    sales = promoted_sales(series, 0.3, multiplies=multiplies)
    assert recovered_share(sales, models="ets,theta") == pytest.approx(1, abs=0.1)


def test_a_price_elasticity_is_recovered_whatever_each_series_charges():
    rng = np.random.default_rng(0)
    list_prices = rng.uniform(1, 1000, (20, 1))
    price = list_prices * rng.uniform(0.85, 1.15, (20, 72))
    values = seasonal_values(20) * (price / list_prices) ** -1.5 * rng.lognormal(0, 0.05, (20, 72))
    (found,) = effect_ranges(panel_of(values, drivers={"price": price})).itertuples()
    assert found.effect == pytest.approx(0.9**-1.5 - 1, rel=0.07)
    assert found.lo_80 < found.effect < found.hi_80 < found.lo_80 + 0.05


def test_a_price_first_known_after_training_has_the_panels_elasticity():
    price = 500 * np.random.default_rng(0).uniform(0.85, 1.15, (20, 84))
    values = seasonal_values(20, length=84) * (price / 500) ** -1.5
    unknown = np.where(np.arange(20)[:, None] == 0, np.nan, price)
    fitted = build("drivers+ets").fit(panel_of(values[:, :72], drivers={"price": unknown}))
    forecasts = fitted.predict(panel_of(values[:, :72], drivers={"price": price}), 12)
    np.testing.assert_allclose(forecasts[0], values[0, 72:], rtol=0.15)


def test_drivers_that_are_noise_hardly_move_the_forecast():
    rng = np.random.default_rng(0)
    noise = {f"noise {n}": rng.normal(size=(40, 84)) for n in range(5)}
    panel = panel_of(seasonal_values(40, noise=5), drivers=noise)
    wrapped, plain = (build(n).fit(panel).predict(panel, 12) for n in ("drivers+ets", "ets"))
    assert np.abs(wrapped - plain).mean() < 0.2 * 5


def test_drivers_that_always_moved_together_share_their_effect():
    event = np.isin(np.arange(72), [20, 45]) * 1.0
    nearly = event * np.where(np.arange(72) < 30, 1, 0.98)
    values = seasonal_values(1, noise=0.2) + 40 * event + 10 * (np.arange(72) == 45)
    ranges = effect_ranges(panel_of(values, drivers={"a": event[None], "b": nearly[None]}))
    assert ranges["effect"].between(0, 0.6).all()


def test_values_after_a_cutoff_change_no_forecast_made_at_it():
    def at_cutoff(panel):
        first, _ = build("drivers+ets").fit_rolling(panel, [48, 72], horizon=12, seed=0)
        return first.predict(panel.until(48), 12)

    changed = promoted_panel().values * np.where(np.arange(72) < 48, 1, 5)
    np.testing.assert_array_equal(at_cutoff(promoted_panel()), at_cutoff(promoted_panel(changed)))


def test_awkward_series_keep_their_plain_forecast_and_effects_survive_saving(tmp_path):
    values = promoted_panel().values
    values[0], values[1], values[2, :-1] = 0, 7, np.nan
    values[3] *= -1e12
    panel = promoted_panel(values)
    fitted = build("drivers+seasonal_naive").fit(panel)
    forecasts = fitted.predict(panel, 12)
    assert np.isfinite(forecasts).all()
    np.testing.assert_allclose(forecasts[:3], values[:3, -1:].repeat(12, axis=1))
    save_state({"model": fitted}, tmp_path)
    np.testing.assert_array_equal(load_state(tmp_path)["model"].predict(panel, 12), forecasts)
