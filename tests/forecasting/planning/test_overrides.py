import numpy as np
import openpyxl
import pandas as pd
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.pipeline import reuse
from rollcast.forecasting.planning.overrides_file import read_overrides
from rollcast.forecasting.settings import parse_settings
from tests.panels import long_table, panel_of, seasonal_values
from tests.publications import QUICK, publish

SALES = long_table(panel_of(seasonal_values(3)))  # to December 2015
HEADER = "item,period,value,reason\n"
CHANGES = "item,period,to,value,change\n"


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
    assert march.loc["s001", ["lo_95", "forecast", "hi_95"]].tolist() == [0, 0, 0]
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
    read_overrides(str(tmp_path / "overrides.csv"), result.panel).to_parquet(
        tmp_path / "copy.parquet"
    )
    assert read_overrides(str(tmp_path / "copy.parquet"), result.panel).empty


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
        ("s01,2016-03,5,x", "The nearest is 's001'"),
        ("s001,FY2016/17,5,x", "names a fiscal year"),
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
    lines = "s001,2016-03,,500,\ns001,2016 Q3,2016 Q4,,-12.5%\n,2016-05,2016-06,,+1.234\n"
    trained = overridden(CHANGES + lines)
    trained.workings.tables["overrides"].to_parquet(tmp_path / "copy.parquet")
    settings = parse_settings({"overrides": str(tmp_path / "copy.parquet")})
    again = reuse(forecast(SALES, **QUICK).forecaster, ingest(settings, SALES), settings)
    pd.testing.assert_frame_equal(again.table, trained.table)


def both(result, item="s001"):
    rows = result.table[result.table["item"] == item]
    return rows["forecast"].to_numpy(), rows["model_forecast"].to_numpy()


def test_a_change_or_a_value_holds_for_each_period_of_its_range(overridden):
    lines = "s001,2015-06,2016-02,,+10%\ns001,Apr 2016,May 2016,,-50\ns001,2016-11,9999-12,7,\n"
    final, model = both(overridden(CHANGES + lines))
    expected = [*model[:2] * 1.1, model[2], *model[3:5] - 50, *model[5:10], 7, 7]
    np.testing.assert_allclose(final, expected)


def test_a_change_with_an_empty_key_moves_every_series_without_an_override_of_its_own(overridden):
    result = overridden(CHANGES + ",2016-01,,,-20%\ns001,2016-01,,9,\n", levels="total")
    january = in_month(result, "2016-01-01")
    others = january.loc[["s000", "s002"], "model_forecast"] * 0.8
    np.testing.assert_allclose(
        january["forecast"], [others.sum() + 9, others.iloc[0], 9, others.iloc[1]]
    )


def test_a_year_is_shared_in_proportion_by_the_periods_that_nothing_narrower_has_set(overridden):
    lines = "s001,2016,,2000,\ns001,Q2 2016,,600,\ns001,2016-04,,100,\n"
    final, model = both(overridden(CHANGES + lines))
    rest = np.r_[0:3, 6:12]
    np.testing.assert_allclose(final[3:6], [100, *(500 * model[4:6] / model[4:6].sum())])
    np.testing.assert_allclose(final[rest], 1400 * model[rest] / model[rest].sum())


def test_a_quarter_that_has_begun_counts_its_actuals(overridden):
    known = SALES[SALES["month"] <= "2015-10"]
    text = CHANGES + "s001,FY2015/16 Q2,,900,\ns001,FY2016/17 Q2,,1,\n"
    result = overridden(text, known, fiscal_year_start=7)
    october = known.query("item == 's001'")["sales"].iloc[-1]
    assert both(result)[0][:2].sum() == pytest.approx(900 - october)
    assert {f.kind: f.count for f in result.findings}["waiting_overrides"] == 1
    with pytest.raises(Refusal, match="line 2 may mean a calendar or a fiscal year"):
        overridden(CHANGES + "s001,2016 Q1,,900,\n", fiscal_year_start=7)


def test_months_that_share_a_week_each_get_their_value(overridden):
    weeks = pd.DataFrame(
        {"week": pd.date_range(end="2024-01-22", periods=60, freq="W-MON"), "sold": 70}
    )
    result = overridden("period,value\nFeb 2024,500\nMar 2024,100\n", weeks)
    assert result.months["forecast"].tolist()[1:3] == pytest.approx([500, 100])
    with pytest.raises(Refusal, match="may name a week or a month"):
        overridden("period,value\n2024-03,500\n", weeks)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("s001,2016-03,,5,+5", "has both a value and a change"),
        ("s001,2016-03,2016-01,5,", "ends before it starts"),
        ("s001,2016 Q1,2016-08,5,", "another length"),
        ("s001,2016-01,2016-06,5,\ns001,2016-06,,,1", "line 3 repeats"),
        ("s001,2016-03,,,-120%", "more than 100%"),
    ],
)
def test_a_faulty_range_or_change_is_refused(overridden, rows, message):
    with pytest.raises(Refusal, match=message):
        overridden(CHANGES + rows + "\n")


def test_a_percentage_that_excel_stored_as_a_fraction_is_a_percentage(workbook):
    path = workbook(
        ["item", "period", "change"],
        *(["s001", f"2016-0{m}", c] for m, c in enumerate([0.1, 1, 1], 1)),
    )
    book = openpyxl.load_workbook(path)
    book.active["C2"].number_format = book.active["C4"].number_format = "+0%"
    book.save(path)
    final, model = both(forecast(SALES, overrides=path, **QUICK))
    np.testing.assert_allclose(final[:3], [model[0] * 1.1, model[1] + 1, model[2] * 2])


def test_the_cells_changed_in_a_published_workbook_are_its_overrides_month_after_month(tmp_path):
    def edited(folder, **cells):
        book = openpyxl.load_workbook(folder / "forecast.xlsx")
        for cell, value in cells.items():
            book["Forecast"][cell] = value
        book.save(path := tmp_path / f"{folder.name}.xlsx")
        return path

    def overrides(result):
        rows = result.table.dropna(subset="override_reason")
        return [(r.item, r.period.month, r.forecast, r.override_reason) for r in rows.itertuples()]

    publish(tmp_path / "1", SALES[SALES["month"] <= "2015-11"])
    assert overrides(forecast(SALES, overrides=edited(tmp_path / "1"), **QUICK)) == []
    first = edited(tmp_path / "1", D3=500, E3=600, O3="New contract")
    result, _ = publish(tmp_path / "2", SALES, overrides=first)
    assert overrides(result) == [("s001", 2, 500, "New contract"), ("s001", 3, 600, "New contract")]
    result = forecast(SALES, overrides=edited(tmp_path / "2", B2=0, D3=None), **QUICK)
    assert overrides(result) == [
        ("s000", 1, 0, "edited in the workbook"),
        ("s001", 2, 500, "New contract"),
    ]
