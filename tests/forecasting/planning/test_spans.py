from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.evaluation.correlation import step_correlation
from rollcast.forecasting.planning.spans import span_totals
from rollcast.forecasting.planning.sums import Sums
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import with_totals
from tests.panels import crossed, long_table, panel_of, seasonal_values, tidy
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
    ahead = Forecast(np.full((1, 12), 100.0), np.tile([99.0, 101.0], (1, 12, 1)), (0.1, 0.9))
    sums = Sums(ahead, result.panel, replace(result.forecaster, step_correlation=correlation))
    year = span_totals(sums, [12], {"lo_80": 0.1, "hi_80": 0.9}, year_start=1).iloc[-1]
    half_width = np.sqrt(12 + 12 * 11 * shared)
    assert [1200 - year["lo_80"], year["hi_80"] - 1200] == pytest.approx([half_width] * 2, rel=0.05)


def test_silent_months_are_estimated_apart_from_the_actuals():
    values = seasonal_values(2, length=68)  # to August 2015
    values[1, -5:] = np.nan
    result = forecast(long_table(panel_of(values)), levels="total", **QUICK)
    year = result.quarters_and_years.query("span == '2015'").set_index("item")
    sold = np.nansum(values[:, -8:], axis=1)
    np.testing.assert_allclose(year["actual_so_far"], [sold.sum(), *sold])
    last_year = values[1, -17:-12].sum()
    np.testing.assert_allclose(year["estimated_so_far"], [last_year, 0, last_year])


@pytest.mark.parametrize(
    ("step", "last"), [("D", "2024-01-20"), ("W-MON", "2024-01-08"), ("W-SAT", "2024-01-20")]
)
def test_days_and_weeks_add_up_to_calendar_months_and_those_to_quarters(step, last):
    days = 1 if step == "D" else 7
    sales = pd.DataFrame(
        {"day": pd.date_range(end=last, periods=200, freq=step), "sold": 10 * days}
    )
    result = forecast(sales, horizon=91 // days, models="naive")
    months = result.months.set_index("span")
    assert months["forecast"].to_dict() == pytest.approx(
        {"2024-01": 310, "2024-02": 290, "2024-03": 310}
    )
    assert months["actual_so_far"].tolist() == pytest.approx(
        [140 if step == "W-MON" else 200, 0, 0]
    )
    assert result.quarters_and_years["forecast"].tolist() == pytest.approx([910])


def test_averages_are_not_added_up_over_a_year():
    readings = pd.DataFrame({"day": pd.date_range("2020-01-01", "2023-12-31"), "degrees": 20.5})
    result = forecast(readings, frequency="monthly", aggregate="mean", **QUICK)
    assert len(result.table) == 12
    assert result.quarters_and_years.empty


@pytest.mark.parametrize("level", ["total", "region"])
def test_totals_of_averages_are_refused(level):
    with pytest.raises(Refusal, match=f"'{level}' would add up averages.*Remove 'levels'"):
        forecast(tidy(crossed(seasonal_values(9))), aggregate="mean", levels=level, **QUICK)


def test_stock_levels_add_up_across_series():
    stocks = tidy(crossed(np.full((9, 36), 20.0)))
    table = forecast(stocks, aggregate="last", levels="total", **QUICK).table
    assert table.query("level == 'total'")["forecast"].tolist() == pytest.approx([180] * 12)


@pytest.mark.parametrize("aggregate", ["mean", "last"])
def test_a_budget_for_what_does_not_add_up_takes_single_periods(csv, aggregate):
    readings = pd.DataFrame({"day": pd.date_range("2020-01-01", "2023-12-31"), "degrees": 20.5})
    options = {"frequency": "monthly", "aggregate": aggregate, **QUICK}
    result = forecast(readings, budget=csv("period,value", "2024-03,20"), **options)
    assert result.budget["gap"].tolist() == pytest.approx([0.5])
    with pytest.raises(Refusal, match="line 2 covers several periods"):
        forecast(readings, budget=csv("period,value", "2024,20"), **options)


@pytest.mark.parametrize("aggregate", ["mean", "last"])
def test_what_does_not_add_up_has_no_lead_time_and_no_amount_for_a_year(csv, aggregate):
    readings = pd.DataFrame({"day": pd.date_range("2020-01-01", "2023-12-31"), "degrees": 20.5})
    options = {"frequency": "monthly", "aggregate": aggregate, **QUICK}
    with pytest.raises(Refusal, match="Remove 'lead_time'"):
        forecast(readings, lead_time=3, **options)
    for line in ("2024,,22,", "2024 Q2,,,-1"):
        with pytest.raises(Refusal, match="line 2 is an amount for several periods"):
            forecast(readings, overrides=csv("period,to,value,change", line), **options)
    for line in ("2024-01,2024-12,41,", "2024,,,+100%"):
        result = forecast(readings, overrides=csv("period,to,value,change", line), **options)
        assert result.table["forecast"].tolist() == pytest.approx([41] * 12)


def test_a_scenario_has_no_total_of_averages():
    readings = long_table(panel_of(seasonal_values(2)))
    readings["wind"] = np.random.default_rng(0).uniform(1, 9, len(readings))
    result = forecast(readings, aggregate="mean", drivers="wind", **QUICK)
    table = result.what_if(pd.DataFrame({"item": ["s000"], "period": ["2016-03"], "wind": [3]}))
    assert set(table["item"]) == {"s000", "s001"}
