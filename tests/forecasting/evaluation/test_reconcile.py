import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls

from rollcast.forecasting import forecast
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.evaluation.reconcile import reconcile
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import with_totals
from tests.panels import crossed, seasonal_values, tidy
from tests.publications import QUICK

LEVELS = ["total", "region", "product"]


def assert_adds_up(table, keys):
    bottom = table[table["level"] == "+".join(keys)]
    for level, rows in table.groupby("level"):
        by = [*(key for key in keys if key in level.split("+")), "period"]
        summed = bottom.groupby(by)["forecast"].sum()
        pd.testing.assert_series_equal(rows.groupby(by)["forecast"].sum(), summed, rtol=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_reconciling_equals_dense_non_negative_least_squares(seed):
    rng = np.random.default_rng(seed)
    values = rng.gamma(2, rng.uniform(1, 50, (9, 1)), (9, 30))
    panel = with_totals(crossed(values), LEVELS)
    base = panel.values[:, -2:] * rng.lognormal(0, 0.8, (len(panel), 2))
    matches = [
        ((row == "(all)") | (panel.keys[7:] == row)).all(axis=1) for row in panel.keys.values
    ]
    summing = np.array(matches, dtype=float)
    weights = (summing @ np.abs(values[:, 12:] - values[:, :-12]).mean(axis=1)) ** -0.5
    expected = [summing @ nnls(summing * weights[:, None], step * weights)[0] for step in base.T]
    np.testing.assert_allclose(
        reconcile(Forecast(base), panel).mean, np.transpose(expected), atol=1e-3
    )


def test_a_total_of_zero_does_not_push_its_series_below_zero():
    panel = with_totals(crossed(seasonal_values(3)), ["total"])
    reconciled = reconcile(Forecast(np.array([[0.0], [900.0], [1.0], [0.0]])), panel).mean
    assert reconciled[2:].tolist() == [[0], [0]]
    assert reconciled[0] == reconciled[1] > 0


def test_a_total_that_was_never_negative_stays_so_though_one_of_its_series_has_been():
    values = seasonal_values(3) * [[1], [1], [-0.1]]
    panel = with_totals(crossed(values), ["total"])
    total, *series = reconcile(Forecast(np.array([[0.0], [5.0], [5.0], [-900.0]])), panel).mean[
        :, 0
    ]
    assert total == pytest.approx(0) == sum(series)
    assert series[2] < 0 < min(series[:2])


def test_awkward_series_add_up_with_ordered_intervals_and_survive_saving(tmp_path):
    values = seasonal_values(9)
    values[0], values[1], values[2] = 0, 7, -values[2]
    values[3] *= 1e10
    values[4, :-1] = values[5, 40:] = values[6, -2:] = np.nan
    result = forecast(tidy(crossed(values)), levels=LEVELS, value="sales", **QUICK)
    table = result.table
    assert_adds_up(table, ["region", "product"])
    bounds = table[["lo_95", "lo_80", "forecast", "hi_80", "hi_95"]].to_numpy()
    assert np.isfinite(bounds).all()
    assert (np.diff(bounds) >= 0).all()
    assert (table.query("region == 'r0' and product == 'p0'")["forecast"] == 0).all()
    result.forecaster.save(tmp_path)
    pd.testing.assert_frame_equal(Forecaster.load(tmp_path).predict(result.panel), table)


def test_a_total_of_independent_series_has_a_narrower_interval_than_their_summed_bounds():
    values = np.random.default_rng(0).normal(100, 10, (30, 96))
    table = forecast(tidy(crossed(values)), levels="total", **QUICK).table
    widths = (table["hi_80"] - table["lo_80"]).groupby(table["level"]).sum()
    assert widths["total"] < 0.4 * widths["region+product"]


def test_values_after_a_cutoff_change_no_reconciled_backtest_at_it():
    values = seasonal_values(6)
    values[0, 34:38] = np.nan
    before = forecast(tidy(crossed(values)), levels=LEVELS, **QUICK).evaluation
    values[:, before.windows.cutoffs[0] :] *= 3
    after = forecast(tidy(crossed(values)), levels=LEVELS, **QUICK).evaluation
    np.testing.assert_array_equal(before.blended.mean[0], after.blended.mean[0])
    np.testing.assert_array_equal(before.blended.quantiles[0], after.blended.quantiles[0])


def test_tourism_adds_up_and_is_no_worse_than_summing_from_the_bottom(public_data):
    levels = "total,State,Purpose,State+Region,State+Purpose"
    result = forecast(public_data / "panels/aus_tourism.csv.gz", levels=levels, models="ets,theta")
    assert_adds_up(result.table, ["State", "Region", "Purpose"])
    by_level = result.evaluation.by_level
    assert by_level["series"].tolist() == [1, 8, 4, 76, 32, 304]
    assert by_level["mase"].mean() <= by_level["mase_bottom_up"].mean()
