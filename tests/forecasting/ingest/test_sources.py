import gzip
import subprocess
import sys

import pandas as pd
import pytest

from rollcast.forecasting.tables import limits
from tests.forecasting.ingest.tables import counts, monthly, rows, shops

CLEAN = "shop,month,sales\nYork,2020-01,5\nYork,2020-02,6\nBath,2020-01,7\nBath,2020-02,8\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace(",", ", ").replace("2020-01", '"2020-01"'),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", "   "),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Sales by shop,,\nFrom,2020-01-01,\nTo,2020-02-29,\nRows,4,\n\n" + CLEAN,
        "Where,When,\n" + CLEAN,
        CLEAN.replace("sales\n", "sales\n,(month),(GBP)\n"),
        CLEAN.replace("6\n", "6\n   \n,,\nshop,month,sales\n"),
        CLEAN + "Total,,26\nPrinted by accounts\n",
        CLEAN + ",,26\n",
        CLEAN.replace("sales\n", "sales,remark\n").replace("6\n", "6,fine\n"),
    ],
)
def test_clutter_around_the_table_changes_nothing(read, text):
    ingested = read(text)
    assert ingested.panel.fingerprint() == read(CLEAN).panel.fingerprint()
    assert ingested.value_name == "sales"


def test_table_without_a_header_keeps_its_first_row(read):
    assert rows(read("2020-01,5\n2020-02,6\n")) == [[5, 6]]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        (CLEAN.replace("6\n", "6,500\n"), "line 3 has 4 fields"),
        (CLEAN.replace("York,2020-02", '"York,2020-02'), "not closed"),
        (CLEAN.replace("York,2020-02,6", '"Yo\nrk",2020-02,6\n\nYork,2020-03,x'), "line 6"),
        (bytes(range(256)) * 4, "--encoding"),
    ],
)
def test_broken_text_is_refused(refusal, content, expected):
    assert expected in refusal(content)


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.parquet", "a.csv.gz", "a.zip"])
def test_damaged_file_is_refused_by_name(refusal, tmp_path, name):
    (tmp_path / name).write_text("not what the name says")
    assert name in refusal(tmp_path / name)


def test_missing_file_and_empty_folder_are_refused(refusal, tmp_path):
    assert "does not exist" in refusal(tmp_path / "nothing" / "sales.csv")
    assert "holds no" in refusal(tmp_path)


@pytest.mark.parametrize("name", ["\u22123", "Zoë", "47 \u2103", "\x1b[1mé", "€"])
def test_short_utf8_text_is_not_taken_for_another_encoding(read, name):
    assert name in read(CLEAN.replace("York", name)).panel.keys["shop"].tolist()


def test_named_encoding_is_used(read, refusal):
    content = CLEAN.replace("York", "Тверь").encode("cp1251")
    assert read(content, encoding="cp1251").panel.keys["shop"].tolist() == ["Bath", "Тверь"]
    assert "not utf-8" in refusal(content, encoding="utf-8")


def test_sheet_is_chosen_by_name_where_several_hold_data(read, refusal, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Notes": ["Draft figures"]}).to_excel(book, sheet_name="About", index=False)
        shops().to_excel(book, sheet_name="Sales", index=False)
    assert len(read(path).panel) == len(read(path, decimal="comma").panel) == 3
    with pd.ExcelWriter(path, mode="a", engine="openpyxl") as book:
        shops(names=["a", "b"]).to_excel(book, sheet_name="Costs", index=False)
    assert "--sheet: 'About', 'Sales', 'Costs'" in refusal(path)
    assert len(read(path, sheet="costs").panel) == 2


@pytest.fixture
def drops(tmp_path):
    (folder := tmp_path / "drops [2020]").mkdir()
    (folder / "9.csv").write_text(monthly([5, 6]))
    (folder / "~$9.xlsx").write_text("a lock file")
    return folder


def test_drops_that_restate_a_period_are_refused_unless_the_last_wins(read, refusal, drops):
    (drops / "10.csv").write_text(monthly([60, 70], start="2020-02"))
    assert "9.csv line 3 and 10.csv line 2" in refusal(drops)
    ingested = read(drops / "*.csv", aggregate="last")
    assert (rows(ingested), counts(ingested)["files"]) == ([[5, 60, 70]], 2)


def test_drop_saved_twice_is_not_summed_twice(refusal, drops):
    (drops / "9 (1).csv").write_text(monthly([5, 6]))
    assert "count twice" in refusal(drops, aggregate="sum")


def test_drop_that_lacks_a_column_is_refused(refusal, drops):
    (drops / "10.csv").write_text("date,cost\n2020-03,7\n")
    assert "10.csv has no column 'sales'" in refusal(drops)


@pytest.mark.parametrize(
    "limit", ["MAX_BYTES", "MAX_ROWS", "MAX_SERIES", "MAX_PERIODS", "MAX_CELLS"]
)
def test_data_past_a_limit_is_refused(refusal, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    assert "which is the limit" in refusal(CLEAN)


def test_packed_file_is_measured_unpacked(refusal, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"1\n" * 10_000))
    assert "unpacked" in refusal(tmp_path / "a.csv.gz")


def test_reading_loads_no_heavy_library(tmp_path):
    (tmp_path / "sales.csv").write_text(CLEAN)
    script = """
import sys
from rollcast.forecasting.settings.data import DataSettings
print("pandas" in sys.modules)
from rollcast.forecasting.ingest import ingest
ingest(DataSettings(data="sales.csv")).account()
heavy = {"tensorflow", "prefect", "mlflow", "numba", "statsmodels", "sqlalchemy", "scipy"}
print(sorted(heavy & set(sys.modules)))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.split() == ["False", "[]"]
