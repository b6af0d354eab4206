from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.tables import limits
from tests.forecasting.ingest.tables import rows, shops


def typed():
    """The shops, with the types that a warehouse gives them."""
    return pl.DataFrame(shops().to_dict("list")).with_columns(
        pl.col("shop").cast(pl.Categorical),
        pl.col("month").str.to_date("%Y-%m"),
        pl.col("sales").cast(pl.Decimal(9, 3)),
    )


@pytest.mark.parametrize(
    "make",
    [
        typed,
        lambda: pl.DataFrame(shops().to_dict("list")),
        lambda: pa.table(shops()),
        lambda: pa.table(shops()).to_reader(max_chunksize=7),
    ],
)
def test_polars_and_arrow_tables_give_the_panel_of_the_same_csv(read, make):
    assert read(make()).panel.fingerprint() == read(shops().to_csv()).panel.fingerprint()


def test_forecast_takes_a_polars_table():
    table = forecast(typed(), horizon=1, models=["seasonal_naive"]).table
    assert table["forecast"].tolist() == pytest.approx([160.5, 112.5, 136.5])


@pytest.mark.parametrize("data", [[1, 2, 3], pl.Series([1, 2, 3]), pl.LazyFrame({"a": [1]})])
def test_object_that_is_no_table_is_refused_by_its_type(refusal, data):
    assert f"{type(data).__name__}, which is not a table" in refusal(data)


def test_parquet_keeps_empty_keys_and_exact_decimals(read, tmp_path):
    amounts = [Decimal(text) for text in ("1.234", "987.000", "2.500", "3.000")]
    columns = {"shop": ["a", "a", None, None], "month": ["2020-01", "2020-02"] * 2, "n": amounts}
    pyarrow.parquet.write_table(pa.table(columns), tmp_path / "a.parquet")
    ingested = read(tmp_path / "a.parquet", verbatim=True)
    assert ingested.panel.keys["shop"].tolist() == ["(blank)", "a"]
    assert rows(ingested) == [[2.5, 3], [1.234, 987]]


@pytest.mark.parametrize(
    ("columns", "dictionary"),
    [
        ({"note": ["x" * 2_000] * 1_000}, True),
        ({"note": ["x" * 2_000] * 1_000}, False),
        ({f"n{i}": np.zeros(1_000) for i in range(150)}, True),
    ],
)
def test_parquet_is_measured_unpacked(refusal, monkeypatch, tmp_path, columns, dictionary):
    monkeypatch.setattr(limits, "MAX_BYTES", 1_000_000)
    table = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=1_000), "y": 1.5, **columns})
    table.to_parquet(path := tmp_path / "a.parquet", compression="zstd", use_dictionary=dictionary)
    assert path.stat().st_size < 200_000
    assert "bytes when unpacked" in refusal(path, value="y")
