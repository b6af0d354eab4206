import numpy as np
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.evaluation.correlation import step_correlation
from rollcast.forecasting.planning.spans import span_totals
from rollcast.forecasting.series.hierarchy import with_totals
from tests.panels import long_table, panel_of, seasonal_values
from tests.publications import QUICK


def test_a_fiscal_year_is_its_actuals_so_far_plus_its_forecast():
    values = seasonal_values(2, length=68)  # to August 2015
    result = forecast(long_table(panel_of(values)), fiscal_year_start=7, **QUICK)
    spans = result.quarters_and_years.query("item == 's001'").set_index("span")
    assert spans.index.tolist() == [*(f"FY2015/16 Q{q}" for q in (1, 2, 3, 4)), "FY2015/16"]
    ahead = result.table.query("item == 's001'")["forecast"].to_numpy()
    so_far = values[1, -2:].sum()
    assert spans.loc["FY2015/16", "actual_so_far"] == pytest.approx(so_far)
    assert spans.loc["FY2015/16", "forecast"] == pytest.approx(so_far + ahead[:10].sum())
    assert spans.loc["FY2015/16 Q2", "forecast"] == pytest.approx(ahead[1:4].sum())


def test_a_span_that_the_history_or_the_horizon_cuts_short_is_left_out():
    table = long_table(panel_of(seasonal_values(1, length=8)))[2:]  # March to August
    spans = forecast(table, horizon=5, **QUICK).quarters_and_years
    assert spans["span"].tolist() == ["2010 Q3", "2010 Q4"]


def test_a_totals_errors_are_correlated_apart_from_those_of_its_many_series():
    rng = np.random.default_rng(0)
    errors = rng.normal(size=(50, 201, 12))
    errors[:, 0] = errors[:, 0, :1]
    panel = with_totals(panel_of(seasonal_values(200)), ["total"])
    total, series = step_correlation(errors, np.full(errors.shape, 2.56), panel)
    assert [total[0, 1], series[0, 1]] == pytest.approx([1, 0], abs=0.06)


@pytest.mark.parametrize("shared", [0.0, 0.4, 0.9])
def test_a_years_interval_matches_the_closed_form_for_correlated_errors(shared):
    rng = np.random.default_rng(0)
    errors = shared**0.5 * rng.normal(size=(3, 2000, 1))
    errors = errors + (1 - shared) ** 0.5 * rng.normal(size=(3, 2000, 12))
    correlation = step_correlation(errors, np.full(errors.shape, 2.56), panel_of(errors[0]))
    result = forecast(long_table(panel_of(seasonal_values(1))), **QUICK)
    table = result.table.assign(forecast=100.0, lo_80=99.0, hi_80=101.0)
    options = {"correlation": correlation, "trained_horizon": 12, "first_month": 1}
    year = span_totals(table, result.panel, **options).iloc[-1]
    half_width = np.sqrt(12 + 12 * 11 * shared)
    assert [1200 - year["lo_80"], year["hi_80"] - 1200] == pytest.approx([half_width] * 2, rel=0.05)
