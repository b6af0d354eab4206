import json
from dataclasses import replace
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing import contents
from rollcast.forecasting.tables import sheets
from rollcast.forecasting.tables.formats import write_table
from tests.panels import long_table, panel_of, seasonal_values
from tests.publications import publish

NAMES = [
    "=1+1",
    "@SUM(A1)",
    "<r><t>x</t></r>",
    "{=A1}",
    "https://example.com",
    'a,"b"',
    "-5",
    "007",
]


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contents") / "0001"
    sales = long_table(panel_of(seasonal_values(len(NAMES))))
    sales["item"] = np.repeat(NAMES, 72)
    result, _ = publish(folder, sales.rename(columns={"item": "=key"}), keys="=key")
    return folder, result


def test_parquet_is_the_exact_table(published):
    folder, result = published
    stored = pd.read_parquet(folder / "forecast.parquet")
    pd.testing.assert_frame_equal(stored, result.table, check_dtype=False, check_exact=True)
    assert set(stored["=key"]) == set(NAMES)


def test_csv_has_iso_dates_exact_numbers_and_no_formulas(published):
    folder, result = published
    stored = pd.read_csv(folder / "forecast.csv", dtype=str)
    assert list(stored) == [
        "'=key",
        "period",
        "forecast",
        "lo_80",
        "hi_80",
        "lo_95",
        "hi_95",
        "model",
    ]
    assert set(stored["'=key"]) == {"'=1+1", "'@SUM(A1)", *NAMES[2:]}
    assert stored["period"][0] == "2016-01-01"
    assert list(map(float, stored["forecast"])) == result.table["forecast"].tolist()


def test_the_workbook_has_periods_across_as_dates_and_names_as_text(published):
    folder, result = published
    book = openpyxl.load_workbook(folder / "forecast.xlsx")
    assert {"Forecast", "Intervals", "Attention", "Accuracy"} <= set(book.sheetnames)
    header, *rows = book["Forecast"].values
    assert header[:3] == ("=key", datetime(2016, 1, 1), datetime(2016, 2, 1))
    assert {row[0] for row in rows} == set(NAMES)
    np.testing.assert_allclose([row[1:13] for row in rows], result.wide())
    _, *bounds = book["Intervals"].values
    np.testing.assert_allclose([r[2:] for r in bounds if r[1] == "High 80%"], result.wide("hi_80"))
    cells = [cell for sheet in book for row in sheet.rows for cell in row]
    assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)


def test_the_planners_own_overrides_come_before_those_that_follow(tmp_path):
    (overrides := tmp_path / "o.csv").write_text("item,period,value,reason\ns001,2016-03,5,=Closed")
    sales = long_table(panel_of(seasonal_values(2)))
    publish(folder := tmp_path / "0001", sales, levels="total", overrides=str(overrides))
    sheet = pd.read_excel(folder / "forecast.xlsx", "Overrides", engine="openpyxl")
    assert sheet["item"].tolist() == ["s001", "(all)"]
    assert sheet.loc[0, ["Forecast", "Reason"]].tolist() == [5, "=Closed"]
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<td>=Closed</td>" in page
    assert sheet.loc[1, "Reason"] not in page


def test_a_large_workbook_says_what_it_left_out_and_an_export_holds_all(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "SHEET_CELLS", 15 * 2)
    values = np.outer([1, 5, 2, 4], np.ones(30))
    publish(folder := tmp_path / "0001", long_table(panel_of(values)))
    book = pd.read_excel(folder / "forecast.xlsx", sheet_name=None, engine="openpyxl")
    assert book["Forecast"]["item"].tolist() == ["s001", "s003"]
    assert next(iter(book.values())).iloc[0, 0] == "Forecast holds only the 2 largest of 4 series."
    contents.export(folder, tmp_path / "all.XLSX")
    assert len(pd.read_excel(tmp_path / "all.XLSX", engine="openpyxl")) == 4


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_an_export_is_the_published_file(published, tmp_path, suffix):
    contents.export(published[0], path := tmp_path / f"out{suffix}")
    assert path.read_bytes() == (published[0] / f"forecast{suffix}").read_bytes()


def test_a_table_too_long_for_excel_is_refused_and_leaves_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 3)
    (path := tmp_path / "out.xlsx").write_text("old")
    with pytest.raises(Refusal, match="Write CSV or Parquet"):
        write_table(pd.DataFrame({"a": [1, 2, 3]}), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "message"), [("a.pdf", "format"), ("no/a.csv", "no folder")])
def test_an_unusable_destination_is_refused(tmp_path, name, message):
    with pytest.raises(Refusal, match=message):
        write_table(pd.DataFrame({"a": [1]}), tmp_path / name)


def test_republishing_without_training_keeps_the_backtest(published, tmp_path):
    folder, result = published
    untrained = replace(result, evaluation=None)
    again = contents.write_contents(tmp_path, untrained, name="sales", trained_in=folder)
    assert again.backtest.leaderboard["rmse"].tolist() == result.leaderboard["rmse"].tolist()
    _, windows = again.backtest.of_series(result.panel, np.array([5, 2]))
    last = result.evaluation.windows.cutoffs[-1]
    np.testing.assert_allclose(windows[last], result.evaluation.blended.mean[-1, [5, 2]], rtol=1e-6)


def test_a_publication_in_a_later_format_is_refused(tmp_path):
    sales = long_table(panel_of(seasonal_values(1)))
    publish(tmp_path / "old", sales)
    (tmp_path / "old/details/about.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(Refusal, match="Upgrade"):
        publish(tmp_path / "new", sales, earlier=[tmp_path / "old"])


@pytest.mark.parametrize(
    ("periods", "horizon"),
    [
        (pd.date_range("2020-01-01", periods=100, freq="h"), 5),
        (pd.date_range("2020-01-01", periods=60, freq="B"), 1),
        (pd.date_range("2020-01-03", periods=60, freq="W-FRI"), 30),
        (pd.date_range("2020-01-31", periods=4, freq="ME"), 12),
        (pd.date_range("2001-03-31", periods=20, freq="QE"), 8),
        (pd.date_range("1850-01-01", periods=20, freq="YS"), 3),
        (pd.RangeIndex(1, 30), 4),
    ],
)
@pytest.mark.parametrize("level", [0, 5])
def test_a_lone_series_of_any_frequency_is_published_and_scored(tmp_path, periods, horizon, level):
    sales = pd.DataFrame({"ds": periods, "y": level * (1.0 + np.arange(len(periods)) % 3)})
    first, _ = publish(tmp_path / "0001", sales[:-2], horizon=horizon)
    _, second = publish(tmp_path / "0002", sales, horizon=horizon, earlier=[tmp_path / "0001"])
    miss = abs(first.table["forecast"][0] - sales["y"].iloc[-2])
    assert second.track_record.by_step["rmse"][0] == pytest.approx(miss)


def test_no_total_is_stored_across_currencies(tmp_path):
    sales = long_table(panel_of(seasonal_values(2)))
    sales["currency"] = np.where(sales["item"] == "s000", "JPY", "EUR")
    publish(tmp_path / "0001", sales)
    assert json.loads((tmp_path / "0001/details/about.json").read_text())["total"] == []
