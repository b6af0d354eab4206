"""The ledger is the truth: what follows it catches up, and cannot block it."""

import shutil

import pandas as pd
import pytest
import sqlalchemy as sql

from rollcast.flows.forecast import forecast
from rollcast.flows.retrain import retrain
from rollcast.flows.rollback import rollback
from rollcast.forecasting.errors import Failure
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.runs.status import Held
from tests.flows.observing import assert_all_agree, mlflow_of
from tests.postgres import PASSWORD
from tests.projects import HISTORY, Project, webhook

pytestmark = [pytest.mark.slow, pytest.mark.ci, pytest.mark.usefixtures("quick_retries")]


@pytest.fixture(scope="module")
def twice_published(prefect_api, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("ledger"))
    retrain(str(project.file))
    shutil.copy(project.store.folder / "ledger.json", project.file.with_name("backup.json"))
    project.deliver(49)
    forecast(str(project.file))
    return project.file.parent


@pytest.fixture
def project(twice_published, tmp_path):
    shutil.copytree(twice_published, tmp_path, symlinks=True, dirs_exist_ok=True)
    project = Project(tmp_path)
    project.deliver(49)
    return project


def test_a_ledger_from_an_older_backup_costs_no_registry_version(project):
    shutil.copy(project.file.with_name("backup.json"), project.store.folder / "ledger.json")
    assert forecast(str(project.file)).version == 2
    assert len(mlflow_of(project).search_model_versions("name = 'sales'")) == 2
    assert_all_agree(project)


def test_a_deleted_old_publication_blocks_neither_a_run_nor_a_rollback(project):
    shutil.rmtree(project.store.folder / "publications" / "0001")
    project.deliver(50)
    assert forecast(str(project.file)).version == 3
    assert rollback(str(project.file)).version == 2
    assert len(mlflow_of(project).search_model_versions("name = 'sales'")) == 3


def test_a_changed_database_login_blocks_neither_and_the_view_catches_up(
    project, postgres, monkeypatch
):
    url = postgres.database()
    monkeypatch.setenv("WAREHOUSE", url.replace(PASSWORD, "outdated"))
    project.configure(publish_env="WAREHOUSE")
    project.deliver(50)
    with pytest.raises(Failure, match=r"Publication 3 is current.*Database"):
        forecast(str(project.file))
    restored = rollback(str(project.file))
    assert (restored.name, project.store.current().version) == ("restored", 2)
    assert "Database" in restored.message
    monkeypatch.setenv("WAREHOUSE", url)
    assert forecast(str(project.file)).name == "unchanged"
    engine = sql.create_engine(url, poolclass=sql.NullPool)
    assert set(pd.read_sql("SELECT * FROM sales_forecast", engine)["publication"]) == {2}


def test_out_and_the_webhook_catch_up_on_a_commit_even_if_the_next_run_is_held(
    project, monkeypatch
):
    commit = Store.commit

    def commit_and_die(*arguments, **options):
        commit(*arguments, **options)
        raise KeyboardInterrupt

    with webhook() as (url, bodies):
        monkeypatch.setenv("HOOK", url)
        project.configure(out="latest.csv", webhook_env="HOOK")
        project.deliver(50)
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Store, "commit", commit_and_die)
            forecast(str(project.file))
        project.deliver(51, HISTORY * 1000)
        with pytest.raises(Held):
            forecast(str(project.file))
    assert [body["status"] for body in bodies] == ["crashed", "published", "held"]
    assert pd.read_csv(project.file.with_name("latest.csv"))["period"].min() == "2014-03-01"
