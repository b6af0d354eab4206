"""Parquet and pandas may store a repeated text once. It is read like text that is spelled out."""

import numpy as np
import pandas as pd
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.settings.data import DataSettings

VALUES = np.arange(24).reshape(2, 12) % 5 + 0.5
MONTHS = pd.date_range("2024-01", periods=12, freq="MS").strftime("%Y-%m-%d")


def texts():
    columns = {"shop": np.repeat(["a", "b"], 12), "month": [*MONTHS] * 2, "sales": VALUES.ravel()}
    return pd.DataFrame(columns).astype(str)


@pytest.fixture(params=["parquet", "categorical"])
def read(request, tmp_path):
    def values(table, **options):
        if request.param == "categorical":
            return ingest(DataSettings(**options), table.astype("category")).panel.values
        table.to_parquet(file := tmp_path / "sales.parquet", index=False)
        return ingest(DataSettings(data=str(file), **options)).panel.values

    return values


@pytest.mark.parametrize("mark", [".", ","])
def test_numbers(read, mark):
    table = texts().assign(sales=lambda t: t["sales"].str.replace(".", mark))
    np.testing.assert_array_equal(read(table), VALUES)


def test_whole_numbers_and_a_blank(read):
    table = texts().assign(sales=lambda t: t["sales"].str[0].mask(t.index == 3))
    expected = np.where(np.arange(24).reshape(2, 12) == 3, np.nan, np.floor(VALUES))
    np.testing.assert_array_equal(read(table), expected)


def test_periods_across_the_columns(read):
    table = pd.DataFrame(VALUES, pd.Index(["a", "b"], name="shop"), MONTHS).astype(str)
    np.testing.assert_array_equal(read(table.reset_index()), VALUES)


def test_a_subtotal_in_an_unused_column_is_noticed(read):
    table = texts().assign(note=["Subtotal", *["sale"] * 23])
    with pytest.raises(Refusal, match="seems to mark a total"):
        read(table, keys=["shop"], time=["month"], value="sales", aggregate="sum")


def test_a_column_that_only_one_file_has(tmp_path):
    table = texts()
    table[:12].to_parquet(tmp_path / "a.parquet", index=False)
    table[12:].assign(note="late").to_parquet(tmp_path / "b.parquet", index=False)
    roles = {"keys": ["shop"], "time": ["month"], "value": "sales", "aggregate": "sum"}
    panel = ingest(DataSettings(data=str(tmp_path), **roles)).panel
    np.testing.assert_array_equal(panel.values, VALUES)


def test_files_whose_categories_together_outgrow_a_byte(tmp_path):
    for shop, table in texts().groupby("shop"):
        shops = pd.Categorical(table["shop"], [shop, *(f"{shop}{n}" for n in range(119))])
        table.assign(shop=shops).to_parquet(tmp_path / f"{shop}.parquet", index=False)
    roles = {"keys": ["shop"], "time": ["month"], "value": "sales"}
    panel = ingest(DataSettings(data=str(tmp_path), **roles)).panel
    np.testing.assert_array_equal(panel.values, VALUES)
