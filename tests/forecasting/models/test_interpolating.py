import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.models.interpolating import Fractal
from rollcast.forecasting.models.naive import Naive
from tests.panels import panel_of, seasonal_values


@pytest.mark.parametrize("points", [1, 4, 17])
@pytest.mark.parametrize("wrapper", ["linear", "fractal"])
def test_forecasts_come_back_at_the_original_periods(wrapper, points):
    panel = panel_of(values := seasonal_values(2, 30))

    def forecast(inner):
        model = build({"name": f"{wrapper}+{inner}", wrapper: {"points": points}})
        return model.fit(panel).predict(panel, 12)

    np.testing.assert_array_equal(forecast("seasonal_naive"), values[:, -12:])
    slope = (values[:, -1:] - values[:, :1]) / 29
    np.testing.assert_allclose(forecast("drift"), values[:, -1:] + slope * np.arange(1, 13))


def test_the_inner_model_sees_finer_dates_and_drivers_and_no_new_negatives():
    seen = []

    class Spy(Naive):
        def learn(self, panel, *, horizon, seed):
            seen.extend([panel, horizon])
            return {}

    sparse = np.random.default_rng(0).poisson(0.5, 30)
    panel = panel_of(sparse, drivers={"price": np.arange(33.0)[None]})
    Fractal(inner=Spy(), points=1).fit(panel, horizon=3)

    finer, horizon = seen
    assert (finer.season, horizon, finer.values.min()) == (24, 6, 0)
    dates = ["2010-01-01 00:00", "2010-01-16 12:00", "2010-02-01 00:00"]
    assert [*finer.periods[:3]] == [*pd.to_datetime(dates)]
    np.testing.assert_array_equal(finer.drivers["price"][0], np.arange(finer.length + 6) / 2)


def test_too_many_points_are_refused():
    with pytest.raises(Refusal, match="'points' cannot be 18"):
        build({"name": "linear+ets", "linear": {"points": 18}})
