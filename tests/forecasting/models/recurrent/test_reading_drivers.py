"""Effects that no straight line holds, planted in generated sales."""

from dataclasses import replace

import numpy as np
import pytest

from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.saving import load_state, save_state
from tests.panels import panel_of

pytestmark = [pytest.mark.slow, pytest.mark.ci]

SERIES, LENGTH, HORIZON = 150, 72, 6
SHAPE = SERIES, LENGTH + HORIZON
RNG = np.random.default_rng(0)
LEAFLET, DISPLAY = (RNG.random((2, *SHAPE)) < 0.4) * 1.0
TEMPERATURE = RNG.uniform(0, 35, SHAPE)
PRICE = RNG.uniform(9, 11, SHAPE)
EFFECTS = {
    "both at once": (60 * LEAFLET * DISPLAY, {"leaflet": LEAFLET, "display": DISPLAY}),
    "threshold": (8 * (TEMPERATURE - 25).clip(0), {"temperature": TEMPERATURE}),
}


def sold(truth, drivers):
    values = np.random.default_rng(1).normal(truth[:, :LENGTH], 4)
    return panel_of(values, drivers=drivers)


def error(fitted, panel, truth):
    return np.abs(fitted.predict(panel, HORIZON) - truth[:, LENGTH:]).mean()


@pytest.mark.parametrize(
    ("options", "effect"),
    [
        ({"name": "drivers+gru"}, "both at once"),
        ({"name": "drivers+lstm"}, "threshold"),
        ({"name": "drivers+rnn", "strategy": "recursive"}, "threshold"),
        ({"name": "drivers+additive+nnetar"}, "both at once"),
    ],
    ids=str,
)
def test_a_network_finds_what_the_linear_effects_miss(options, effect):
    lift, drivers = EFFECTS[effect]
    panel = sold(truth := 100 + lift, drivers)
    network, linear = (
        error(build(choice).fit(panel, horizon=HORIZON), panel, truth)
        for choice in (options, "drivers+ets")
    )
    assert network < 0.6 * linear


@pytest.fixture(scope="module")
def trained():
    """Dearer periods sell more here, as when prices are raised for a busy week."""
    lift, drivers = EFFECTS["both at once"]
    panel = sold(100 + lift + 10 * (PRICE - 10), drivers | {"price": PRICE})
    return build("nnetar").fit(panel, horizon=HORIZON), panel


def planned(panel, step, **values):
    drivers = {name: driver.copy() for name, driver in panel.drivers.items()}
    for name, value in values.items():
        drivers[name][:, LENGTH + step] = value
    return replace(panel, drivers=drivers)


def test_another_plan_moves_its_own_period_and_no_earlier_one(trained):
    fitted, panel = trained
    plain, both = (
        fitted.predict(planned(panel, 3, leaflet=1, display=display), HORIZON) for display in (0, 1)
    )
    assert (both - plain)[:, 3].mean() == pytest.approx(60, rel=0.15)
    np.testing.assert_array_equal(both[:, :3], plain[:, :3])


def test_a_network_never_adds_sales_for_a_higher_price(trained):
    fitted, panel = trained
    cheap, dear = (fitted.predict(planned(panel, 0, price=price), HORIZON) for price in (9, 11))
    assert (dear <= cheap + 1e-3).all()


def test_a_stored_network_reads_drivers_as_it_did(trained, tmp_path):
    fitted, panel = trained
    save_state({"fitted": fitted}, tmp_path)
    reordered = replace(panel, drivers=dict(reversed(panel.drivers.items())))
    found = load_state(tmp_path)["fitted"].predict(reordered, HORIZON)
    np.testing.assert_array_equal(found, fitted.predict(panel, HORIZON))


def test_missing_drivers_and_a_horizon_beyond_the_plan_cost_no_forecast(trained):
    fitted, panel = trained
    lacking = replace(panel, drivers={"price": np.where(LEAFLET, np.nan, PRICE * DISPLAY)})
    forecasts = fitted.predict(lacking, 2 * HORIZON)
    assert forecasts.mean() == pytest.approx(100 + 60 * 0.4**2, rel=0.1)


def test_drivers_after_a_cutoff_change_no_weight_learnt_at_it():
    def weights(later):
        panel = sold(100 + 60 * LEAFLET, {"leaflet": np.where(np.arange(78) < 60, LEAFLET, later)})
        model = build({"name": "nnetar", "steps": 10, "members": 1})
        return next(model.fit_rolling(panel, [60, LENGTH], horizon=HORIZON, seed=0)).state[
            "weights"
        ]

    np.testing.assert_equal(weights(0), weights(500))


def test_past_drivers_tell_a_network_which_series_respond():
    responds = np.arange(SERIES)[:, None] % 2
    panel = sold(truth := 100 + 60 * (2 * responds - 1) * (LEAFLET - 0.4), {"leaflet": LEAFLET})
    # With no wrapper, nothing but the window says which way a series goes.
    found = error(build("gru").fit(panel, horizon=HORIZON), panel, truth)
    assert found < 0.3 * np.abs(truth - 100).mean()


def test_a_saturday_promotion_is_known_by_its_date_in_data_that_starts_later():
    # 2 January 2010 was a Saturday.
    lift = 60 * LEAFLET * (np.arange(LENGTH + HORIZON) % 7 == 1)
    panel = panel_of(sold(100 + lift, {}).values[:, :70], "daily", drivers={"leaflet": LEAFLET})
    fitted = build({"name": "nnetar", "members": 1, "learning_rate": 0.02}).fit(
        panel, horizon=HORIZON
    )
    later = panel.holding(
        panel.values[:, 3:],
        timeline=panel.timeline.starting(3),
        drivers={"leaflet": LEAFLET[:, 3:]},
    )
    forecasts, promoted = fitted.predict(later, HORIZON), LEAFLET[:, 71] == 1
    assert forecasts[promoted, 1].mean() - forecasts[~promoted, 1].mean() > 45
