"""Folders as Spark, Hive, DuckDB and pyarrow write them."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rollcast.forecasting.ingest import fetching
from rollcast.forecasting.tables import limits
from tests.forecasting.ingest.tables import monthly, rows, shops

NAMES = ("007", "A/B = 100%", "Köln Süd")
NAMED = {"time": "month", "keys": "shop", "value": "sales"}


def by_pyarrow(table, folder, partitions):
    table.to_parquet(folder, partition_cols=partitions, index=False)


def by_polars(table, folder, partitions):
    pl.DataFrame(table.to_dict("list")).write_parquet(folder, partition_by=partitions)


def by_duckdb(table, folder, partitions, form="parquet"):
    with duckdb.connect() as database:
        database.register("sales", pa.table(table))
        options = f"FORMAT {form}, PARTITION_BY ({', '.join(partitions)})"
        database.execute(f"COPY sales TO '{folder}' ({options})")


def as_csv(table, folder, partitions):
    by_duckdb(table, folder, partitions, "csv")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "sales"


@pytest.mark.parametrize("options", [{}, NAMED], ids=["detected", "named"])
@pytest.mark.parametrize("partitions", [["shop"], ["month"], ["month", "shop"]], ids="/".join)
@pytest.mark.parametrize("write", [by_pyarrow, by_polars, by_duckdb, as_csv])
def test_partitions_give_the_panel_of_the_flat_table(read, folder, write, partitions, options):
    write(table := shops(8, NAMES), folder, partitions)
    assert read(folder, **options).panel.fingerprint() == read(table).panel.fingerprint()


@pytest.mark.parametrize(
    "parts",
    [
        {"year": "%Y", "month": "%-m"},
        {"year": "%Y", "month": "%m", "day": "%d"},
        {"dt": "%Y-%m-%d"},
        {"dt": "%Y%m%d"},
        {"month": "%Y%m"},
        {"ds": "%Y-%m-%d %H:%M:%S"},
    ],
    ids=str,
)
def test_partitions_name_the_period_and_init_pins_them(read, folder, parts):
    table = shops(14)
    dates = pd.to_datetime(table["month"]).dt
    dated = table.drop(columns="month").assign(**{k: dates.strftime(v) for k, v in parts.items()})
    # Spark names all parts of one job alike, with digits that may look like a year.
    name = "part-0000{i}-9c1f-2031-4b7e.snappy.parquet"
    dated.to_parquet(folder, partition_cols=list(parts), basename_template=name)
    ingested = read(folder)
    assert ingested.panel.fingerprint() == read(table).panel.fingerprint()
    assert rows(read(folder, **ingested.pinned)) == rows(ingested)


def test_a_folder_within_the_partitions_keeps_those_above_it(read, folder):
    table = pd.DataFrame({"year": 2020, "month": [1, 2, 3], "sales": [5, 6, 7]})
    by_pyarrow(table, folder, ["year", "month"])
    assert read(folder / "year=2020").summary()["last"] == "2020-03-01"


@pytest.mark.parametrize("pattern", ["", "**", "**/*", "*/*"])
def test_markers_drafts_and_empty_parts_are_not_data(read, folder, pattern):
    by_pyarrow(table := shops(), folder, ["shop"])
    part = next(folder.glob("shop=York/*"))
    (draft := folder / "_temporary/0/shop=York").mkdir(parents=True)
    (draft / part.name).write_bytes(part.read_bytes())
    pq.write_table(pq.read_table(part, partitioning=None)[:0], part.with_name("empty.parquet"))
    for marker in ("_SUCCESS", "_metadata", "shop=York/_committed_12", "shop=York/.part.crc"):
        (folder / marker).write_text("a marker")
    (folder / "shop=York_$folder$").touch()
    # As Athena names it.
    part.rename(part.with_name("20240101_000000_00001_abcde"))
    assert read(folder / pattern).panel.fingerprint() == read(table).panel.fingerprint()


def test_a_file_of_data_may_start_with_an_underscore(read, folder):
    folder.mkdir()
    (folder / "_sales.csv").write_text(monthly([5, 6]))
    assert rows(read(folder)) == [[5, 6]]


def test_hives_null_partition_is_an_empty_key(read, folder):
    by_pyarrow(shops(3).replace({"York": None}), folder, ["shop"])
    assert set(read(folder, verbatim=True).panel.keys["shop"]) == {"(blank)", "Bath", "Leeds"}


def test_a_delta_table_is_refused_by_name(refusal, folder):
    by_pyarrow(shops(), folder, ["shop"])
    (folder / "_delta_log").mkdir()
    assert "Delta Lake" in refusal(folder)


def test_a_fault_is_placed_in_its_partition(refusal, folder):
    table = shops(3)
    by_pyarrow(pd.concat([table, table[-1:]]), folder, ["shop"])
    assert "shop=Bath/" in refusal(folder)


def test_only_named_columns_are_loaded_and_measured(read, refusal, folder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    notes = [np.random.default_rng(row).bytes(1_000).hex() for row in range(72)]
    by_pyarrow(shops().assign(note=notes), folder, ["shop"])
    assert rows(read(folder, **NAMED)) == rows(read(shops()))
    assert "which is the limit" in refusal(folder)


@pytest.mark.parametrize("keys", ["shop", "shop,paid in"])
def test_currencies_are_seen_whether_or_not_their_column_is_named(read, folder, keys):
    table = shops(3)
    table["paid in"] = np.where(table["shop"] == "York", "EUR", "USD")
    by_pyarrow(table, folder, ["month"])
    assert not read(folder, **NAMED | {"keys": keys}).addable


def test_parts_are_measured_together(refusal, folder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    table = shops(200).assign(note="x" * 300)
    table.to_parquet(folder, partition_cols=["shop"], compression="zstd")
    assert "which is the limit" in refusal(folder)


def test_a_named_column_that_is_missing_is_refused_with_all_the_others(refusal, folder):
    by_pyarrow(shops().rename(columns={"sales": "units"}), folder, ["shop"])
    assert "'units'" in refusal(folder, **NAMED)


def test_equal_sales_in_two_parts_are_summed_if_any_column_tells_them_apart(read, folder):
    folder.mkdir()
    for till in (1, 2):
        shops(3).assign(till=till).to_parquet(folder / f"{till}.parquet")
    assert rows(read(folder, **NAMED, aggregate="sum")) == rows(
        read(pd.concat([shops(3)] * 2), **NAMED, aggregate="sum")
    )


def test_named_keys_of_a_long_table_may_be_empty_or_have_unused_categories(read, folder):
    table = shops(400, [f"shop {number}" for number in range(300)])
    table["month"] = table["month"].str.replace("^20", "19", regex=True)
    table["shop"] = (
        table["shop"].replace({"shop 0": None}).astype("category").cat.add_categories("x")
    )
    table.to_parquet(file := folder.with_suffix(".parquet"))
    assert read(file, **NAMED).panel.fingerprint() == read(table, **NAMED).panel.fingerprint()


def test_a_part_that_is_replaced_during_the_read_is_read_again(read, folder, monkeypatch):
    folder.mkdir()
    (folder / "old.csv").write_text(monthly([5, 6]))
    read_delimited = fetching.read_delimited

    def replaced_meanwhile(*arguments):
        (folder / "old.csv").unlink(missing_ok=True)
        if not (folder / "new.csv").exists():
            (folder / "new.csv").write_text(monthly([7, 8]))
        return read_delimited(*arguments)

    monkeypatch.setattr(fetching, "read_delimited", replaced_meanwhile)
    assert rows(read(folder)) == [[7, 8]]
