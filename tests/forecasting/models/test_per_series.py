import logging
import os
from dataclasses import replace

import numpy as np
import pytest
from joblib import parallel_config

from rollcast.forecasting import parallel
from rollcast.forecasting.errors import Failure
from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.per_series import PerSeriesModel
from tests.panels import panel_of, seasonal_values

pytestmark = [pytest.mark.slow, pytest.mark.ci]


class Mean(PerSeriesModel):
    name = "mean"

    def learn_series(self, series):
        if series.values[0] < 0:
            raise ArithmeticError("a negative start")
        return {"mean": series.values.mean()}

    def forecast_series(self, state, series):
        return np.full(series.horizon, state["mean"])


RISING = np.arange(11.0)


@pytest.fixture
def in_this_process():
    with parallel_config(backend="sequential"):
        yield


def test_one_bad_series_costs_one_series(in_this_process):
    panel = panel_of([RISING, RISING - 1, RISING + 1])
    np.testing.assert_array_equal(Mean().fit(panel).predict(panel, 1)[:, 0], [5, np.nan, 6])


def test_a_model_that_fails_on_every_series_says_why(in_this_process):
    with pytest.raises(Failure, match="ArithmeticError: a negative start"):
        Mean().fit(panel_of([RISING - 1, RISING - 2]))


def test_a_grown_series_keeps_its_fit_and_a_trimmed_one_is_fitted_again(in_this_process):
    panel = panel_of([RISING, RISING])
    fitted = Mean().fit(panel.until(9))
    later = replace(panel, values=np.array([RISING, [np.nan, *RISING[1:]]]))
    np.testing.assert_array_equal(fitted.predict(later, 1)[:, 0], [4, 5.5])


def test_only_the_latest_history_is_learnt_from(in_this_process):
    panel = panel_of(RISING)
    assert Mean(history=10).fit(panel).predict(panel, 1) == 5.5


def test_worker_processes_give_the_same_forecasts_and_report_progress(caplog, monkeypatch):
    monkeypatch.setattr(parallel, "PROGRESS_SECONDS", 0)
    panel, model = panel_of(seasonal_values(3, 40)), build({"name": "dlm", "harmonics": 1})
    with caplog.at_level(logging.INFO, "rollcast"):
        spread = model.fit(panel).predict(panel, 3)
    with parallel_config(backend="sequential"):
        np.testing.assert_allclose(spread, model.fit(panel).predict(panel, 3), rtol=1e-6)
    assert "dlm, fitting: 3 of 3 series" in caplog.messages
    assert parallel.map_processes(lambda _: os.getpid(), [0], label="") != [os.getpid()]
