"""A whole workspace as release 0.1 left it, MLflow included, less its reports and pictures.

`sales` has totals, an override and twelve models, two of them networks. `promoted` has a driver
and holidays. Both published in December 2023, and sales.csv has since gained January.
"""

import tarfile
from pathlib import Path

import mlflow
import pandas as pd
import pytest

from rollcast.flows.forecast import forecast
from rollcast.flows.retrain import retrain
from rollcast.flows.rollback import rollback
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.settings.file import read_project
from rollcast.tasks.tracking_store import open_store

NUMBERS = ["forecast", "lo_80", "hi_80", "lo_95", "hi_95"]


@pytest.fixture
def folder(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1_workspace.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def champion(folder, name):
    version = open_store(folder / "forecasts").get_model_version_by_alias(name, "champion")
    return mlflow.pyfunc.load_model(version.source)


def assert_same_numbers(table, file):
    # Networks work in single precision, and processors differ in its last digits.
    pd.testing.assert_frame_equal(table[NUMBERS], pd.read_parquet(file)[NUMBERS], rtol=1e-4)


@pytest.mark.parametrize("name", ["sales", "promoted"])
def test_its_registered_champion_gives_the_numbers_that_it_published(folder, name):
    history = pd.read_csv(folder / f"{name}.csv").query("month < '2024' or sales.isna()")
    published = folder / f"forecasts/{name}/publications/0001/forecast.parquet"
    assert_same_numbers(champion(folder, name).predict(history), published)


@pytest.mark.slow
@pytest.mark.ci
@pytest.mark.usefixtures("prefect_api")
def test_it_forecasts_retrains_and_rolls_back(folder):
    file, history = folder / "sales.toml", pd.read_csv(folder / "sales.csv")
    store, old = Store.of(read_project(file)), champion(folder, "sales")
    assert list(store.history()["cutoff"]) == ["2023-12-01"]

    assert forecast(str(file)).version == 2
    assert_same_numbers(old.predict(history), store.current().folder / "forecast.parquet")
    assert retrain(str(file), models=["ets"], force=True, publish=True).version == 3

    assert rollback(str(file), version=1).version == 1
    assert_same_numbers(
        champion(folder, "sales").predict(history.query("month < '2024'")),
        folder / "forecasts/sales/current/forecast.parquet",
    )
