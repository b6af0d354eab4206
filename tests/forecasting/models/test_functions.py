import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.errors import Failure
from rollcast.forecasting.models import functions
from rollcast.forecasting.models.catalog import build
from tests.own_models import recent_mean
from tests.panels import panel_of, seasonal_values

VALUES = seasonal_values(3, 48)


def forecasts_of(choice, values=VALUES, horizon=4):
    return build(choice).fit(panel := panel_of(values)).predict(panel, horizon)


def test_a_function_gets_a_named_dated_history_from_its_start_with_no_gaps():
    seen = {}

    def spy(history, horizon):
        seen[history.name] = history.copy()
        history[:] = 0
        return np.ones(horizon)

    values = np.array([[np.nan, 1, np.nan, 3, 4.0], [5, 6, 7, 8, 9], [np.nan] * 5])
    forecasts = forecasts_of(spy, values, 2)
    assert list(seen) == ["s000", "s001"]
    assert seen["s000"].tolist() == [1, 2, 3, 4]
    assert seen["s000"].index.equals(pd.date_range("2010-02-01", periods=4, freq="MS"))
    assert seen["s000"].index.freqstr == "MS"
    assert np.isnan(forecasts[2]).all()
    assert values[1].tolist() == [5, 6, 7, 8, 9]


@pytest.mark.parametrize("fault", [lambda: 1 / 0, lambda: [1], lambda: "abc", exit, lambda: None])
def test_a_series_on_which_a_function_fails_fails_alone(fault):
    def picky(history, horizon):
        return fault() if history.name == "s001" else np.ones(horizon)

    assert np.isnan(forecasts_of(picky)[:, 0]).tolist() == [False, True, False]


def test_a_function_that_always_fails_says_why():
    with pytest.raises(Failure, match="length 1, where 4 was asked for"):
        forecasts_of(lambda history, horizon: history.mean())


def test_many_series_are_spread_over_processes_with_the_same_numbers(monkeypatch):
    monkeypatch.setattr(functions, "MIN_SPREAD_SERIES", 2)
    forecasts = forecasts_of(lambda history, horizon: recent_mean(history, horizon))
    np.testing.assert_allclose(forecasts[:, 0], VALUES[:, -3:].mean(axis=1))


def test_statsforecast_models_give_their_own_numbers_as_objects_and_by_name():
    from statsforecast.models import SeasonalNaive, WindowAverage

    average = forecasts_of(WindowAverage(window_size=5))
    np.testing.assert_allclose(average[:, 0], VALUES[:, -5:].mean(axis=1), rtol=1e-6)
    by_name = "statsforecast.models:SeasonalNaive"
    np.testing.assert_allclose(forecasts_of(by_name), VALUES[:, -12:-8], rtol=1e-6)
    shorter = forecasts_of({"name": by_name, "season_length": 4})
    np.testing.assert_allclose(shorter, VALUES[:, -4:], rtol=1e-6)
    assert build(by_name).label == "SeasonalNaive"
    assert build(SeasonalNaive(season_length=4, alias="Quarterly")).label == "Quarterly"
