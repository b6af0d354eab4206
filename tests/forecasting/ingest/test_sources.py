import gzip
import subprocess
import sys

import pytest

from rollcast.forecasting.tables import limits
from tests.forecasting.ingest.tables import CLEAN, counts, monthly, rows


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.parquet", "a.csv.gz", "a.zip"])
def test_damaged_file_is_refused_by_name(refusal, tmp_path, name):
    (tmp_path / name).write_text("not what the name says")
    assert name in refusal(tmp_path / name)


def test_missing_file_and_empty_folder_are_refused(refusal, tmp_path):
    assert "does not exist" in refusal(tmp_path / "nothing" / "sales.csv")
    assert "holds no" in refusal(tmp_path)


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
