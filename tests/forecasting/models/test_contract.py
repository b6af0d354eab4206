"""What every entry in the catalog promises."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
from joblib import parallel_config

from rollcast.forecasting.evaluation.backtest import Candidate, train
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.models.catalog import MODELS, WRAPPERS, build
from rollcast.forecasting.models.naive import SeasonalNaive
from rollcast.forecasting.models.saving import load_state, save_state
from tests.panels import panel_of, seasonal_values

NETWORK = {"steps": 20, "members": 1, "width": 4}
TINY = {
    "rnn": NETWORK,
    "lstm": NETWORK,
    "gru": NETWORK,
    "nnetar": NETWORK,
    "ensemble": {"members": 4, "widths": [4, 4], "updates": [20, 30], "keep": 0.5},
    "esn": {"sizes": [10], "radii": [0.9], "penalties": [0.01, 1]},
    "arima": {"order": [1, 0, 0], "seasonal_order": [0, 1, 0]},
    "dlm": {"harmonics": 1},
    "tbats": {"seasons": [], "box_cox": False, "trend": False, "arma": False},
}
SLOW = dict.fromkeys(
    ["rnn", "lstm", "gru", "nnetar", "ensemble", "prophet", "tbats"],
    (pytest.mark.slow, pytest.mark.ci),
)
# Chronos-2 is a large download, and has tests of its own.
NAMES = [
    *(pytest.param(name, marks=SLOW.get(name, ())) for name in MODELS if name != "chronos"),
    *(f"{wrapper}+theta" for wrapper in WRAPPERS),
]
LENGTH, CUTOFF, HORIZON = 60, 54, 8
NORMAL, GAPPY, NEGATIVE, HUGE, SPARSE, CONSTANT, ZERO, SHORT, SINGLE, EMPTY = range(10)


def awkward_panel():
    values = seasonal_values(10, LENGTH + 1)
    values[GAPPY, [0, 1, 2, 20, 21, 22, 40, CUTOFF - 1, LENGTH - 1]] = np.nan
    values[NEGATIVE] *= -1
    values[HUGE] *= 1e12
    values[SPARSE] = np.random.default_rng(0).poisson(0.4, LENGTH + 1)
    values[CONSTANT], values[ZERO] = 7, 0
    values[SHORT, : LENGTH - 9] = values[SINGLE, : LENGTH - 1] = values[EMPTY] = np.nan
    return panel_of(values)


NEXT_MONTH = awkward_panel()
PANEL = NEXT_MONTH.until(LENGTH)


@pytest.fixture(scope="module", autouse=True)
def in_this_process():
    with parallel_config(backend="sequential"):
        yield


@pytest.fixture(scope="module", params=NAMES)
def model(request):
    return build({"name": request.param, **TINY.get(request.param, {})})


def trained_on(model, panel):
    candidate = train(model.label, model, panel, Windows((CUTOFF,), HORIZON), seed=3)
    assert isinstance(candidate, Candidate), candidate
    return candidate


@pytest.fixture(scope="module")
def trained(model):
    return trained_on(model, PANEL)


def test_recipe_builds_the_same_model(model):
    assert build(model.recipe()) == model


def test_values_after_a_cutoff_change_no_forecast_made_at_it(model, trained):
    values = PANEL.values.copy()
    values[:, CUTOFF:] = np.random.default_rng(1).normal(0, 500, (len(values), LENGTH - CUTOFF))
    changed = trained_on(model, replace(PANEL, values=values))
    np.testing.assert_array_equal(changed.backtest.mean, trained.backtest.mean)
    assert not np.array_equal(changed.future.mean[NORMAL], trained.future.mean[NORMAL])


def test_the_same_seed_gives_the_same_bits(model, trained):
    np.testing.assert_array_equal(trained_on(model, PANEL).future.mean, trained.future.mean)


def test_saving_and_loading_changes_no_forecast(trained, tmp_path):
    save_state({"fitted": trained.fitted}, tmp_path)
    loaded = load_state(tmp_path)["fitted"]
    np.testing.assert_array_equal(loaded.predict(PANEL, HORIZON), trained.future.mean)


def test_every_series_with_enough_history_gets_a_finite_forecast(model, trained):
    enough = PANEL.counts >= model.min_history(PANEL)
    assert enough[: ZERO + 1].all()
    np.testing.assert_array_equal(np.isfinite(trained.future.mean).all(axis=1), enough)


def test_forecasts_stay_near_each_series_own_range(trained):
    rows = [NORMAL, GAPPY, NEGATIVE, HUGE, SPARSE]
    low, high = np.nanpercentile(PANEL.values[rows], [0, 100], axis=1, keepdims=True)
    assert (np.abs(trained.future.mean[rows] - (low + high) / 2) < 2 * (high - low)).all()


def test_a_constant_series_stays_constant(trained):
    np.testing.assert_allclose(trained.future.mean[CONSTANT], 7, rtol=0.01)
    np.testing.assert_allclose(trained.future.mean[ZERO], 0, atol=0.01)


def test_last_months_model_serves_new_data_and_new_series_in_any_order(trained):
    known = NEXT_MONTH.take(np.array([NORMAL, HUGE]))
    expected = trained.fitted.predict(known, HORIZON)
    mixed = NEXT_MONTH.take(np.array([HUGE, GAPPY, NORMAL]))
    mixed = replace(mixed, keys=mixed.keys.replace({"s001": "never seen"}))
    forecasts = trained.fitted.predict(mixed, HORIZON)
    assert np.isfinite(forecasts).all()
    np.testing.assert_allclose(forecasts[[2, 0]], expected, rtol=1e-4)
    assert not np.array_equal(forecasts[2], trained.future.mean[NORMAL])


def test_a_longer_horizon_than_was_fitted_is_served(trained):
    forecasts = trained.fitted.predict(PANEL.take(slice(1)), 2 * HORIZON)
    assert forecasts.shape == (1, 2 * HORIZON)
    assert np.isfinite(forecasts).all()


def test_series_at_the_limits_of_arithmetic_cost_only_themselves(model):
    values = seasonal_values(8, LENGTH)
    values[0] *= 1e-300
    values[1] *= 1e97
    values[2, ::7] = 1e100
    values[2, 1::7] = 1e-100
    forecasts = trained_on(model, panel_of(values)).future.mean[3:]
    assert (np.abs(forecasts / values[3:].mean(axis=1, keepdims=True) - 1) < 0.7).all()


def planned_lift(model):
    """What the model adds for a planned promotion, as a share of what promotions always added."""
    promotion = np.random.default_rng(2).random((4, LENGTH + HORIZON)) < 0.25
    promotion[:, LENGTH:] = False
    values = seasonal_values(4, LENGTH) + 60 * promotion[:, :LENGTH]
    plain = panel_of(values, drivers={"promotion": promotion * 1.0})
    promotion[:, LENGTH + 2] = True
    fitted = trained_on(model, plain).fitted
    planned = replace(plain, drivers={"promotion": promotion * 1.0})
    return (fitted.predict(planned, HORIZON) - fitted.predict(plain, HORIZON))[:, 2].mean() / 60


def test_a_planned_promotion_lifts_the_forecast_as_past_ones_did(model):
    assert planned_lift(model) == pytest.approx(1, abs=0.3)


def test_a_model_that_claims_drivers_and_ignores_them_breaks_the_contract():
    class Deaf(SeasonalNaive):
        takes_drivers: ClassVar[bool] = True

    assert planned_lift(Deaf()) == 0
