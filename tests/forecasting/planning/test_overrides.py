import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.pipeline import reuse
from rollcast.forecasting.planning.overrides import read_overrides
from rollcast.forecasting.settings import parse_settings
from tests.panels import long_table, panel_of, seasonal_values
from tests.publications import QUICK

SALES = long_table(panel_of(seasonal_values(3)))  # to December 2015
HEADER = "item,period,value,reason\n"


@pytest.fixture
def overridden(tmp_path):
    def run(text, table=SALES, **options):
        (path := tmp_path / "overrides.csv").write_text(text, encoding="utf-8")
        return forecast(table, overrides=str(path), **QUICK, **options)

    return run


def in_month(result, month):
    return result.table[result.table["period"] == month].set_index("item")


def test_an_override_replaces_one_forecast_and_keeps_the_models_beside_it(overridden):
    plain = forecast(SALES, **QUICK).table
    table = overridden(HEADER + " \ns001,Mar 2016,500,New contract\n,,,\n").table
    changed = table["forecast"] != plain["forecast"]
    expected = [["s001", pd.Timestamp("2016-03-01"), 500, "New contract"]]
    assert (
        table.loc[changed, ["item", "period", "forecast", "override_reason"]].values.tolist()
        == expected
    )
    assert table["override_reason"].notna().equals(changed)
    np.testing.assert_array_equal(table["model_forecast"], plain["forecast"])
    np.testing.assert_allclose(
        table["hi_80"] - table["forecast"], plain["hi_80"] - plain["forecast"]
    )


def test_totals_and_years_follow_an_override(overridden):
    result = overridden(HEADER + "s001,2016-03,0,Closed\n", levels="total")
    march = in_month(result, "2016-03-01")
    assert march.loc["(all)", "forecast"] == pytest.approx(
        march.loc[["s000", "s002"], "forecast"].sum()
    )
    assert march.loc["s001", ["lo_95", "forecast"]].tolist() == [0, 0]
    year = result.quarters_and_years.query("item == '(all)' and span == '2016'")["forecast"].item()
    assert year == pytest.approx(result.table.query("level == 'item'")["forecast"].sum())


def test_an_override_of_a_total_is_shared_by_the_series_that_have_none(overridden):
    text = HEADER + "(all),2016-03,1000,Budget\ns000,2016-03,400,Contract\n"
    march = in_month(overridden(text, levels="total"), "2016-03-01")
    free = march.loc[["s001", "s002"], "model_forecast"]
    np.testing.assert_allclose(march["forecast"], [1000, 400, *(600 * free / free.sum())])
    assert march.loc["(all)", "forecast"] == 1000


def test_past_and_distant_overrides_are_reported_and_change_nothing(overridden):
    result = overridden(HEADER + "s001,2015-12,1,Old\ngone,2014-01,1,Older\ns001,2019-01,1,Far\n")
    counts = {finding.kind: finding.count for finding in result.findings}
    assert (counts["expired_overrides"], counts["waiting_overrides"]) == (2, 1)
    assert result.table["forecast"].equals(result.table["model_forecast"])


def test_a_file_whose_rows_were_all_removed_overrides_nothing(overridden, tmp_path):
    result = overridden(HEADER)
    assert result.table["forecast"].equals(result.table["model_forecast"])
    read_overrides(tmp_path / "overrides.csv", result.panel).to_parquet(tmp_path / "copy.parquet")
    assert read_overrides(tmp_path / "copy.parquet", result.panel).empty


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("s009,2016-03,5,x", "line 2 names item='s009', which is not in the data"),
        ("(all),2016-03,5,x", "add that total's level to 'levels'"),
        (",2016-03,5,x", "names item='', which is not in the data"),
        ("s001,2016-03,5,x\ns001,2016-03-31,6,y", "line 3 repeats a series and period"),
        ("s001,2016-03,,x", "has no value"),
        ("s001,2016-03,lots,x", "'lots' .* is not a number. Write numbers plainly"),
        ("s001,2016-03,-5,x", "is negative"),
        ("s001,2016-03,+10%,x", "is a percentage"),
        ("s001,2016 Q2,5,x", "names more than one period"),
        ("s001,soon,5,x", "has no period that can be read"),
        ("s001,03/04/2016,5,x", "Write dates as 2025-03-31"),
    ],
)
def test_a_faulty_override_is_refused_with_its_place(overridden, rows, message):
    with pytest.raises(Refusal, match=message):
        overridden(HEADER + rows + "\n")


def test_a_saturday_is_not_taken_for_the_monday_after(overridden):
    days = pd.DataFrame({"day": pd.bdate_range("2024-01-01", "2024-03-01"), "sales": 5})
    with pytest.raises(Refusal, match="line 2 is on a weekend"):
        overridden("day,value,reason\n2024-03-09,1,Fair\n", days)


def test_overrides_that_contradict_each_other_are_refused(overridden):
    with pytest.raises(Refusal, match="Total in Mar 2016 cannot be met"):
        overridden(HEADER + "(all),2016-03,100,Budget\ns000,2016-03,400,Deal\n", levels="total")


def test_keys_named_like_other_columns_or_like_formulas_are_matched(overridden):
    table = SALES.rename(columns={"item": "Model"}).replace("s001", "=1+1")
    result = overridden("Model;Month;Value;Reason\n'=1+1;31.03.2016;1.234,5;Messe\n", table)
    changed = result.table.dropna(subset="override_reason")
    assert changed[["Model_key", "forecast"]].values.tolist() == [["=1+1", 1234.5]]


def test_keys_as_people_and_spreadsheets_retype_them_are_matched_unless_ambiguous(overridden):
    table = SALES.replace({"s000": "São Paulo", "s001": "007", "s002": "07"})
    result = overridden(HEADER + "SÃO\xa0paulo,2016-03,1,x\n07,2016-03,2,x\n", table)
    changed = result.table.dropna(subset="override_reason")
    assert dict(changed[["item", "forecast"]].values) == {"São Paulo": 1, "07": 2}
    with pytest.raises(Refusal, match="item='7', which is not in the data"):
        overridden(HEADER + "7,2016-03,1,x\n", table)
    result = overridden(HEADER + "7,2016-03,1,x\n", table[table["item"] != "07"])
    assert result.table.dropna(subset="override_reason")["item"].tolist() == ["007"]


def test_a_saved_forecaster_takes_new_overrides_without_training(overridden, tmp_path):
    trained = overridden(HEADER + "s001,2016-03,500,New contract\n")
    read_overrides(tmp_path / "overrides.csv", trained.panel).to_parquet(tmp_path / "copy.parquet")
    settings = parse_settings({"overrides": str(tmp_path / "copy.parquet")})
    again = reuse(forecast(SALES, **QUICK).forecaster, ingest(settings, SALES), settings)
    pd.testing.assert_frame_equal(again.table, trained.table)
