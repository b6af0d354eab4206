import numpy as np
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.series.hierarchy import hierarchy_of, with_totals
from tests.panels import crossed, seasonal_values

LEVELS = ["total", "region", "product"]


def test_a_gap_does_not_dent_the_total_and_an_ended_series_leaves_it():
    values = np.array([[10.0] * 30, [5.0] * 30, [2.0] * 10 + [np.nan] * 20])
    values[1, [4, 29]] = np.nan
    panel = with_totals(crossed(values, grace=12), ["total"])
    assert panel.values[0].tolist() == [17] * 10 + [15] * 20
    assert hierarchy_of(panel).findings[0].count == 2


def test_an_unknown_level_is_refused_with_the_nearest_key():
    with pytest.raises(Refusal, match="Did you mean 'region'"):
        with_totals(crossed(seasonal_values(3)), ["regoin+product"])


def test_data_that_already_holds_totals_is_refused():
    panel = with_totals(crossed(seasonal_values(3)), ["total"])
    with pytest.raises(Refusal, match="how totals are named"):
        with_totals(panel, ["total"])


@pytest.mark.parametrize("cutoff", [28, 36, 41, 44, 55])
def test_totals_at_a_cutoff_are_those_of_a_run_on_that_day(cutoff):
    values = seasonal_values(6, 60)
    values[0, 30:] = values[4, 20:50] = np.nan
    later = with_totals(crossed(values, grace=12), LEVELS)
    that_day = with_totals(crossed(values[:, :cutoff], grace=12), LEVELS)
    np.testing.assert_array_equal(later.until(cutoff).values, that_day.values)
