"""A result saved in format 2: the default models on weekly sales with promotions and totals."""

import tarfile

import pandas as pd
import pytest

from rollcast.forecasting import load
from tests.forecasting.library.make_format_2_model import ARCHIVE


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("format_2"), filter="data")
    return folder


@pytest.fixture(scope="module")
def result(folder):
    return load(folder / "model")


def assert_same_table(table, file):
    # Networks work in single precision, and processors differ in its last digits.
    stored = pd.read_parquet(file).astype({"period": table["period"].dtype})
    pd.testing.assert_frame_equal(table[stored.columns], stored, rtol=1e-3)


def test_it_opens_with_the_numbers_that_it_gave(folder, result):
    assert_same_table(result.table, folder / "forecast.parquet")


@pytest.mark.parametrize("prefix", ["", "later_"])
def test_it_forecasts_from_a_file_as_it_did(folder, result, prefix):
    table = result.predict(folder / f"{prefix}sales.csv").table
    assert_same_table(table, folder / f"{prefix}forecast.parquet")
