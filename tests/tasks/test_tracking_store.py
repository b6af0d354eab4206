import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest

from rollcast.deployments.environment import set_defaults
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.tasks import own_tracking_store
from rollcast.tasks.tracking_store import open_store

OLD_STORE = Path(__file__).with_name("mlflow_3.1.4.sql")


@pytest.fixture(scope="module", autouse=True)
def environment():
    with patch.dict(os.environ):
        os.environ.pop("MLFLOW_TRACKING_URI", None)
        set_defaults()
        yield


@pytest.fixture(scope="module")
def new_store(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("new")
    open_store(workspace)
    return workspace / "mlflow/mlflow.db"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "mlflow").mkdir()
    return tmp_path / "mlflow/mlflow.db"


def run_sql(file, script):
    with closing(sqlite3.connect(file)) as store:
        store.executescript(script)


def dump(file):
    with closing(sqlite3.connect(file)) as store:
        return list(store.iterdump())


def test_the_store_of_an_older_mlflow_is_backed_up_and_migrated_even_after_a_break(tmp_path, file):
    run_sql(file, OLD_STORE.read_text())
    file.chmod(0o600)
    before = dump(file)
    with (
        patch("alembic.op.create_index", side_effect=OSError("cut short")),
        pytest.raises(OSError, match="cut short"),
    ):
        open_store(tmp_path)
    assert dump(file) == before

    client = open_store(tmp_path)
    champion = client.get_model_version_by_alias("sales", "champion")
    assert client.get_run(champion.run_id).data.metrics == {"rmse": 12.5}
    assert champion.source.startswith(tmp_path.as_uri())
    (backup,) = file.parent.glob("mlflow.db.*")
    assert dump(backup) == before
    assert {path.stat().st_mode & 0o777 for path in (file, backup)} == {0o600}


def test_the_store_of_a_later_mlflow_is_left_alone(tmp_path, file, new_store):
    shutil.copy(new_store, file)
    run_sql(file, "UPDATE alembic_version SET version_num = 'later'")
    before = dump(file)
    with pytest.raises(Failure, match="later MLflow"):
        open_store(tmp_path)
    assert dump(file) == before


DAMAGE = {
    "not SQLite": lambda good: b"junk" * 2000,
    "cut off": lambda good: good[: len(good) // 2],
    "a page of junk": lambda good: good[:-40960] + b"\xff" * 4096 + good[-36864:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_store_is_kept_and_replaced(tmp_path, file, new_store, monkeypatch, damage):
    monkeypatch.setattr(own_tracking_store, "create", lambda draft: shutil.copy(new_store, draft))
    file.write_bytes(damaged := DAMAGE[damage](new_store.read_bytes()))
    open_store(tmp_path).create_experiment("sales")
    (kept,) = file.parent.glob("mlflow.db.damaged-*")
    assert kept.read_bytes() == damaged


def test_a_client_that_had_the_damaged_store_open_reads_the_new_one(
    tmp_path, file, new_store, monkeypatch
):
    monkeypatch.setattr(own_tracking_store, "create", lambda draft: shutil.copy(new_store, draft))
    earlier = open_store(tmp_path)
    earlier.create_experiment("lost")
    file.write_bytes(b"junk" * 2000)
    open_store(tmp_path).create_experiment("sales")
    assert {found.name for found in earlier.search_experiments()} == {"Default", "sales"}
    assert any("'sales'" in line for line in dump(file))


def test_a_store_that_is_only_locked_is_not_set_aside(tmp_path, file, new_store, monkeypatch):
    shutil.copy(new_store, file)
    monkeypatch.setattr("rollcast.tasks.sqlite_stores.BUSY_SECONDS", 0)
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(sqlite3.OperationalError, match="locked"):
            open_store(tmp_path)
    assert not list(file.parent.glob("mlflow.db.*"))


@pytest.mark.parametrize(
    ("variable", "uri"),
    [
        ("MLFLOW_TRACKING_URI", "databricks"),
        ("MLFLOW_TRACKING_URI", "databricks://profile"),
        ("MLFLOW_REGISTRY_URI", "databricks-uc"),
        ("MLFLOW_REGISTRY_URI", "uc:http://127.0.0.1:1"),
    ],
)
def test_databricks_is_refused_by_name(tmp_path, monkeypatch, variable, uri):
    monkeypatch.setenv(variable, uri)
    monkeypatch.setattr("mlflow.MlflowClient", None)
    with pytest.raises(Refusal, match=f"{variable} names Databricks"):
        open_store(tmp_path)
