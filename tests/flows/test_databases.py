import logging
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy as sql
from prefect.logging.handlers import APILogWorker

from rollcast.flows.launch import launch
from rollcast.flows.retrain import retrain
from rollcast.flows.rollback import rollback
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.runs import inputs
from rollcast.forecasting.runs.request import Request
from rollcast.tasks import follow
from tests.flows.observing import assert_all_agree, last_flow_run, published
from tests.postgres import PASSWORD
from tests.projects import Project

pytestmark = [pytest.mark.slow, pytest.mark.ci, pytest.mark.usefixtures("quick_retries")]


@pytest.fixture
def project(postgres, tmp_path, monkeypatch):
    """It reads from PostgreSQL and publishes to it."""
    project = Project(tmp_path)
    project.engine = sql.create_engine(url := postgres.database(), poolclass=sql.NullPool)
    pd.read_csv(project.data).to_sql("sales", project.engine, index=False)
    monkeypatch.setenv("ROLLCAST_SOURCE_URL", url)
    del project.options["data"]
    project.configure(name="sales", query="SELECT * FROM sales", publish_env="ROLLCAST_SOURCE_URL")
    return project


def in_view(project):
    return pd.read_sql("SELECT * FROM sales_forecast ORDER BY item, period", project.engine)


def restart_during(monkeypatch, postgres, module, name, call):
    """The database is down for that call of the function. Returns the list of its calls."""
    function, calls = getattr(module, name), []

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) != call:
            return function(*arguments)
        postgres.stop()
        try:
            return function(*arguments)
        finally:
            postgres.start()

    monkeypatch.setattr(module, name, interrupted)
    return calls


def test_restarts_are_retried_rollback_moves_the_view_and_no_password_is_stored(
    project, postgres, monkeypatch, caplog, prefect_variables
):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", postgres.database())
    reads = restart_during(monkeypatch, postgres, inputs, "ingest", call=1)
    writes = restart_during(monkeypatch, postgres, follow, "sync_database", call=1)
    retrain(str(project.file))
    assert (len(reads), len(writes)) == (2, 2)
    assert list(in_view(project)["forecast"]) == list(published(project)["forecast"])

    retrain(str(project.file), horizon=5, publish=True)
    assert len(in_view(project)) == 6 * 5
    launch(rollback, Request(project.settings()))
    assert list(in_view(project)["publication"]) == [1] * 6 * 3
    assert_all_agree(project)

    APILogWorker.drain_all()
    assert PASSWORD not in caplog.text
    files = [*project.file.parent.rglob("*"), *Path(prefect_variables["PREFECT_HOME"]).rglob("*")]
    assert not [file for file in files if file.is_file() and PASSWORD.encode() in file.read_bytes()]


def test_refused_data_is_not_retried(project, postgres, monkeypatch):
    project.configure(query="SELECT * FROM missing")
    reads = restart_during(monkeypatch, postgres, inputs, "ingest", call=None)
    with pytest.raises(Refusal, match="missing"):
        retrain(str(project.file))
    assert (len(reads), last_flow_run().state_name) == (1, "Refused")


def test_a_destination_that_stays_down_fails_the_run_and_the_next_one_catches_up(
    project, postgres, monkeypatch
):
    commit = Store.commit
    with monkeypatch.context() as patch:
        patch.setattr(Store, "commit", lambda *a, **k: postgres.stop() or commit(*a, **k))
        with pytest.raises(Failure, match=r"Publication 1 is current.*Database") as failure:
            retrain(str(project.file))
    postgres.start()
    assert PASSWORD not in str(failure.value)
    assert retrain(str(project.file)).name == "unchanged"
    assert set(in_view(project)["publication"]) == {1}
