import numpy as np
import pytest
from scipy.stats import norm

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.planning.budget import chance_of_reaching
from rollcast.forecasting.series.forecast import Forecast
from tests.panels import long_table, panel_of, seasonal_values
from tests.publications import QUICK

VALUES = seasonal_values(2, length=68)  # to August 2015
SALES = long_table(panel_of(VALUES))


def test_each_line_gets_its_actuals_plus_forecast_the_gap_and_the_chance(csv):
    plain = forecast(SALES, levels="total", **QUICK)
    year = plain.quarters_and_years.query("span == '2015'").iloc[0]
    lines = f",2015,{year['hi_80']}", "s001,2015 Q1,1", "s001,Feb 2015,1e6", "s001,2015-10,0"
    budget = csv("item,period,value", *lines, "s001,2016,5")
    result = forecast(SALES, levels="total", budget=budget, **QUICK)
    table = result.budget
    assert table["span"].tolist() == ["2015", "2015 Q1", "2015-02", "2015-10", "2016"]
    total = VALUES[:, 60:].sum() + plain.wide()[1:, :4].sum()
    expected = [total, VALUES[1, 60:63].sum(), VALUES[1, 61], plain.wide()[2, 1], np.nan]
    np.testing.assert_allclose(table["forecast"], expected)
    np.testing.assert_allclose(table["gap"], expected - table["budget"])
    np.testing.assert_allclose(table["chance"], [0.1, 1, 0, 1, np.nan], atol=1e-4)
    assert result.findings[-1].kind == "uncovered_budget"


def test_the_chance_is_that_of_a_normal_total_inside_and_outside_its_quantiles():
    levels, goals = (0.1, 0.5, 0.9), np.linspace(60, 140, 9)
    total = Forecast(np.full(9, 100.0), np.tile(norm(100, 15).ppf(levels), (9, 1)), levels)
    np.testing.assert_allclose(chance_of_reaching(goals, total), norm(100, 15).sf(goals))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("s01,2015,5", "line 2 .* The nearest is 's001'"),
        ("(all),2015,5", "add that total's level"),
        ("s001,2015,", "has no value"),
        ("s001,2015 Q4,5\ns001,Q4 2015,6", "line 3 repeats"),
    ],
)
def test_a_faulty_line_is_refused(csv, lines, message):
    with pytest.raises(Refusal, match=message):
        forecast(SALES, budget=csv("item,period,value", lines), **QUICK)
