import numpy as np
import pytest

from rollcast.forecasting.models.catalog import build
from tests.panels import panel_of

DEMAND = [np.nan, 0, 4, 0, np.nan, 0, 0, 8, 0]


def rates(choice, values):
    panel = panel_of(values)
    return build(choice).fit(panel).predict(panel, 2)[:, 0]


def test_croston_divides_smoothed_size_by_smoothed_wait():
    # Sizes 4 and 8 smooth to 6, and waits of 2 and 4 observed periods to 3.
    assert rates({"name": "croston", "smoothing": 0.5, "debias": False}, DEMAND) == 2
    assert rates({"name": "croston", "smoothing": 0.5}, DEMAND) == 2 * 0.75


def test_tsb_multiplies_smoothed_size_by_smoothed_chance():
    chance = 1 / 2**6 + 1 / 2**2
    assert rates({"name": "tsb", "smoothing": 0.5, "chance_smoothing": 0.5}, DEMAND) == 6 * chance


@pytest.mark.parametrize("name", ["croston", "tsb", "imapa"])
def test_steady_sparse_demand_is_forecast_at_its_expected_value(name):
    random = np.random.default_rng(0)
    expected = random.uniform(0.2, 0.8, (3_000, 1))
    demand = random.poisson(expected, (3_000, 120)).astype(float)
    demand[random.random(demand.shape) < 0.1] = np.nan
    assert rates(name, demand).sum() == pytest.approx(expected.sum(), rel=0.04)


def test_imapa_remembers_long_when_demand_is_steady_and_briefly_when_it_shifts():
    random = np.random.default_rng(0)
    steady = random.poisson(0.5, (200, 700))
    assert np.std(rates("imapa", steady)) < np.std(rates("tsb", steady)) / 2
    shifted = np.hstack([random.poisson(3, (200, 600)), steady[:, :100]])
    assert rates("imapa", shifted).mean() == pytest.approx(0.5, abs=0.1)


def test_imapa_learns_that_a_whole_range_is_declining():
    expected = 0.8 * 0.99 ** np.arange(60)
    demand = np.random.default_rng(0).poisson(expected[:48], (2_000, 48))
    assert rates("imapa", demand).mean() == pytest.approx(expected[48:].mean(), rel=0.05)
    assert rates({"name": "imapa", "drift": False}, demand).mean() > 1.1 * expected[48:].mean()


def test_imapa_scales_with_the_unit_of_demand():
    demand = np.random.default_rng(0).poisson(0.4, (50, 40))
    np.testing.assert_allclose(
        rates("imapa", demand * 1e9), rates("imapa", demand) * 1e9, rtol=1e-3
    )
