import numpy as np
import pytest
from scipy.stats import norm

from rollcast.forecasting.evaluation.backtest import train
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.models.decomposing import Additive, Multiplicative
from rollcast.forecasting.models.drivers import Drivers
from rollcast.forecasting.models.interpolating import Linear
from rollcast.forecasting.models.naive import Naive
from rollcast.forecasting.series.forecast import Forecast
from tests.panels import panel_of, seasonal_values

LEVELS = (0.1, 0.9)


class Doubting(Naive):
    """The last value, give or take a tenth."""

    def forecast(self, state, panel, horizon):
        mean = super().forecast(state, panel, horizon)
        return Forecast(mean, mean[..., None] * [0.9, 1.1], LEVELS)


class Ninety(Naive):
    def forecast(self, state, panel, horizon):
        return 0.9 * super().forecast(state, panel, horizon)


@pytest.mark.parametrize("wrapper", [Additive, Multiplicative, Linear, Drivers])
def test_a_wrapper_treats_its_members_quantiles_as_it_would_a_mean(wrapper):
    price = np.random.default_rng(0).uniform(1, 2, (5, 78))
    panel = panel_of(seasonal_values() / price[:, :72], drivers={"price": price})
    forecast = wrapper(inner=Doubting()).fit(panel).forecast(panel, 6)
    for inner, ours in ((Naive(), forecast.mean), (Ninety(), forecast.quantile(0.1))):
        # Drivers also adds its own doubt about an effect, which is small here.
        expected = wrapper(inner=inner).fit(panel).predict(panel, 6)
        np.testing.assert_allclose(ours, expected, rtol=0.005 if wrapper is Drivers else 1e-7)


def test_a_candidate_keeps_the_quantiles_of_its_backtest_and_its_future():
    panel = panel_of([np.arange(1.0, 37)])
    candidate = train("doubting", Doubting(), panel, Windows((20, 30), 3, (10,)), seed=0)
    np.testing.assert_allclose(candidate.past(np.array([0])).quantile(0.1)[:, 0, 0], [9, 18, 27])
    np.testing.assert_allclose(candidate.backtest.quantile(0.9)[:, 0, 0], [22, 33])
    np.testing.assert_allclose(candidate.future.interval(80)[0], 32.4)


def test_parts_add_up_to_the_mean_whatever_is_done_to_it():
    mean, other, factor = np.random.default_rng(0).uniform(1, 2, (3, 4, 6))
    forecast = factor * Forecast(mean).moved_to(other, part="planner") + 1
    forecast = Forecast.joined([forecast[:1], forecast[1:]]).at_least(np.full((4, 1), 3.0))
    np.testing.assert_allclose(forecast.mean, np.maximum(factor * other + 1, 3))
    np.testing.assert_allclose(forecast.parts["planner"], factor * (other - mean))
    np.testing.assert_allclose(sum(forecast.parts.values()), forecast.mean)


@pytest.mark.parametrize("levels", [(), (0.5,), (0.9, 0.1)])
def test_quantiles_must_match_rising_levels(levels):
    with pytest.raises(ValueError, match="rising levels"):
        Forecast(np.ones((2, 3)), np.ones((2, 3, 2)), levels)


@pytest.mark.parametrize("level", [0.001, 0.25, 0.6, 0.99])
def test_a_normal_forecast_gives_any_other_quantile_exactly(level):
    levels = (0.1, 0.5, 0.9)
    forecast = Forecast(np.array([[5.0]]), norm.ppf([[levels]], 5, 2), levels)
    assert forecast.quantile(level).item() == pytest.approx(norm.ppf(level, 5, 2))
