import numpy as np
import pytest

from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.series.gaps import fill_gaps
from tests.panels import panel_of

GAP = np.nan


@pytest.mark.parametrize(
    ("name", "history", "expected"),
    [
        ("naive", [1, 5, GAP], [5, 5, 5]),
        ("drift", [GAP, 2, 9, 6, GAP], [10, 12, 14]),
        ("drift", [9, 5], [1, 0, 0]),
        ("seasonal_naive", [1, 2, 3, 4, 5, 6], [3, 4, 5]),
        ("seasonal_naive", [1, 2, 3, 4, GAP, 6, 7, 8], [1, 6, 7]),
        ("seasonal_naive", [1, 2], [2, 2, 1]),
    ],
)
def test_random_walks_on_quarters(name, history, expected):
    panel = panel_of(history, "quarterly")
    np.testing.assert_allclose(build(name).fit(panel).predict(panel, 3)[0], expected)


def test_a_gap_takes_last_seasons_shape_between_its_neighbours():
    whole = np.tile([10.0, 30, 20, 40], 3) + np.arange(12)
    gappy = whole.copy()
    gappy[[0, 9, 10]] = GAP
    np.testing.assert_allclose(fill_gaps(gappy[None], season=4)[0], [GAP, *whole[1:]])


def test_a_gap_without_a_season_before_it_is_a_straight_line():
    np.testing.assert_allclose(fill_gaps(np.array([[1, GAP, GAP, 7]]), season=4), [[1, 3, 5, 7]])
