import numpy as np
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.studies.holdout import Holdout, read_holdouts
from tests.panels import long_table, panel_of, seasonal_values


def test_errors_are_in_units_of_the_detrended_range_and_skip_gaps():
    # The hump is symmetric, so the fitted trend is exactly the slope of 3.
    values = 3.0 * np.arange(40) + 8 * (np.abs(np.arange(40) - 19.5) < 5)
    holdout = Holdout("hump", panel_of(values))
    assert holdout.cut == 28
    assert holdout.rmse(values[28:] + 2, start=28) == pytest.approx(2 / 8)
    gappy = Holdout("gappy", panel_of(np.where(np.arange(40) == 30, np.nan, values)))
    assert gappy.rmse(np.where(np.arange(28, 40) == 30, 1e6, values[28:]), start=28) == 0


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (seasonal_values(2, 40), "holds 2 series"),
        (seasonal_values(1, 29), "has 29 observations"),
        (0.1 * np.arange(40), "straight line"),
    ],
)
def test_series_that_cannot_be_studied_are_refused(values, message, tmp_path):
    long_table(panel_of(values)).to_csv(file := tmp_path / "sales.csv", index=False)
    with pytest.raises(Refusal, match=message):
        read_holdouts([file])


def test_files_whose_results_would_overwrite_each_other_are_refused(tmp_path):
    with pytest.raises(Refusal, match="Two files are called 'sales'"):
        read_holdouts([tmp_path / "a" / "sales.csv", tmp_path / "b" / "sales.csv"])
