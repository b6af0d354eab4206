import numpy as np
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.evaluation.gate import Gate
from rollcast.forecasting.series.forecast import Forecast
from tests.panels import long_table, panel_of, seasonal_values

GUIDE = Forecast(np.full((3, 1), 100.0), np.tile([90.0, 110], (3, 1, 1)), (0.1, 0.9))


def test_a_near_blend_passes_a_far_one_does_not_and_at_the_leeway_half_does():
    blended = Forecast(np.array([[101.0], [105], [300]]))
    assert Gate(0.5).passed(blended, GUIDE, np.ones(3, bool), np.zeros(3, bool)).mean[
        :, 0
    ] == pytest.approx([101, 102.5, 100], abs=0.01)


def test_a_model_that_is_far_better_than_the_network_is_not_held_back():
    values = seasonal_values(30, 72, noise=20)

    def oracle(history, horizon):
        row = np.flatnonzero(np.isclose(values[:, 0], history.iloc[0]))[0]
        return values[row, len(history) : len(history) + horizon]

    history = long_table(panel_of(values[:, :60]))
    alone, blend = (
        np.abs(forecast(history, horizon=12, models=models).wide() - values[:, 60:]).mean()
        for models in (["pretrained"], ["pretrained", oracle])
    )
    assert blend < 0.1 * alone
