import os
from concurrent.futures import BrokenExecutor

import numpy as np
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.evaluation.backtest import FailedModel, train
from rollcast.forecasting.evaluation.evaluate import evaluate
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.parallel import map_processes
from tests.panels import long_table, panel_of, seasonal_values

PANEL, WINDOWS = panel_of(seasonal_values(3, 36)), Windows((24, 30), 3, lead_in=(18,))


def trained_needing(periods, error=ValueError):
    class Demanding(Model):
        name = "demanding"

        def forecast(self, state, panel, horizon):
            if panel.length < periods:
                raise error("too short")
            return np.full((len(panel), horizon), panel.length)

    return train("demanding", Demanding(), PANEL, WINDOWS, seed=0)


def test_a_model_that_fails_only_at_the_lead_in_stays_in_the_blend():
    candidate = trained_needing(24)
    assert candidate.backtest.mean[:, 0, 0].tolist() == [24, 30]
    assert candidate.future.mean[0, 0] == 36
    naive = train("naive", build("naive"), PANEL, WINDOWS, seed=0)
    assert np.isfinite(evaluate([candidate, naive], PANEL, WINDOWS).blended.mean).all()


def test_a_model_that_fails_at_a_scored_cutoff_is_left_out():
    assert trained_needing(25) == FailedModel("demanding", "ValueError: too short")


def test_scores_by_series_name_their_series():
    naive = train("naive", build("naive"), PANEL, WINDOWS, seed=0)
    scores = evaluate([naive], PANEL, WINDOWS).by_series.set_index(["model", "item"])
    second = PANEL.values[1]
    misses = [second[24:27] - second[23], second[30:33] - second[29]]
    assert scores.loc[("naive", "s001"), "mae"] == pytest.approx(np.abs(misses).mean())


def test_workers_that_die_fail_the_run_and_not_the_model():
    with pytest.raises(BrokenExecutor):
        trained_needing(24, BrokenExecutor)


def test_a_local_worker_that_dies_gets_a_clear_message():
    with pytest.raises(Failure, match=r"A worker process died \(arima, fitting\)"):
        map_processes(os._exit, [1, 1], label="arima, fitting")


def test_a_horizon_past_the_last_date_is_refused_and_the_longest_allowed_is_written(tmp_path):
    yearly = long_table(panel_of(seasonal_values(1, 12), "yearly"))
    with pytest.raises(Refusal, match="at most 7,976"):
        forecast(yearly, horizon=10_000, models="naive")
    forecast(yearly, horizon=7_976, models="naive", holidays="US", out=tmp_path / "far.csv")
    assert (tmp_path / "far.csv").read_text().splitlines()[-1].startswith("9997-01-01,")
