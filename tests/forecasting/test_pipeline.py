"""The rules that keep results right, on the whole pipeline. The store's tests cover publishing."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.evaluation.backtest import train
from rollcast.forecasting.evaluation.evaluate import evaluate
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.evaluation.windows import plan_windows
from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.naive import Drift, Naive
from tests.panels import long_table, panel_of, seasonal_values

NORMAL, GAPPY, CONSTANT, ZERO, NEGATIVE, HUGE, SINGLE, NEW, LATE, ENDED, FALLING = range(11)
ORDER = ["lo_95", "lo_80", "forecast", "hi_80", "hi_95"]


def awkward_values():
    values = seasonal_values(11, 84)
    values[GAPPY, [30, 31, 50]] = np.nan
    values[CONSTANT], values[ZERO] = 7, 0
    values[NEGATIVE] *= -1
    values[HUGE] *= 1e12
    values[SINGLE, :-1] = values[NEW, :-3] = values[LATE, -2:] = values[ENDED, -20:] = np.nan
    values[FALLING] = np.linspace(100, 1, 84)
    return values


def run(values, **options):
    return forecast(long_table(panel_of(values)), horizon=12, **options)


def evaluated(models, panel):
    windows = plan_windows(panel, horizon=12, count=3)
    return evaluate(
        [train(k, m, panel, windows, seed=0) for k, m in models.items()], panel, windows
    )


@pytest.fixture(scope="module")
def result():
    return run(awkward_values())


def test_values_after_a_cutoff_change_no_forecast_weight_or_interval_made_at_it(result):
    before, values = result.evaluation, awkward_values()
    values[:, before.windows.cutoffs[1] :] *= np.random.default_rng(0).uniform(1, 3, (11, 1))
    after = run(values).evaluation
    for name, forecasts in (
        dict(before.backtests()) | {"quantiles": before.blended.quantiles}
    ).items():
        changed = (dict(after.backtests()) | {"quantiles": after.blended.quantiles})[name]
        np.testing.assert_array_equal(changed[:2], forecasts[:2], err_msg=name)
        assert not np.array_equal(changed[2, NORMAL], forecasts[2, NORMAL])


def test_weight_follows_the_backtest_and_not_the_name():
    panel = panel_of(seasonal_values(20, 84))
    models = {"lstm": build("naive"), "naive": build("seasonal_naive")}
    weights = evaluated(models, panel).leaderboard.set_index("model")["weight"]
    assert weights["naive"] > 0.99


def test_the_blend_scores_like_its_good_model_from_the_first_window():
    models = {name: build(name) for name in ("naive", "drift", "imapa", "ets")}
    board = evaluated(models, panel_of(seasonal_values(20, 120))).leaderboard.set_index("model")
    assert board.loc["blend", "rmse"] < 1.02 * board.loc["ets", "rmse"]


class Picky(Drift):
    rows: int

    def forecast(self, state, panel, horizon):
        forecasts = super().forecast(state, panel, horizon)
        forecasts[: self.rows] = np.inf
        return forecasts


def test_one_bad_series_falls_back_alone_and_the_output_says_why():
    panel = panel_of(seasonal_values(4))
    table = evaluated({"picky": Picky(rows=1)}, panel).forecaster.predict(panel)
    assert list(table["model"][::12]) == ["seasonal_naive (picky: no finite forecast)"] + 3 * [
        "picky"
    ]
    np.testing.assert_array_equal(table["forecast"][:12], panel.values[0, -12:])


def test_a_model_that_fails_broadly_is_reported_as_failed():
    evaluation = evaluated({"picky": Picky(rows=3), "naive": Naive()}, panel_of(seasonal_values(4)))
    status = evaluation.leaderboard.set_index("model")["status"]
    assert status["picky"] == "failed: no finite forecast for 3 of 4 series"


def test_every_live_series_gets_finite_ordered_forecasts_for_the_same_periods(result):
    table = result.table
    assert list(table["item"].unique()) == [f"s{row:03}" for row in range(11) if row != ENDED]
    assert list(table["period"]) == list(pd.date_range("2017-01", periods=12, freq="MS")) * 10
    assert np.isfinite(table[ORDER]).all(axis=None)
    assert (np.diff(table[ORDER], axis=1) >= 0).all()
    assert (table.loc[table["item"] != f"s{NEGATIVE:03}", ORDER] >= 0).all(axis=None)


def test_awkward_series_get_sensible_forecasts(result):
    forecasts = result.wide()
    truth, history = seasonal_values(11, 96, noise=0)[:, 84:], awkward_values()
    for row, factor in {NORMAL: 1, GAPPY: 1, LATE: 1, NEGATIVE: -1, HUGE: 1e12}.items():
        np.testing.assert_allclose(forecasts[row], factor * truth[row], rtol=0.06)
    np.testing.assert_allclose(forecasts[[CONSTANT, ZERO]].T, [[7, 0]] * 12)
    np.testing.assert_allclose(forecasts[SINGLE], history[SINGLE, -1])
    np.testing.assert_allclose(forecasts[NEW], np.nanmean(history[NEW]), rtol=0.3)


def test_the_forecast_of_skewed_series_adds_up_to_their_mean():
    values = np.random.default_rng(0).lognormal(0, 0.8, (300, 72))
    assert run(values).table["forecast"].mean() == pytest.approx(np.exp(0.8**2 / 2), rel=0.05)


def test_gaps_and_ended_series_are_counted_and_the_data_is_not_edited(result):
    counts = {finding.kind: finding.count for finding in result.findings}
    assert counts["ended_series"] == 1
    assert counts["gaps"] >= 3
    np.testing.assert_array_equal(result.panel.values, awkward_values())


def test_the_same_seed_gives_the_same_numbers_and_another_does_not():
    large_enough_to_fine_tune = seasonal_values(60, 72)
    first, again, other = (run(large_enough_to_fine_tune, seed=seed).table for seed in (0, 0, 1))
    pd.testing.assert_frame_equal(again, first, check_exact=True)
    assert not other.equals(first)


def test_a_saved_forecaster_gives_the_same_table(result, tmp_path):
    result.forecaster.save(tmp_path)
    table = Forecaster.load(tmp_path).predict(replace(result.panel))
    pd.testing.assert_frame_equal(table, result.table, check_exact=True)


def test_a_panel_that_was_trained_on_can_be_sent_to_a_worker(result):
    assert pickle.loads(pickle.dumps(result.panel)).fingerprint() == result.panel.fingerprint()


@pytest.mark.parametrize("length", [2, 3, 5, 14])
def test_a_very_short_history_is_forecast(length):
    table = run(seasonal_values(2, length)).table
    assert np.isfinite(table[ORDER]).all(axis=None)
    assert table["forecast"].between(0, 400).all()


def test_a_pandas_series_is_forecast_and_out_is_written(tmp_path):
    sales = pd.Series([3.0, 5, 4, 6], pd.date_range("2020-01", periods=4, freq="MS"))
    forecast(sales, models="naive", horizon=2, out=tmp_path / "f.csv")
    written = pd.read_csv(tmp_path / "f.csv")
    assert written[["period", "forecast"]].values.tolist() == [["2020-05-01", 6], ["2020-06-01", 6]]


def test_a_setting_that_only_a_flow_can_honour_is_refused():
    with pytest.raises(Refusal, match="'publish_env', use rollcast run"):
        run(seasonal_values(), publish_env="WAREHOUSE")
