"""Runs that are killed or starved. `-s` shows the figures of the slow ones."""

import gc
import signal
import socket
import time
from collections import Counter

import numpy as np
import pandas as pd
import psutil
import pytest
from requests.adapters import HTTPAdapter

from rollcast.deployments.servers.addresses import listen
from rollcast.deployments.servers.launch import mlflow_ui
from rollcast.flows.launch import launch
from rollcast.flows.retrain import retrain
from rollcast.forecasting.errors import Failure
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.settings import parse_settings
from rollcast.tasks.tracking_store import open_store, tracking_uri
from tests.flows import forks
from tests.flows.observing import assert_all_agree, champion
from tests.projects import Project, assert_whole

pytestmark = pytest.mark.usefixtures("prefect_api")


def after_a_disaster(project, before):
    """Check what it left and that the next run works. Says where it struck."""
    assert_whole(project.store.folder / "current")
    assert_whole((current := project.store.current()).folder)
    assert current.version in (before, before + 1)
    status = retrain(str(project.file))
    assert (status.name, status.version) == (
        "published" if current.version == before else "unchanged",
        before + 1,
    )
    assert_all_agree(project)
    return "before the commit" if current.version == before else "after the commit"


@pytest.mark.slow
@pytest.mark.ci
def test_a_run_killed_just_after_its_commit_is_completed_by_the_next(tmp_path):
    project = Project(tmp_path)
    retrain(str(project.file))
    project.deliver(49)
    killed = forks.start_retrain(project, forks.kill_after_the_commit)
    assert forks.exit_status(killed) == -signal.SIGKILL
    assert champion(project).tags["publication"] == "1"
    assert after_a_disaster(project, before=1) == "after the commit"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("disaster", "status", "count"),
    [(forks.kill, -signal.SIGKILL, 50), (forks.fill_disk, forks.FAILED, 10)],
    ids=["killed", "full-disk"],
)
def test_a_disaster_at_a_random_moment_leaves_a_whole_publication(
    tmp_path, disaster, status, count
):
    project, random, struck = Project(tmp_path), np.random.default_rng(0), Counter()
    assert forks.exit_status(forks.start_retrain(project)) == 0
    duration = None
    while struck.total() < count:
        before = project.store.current().version
        project.configure(seed=before)
        started = time.monotonic()
        plan = () if duration is None else (disaster, random.uniform(0, duration))
        ended = forks.exit_status(forks.start_retrain(project, *plan))
        if ended == 0:
            duration = time.monotonic() - started
            assert_all_agree(project)
        else:
            assert ended == status
            struck[after_a_disaster(project, before)] += 1
    print(f"\n{disaster.__name__}: {dict(struck)}")


@pytest.mark.slow
def test_mlflow_going_away_at_any_call_leaves_a_whole_publication(
    tmp_path, monkeypatch, quick_retries
):
    (home := tmp_path / "server").mkdir()
    open_store(home)
    project, send, struck = Project(tmp_path), HTTPAdapter.send, Counter()
    calls, outage = [], range(0)

    with mlflow_ui(home, listen(), tracking_uri(home)) as server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))

        def send_unless_away(adapter, request, **options):
            if len(calls) in outage:
                request.url = f"http://127.0.0.1:{deaf.getsockname()[1]}/"
            calls.append(request.url)
            return send(adapter, request, **options)

        server.wait_until_ready()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server.url)
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
        monkeypatch.setattr(HTTPAdapter, "send", send_unless_away)
        retrain(str(project.file))
        calls.clear()
        retrain(str(project.file), force=True)
        total = len(calls)
        for first in range(total - 1, 0, -4):
            before = project.store.current().version
            project.configure(seed=before)
            calls.clear()
            outage = range(first, 10**6)
            with pytest.raises(Failure, match="MLflow could not be reached"):
                retrain(str(project.file))
            outage = range(0)
            struck[after_a_disaster(project, before)] += 1
        calls.clear()
        outage = range(total // 2, total // 2 + 2)
        assert retrain(str(project.file), force=True).name == "published"
        assert_all_agree(project)
    print(f"\nMLflow away, in a run of {total} calls: {dict(struck)}")


@pytest.mark.slow
def test_a_replay_of_24_months_gives_24_publications_in_flat_memory(tmp_path, public_data):
    options = {"data": str(public_data / "panels/aus_retail.csv.gz"), "workspace": str(tmp_path)}
    options["models"] = "naive,drift,seasonal_naive,imapa,theta,ets,nnetar,lstm"
    months, megabytes = pd.period_range("2017-01", "2018-12", freq="M"), []
    for month in months:
        request = Request.prepare(parse_settings(options | {"as_of": str(month)}))
        assert launch(retrain, request).name == "published"
        gc.collect()
        megabytes.append(psutil.Process().memory_info().rss / 2**20)
    assert list(request.store.history()["cutoff"]) == [f"{month}-01" for month in months]
    client = open_store(tmp_path)
    experiment = client.get_experiment_by_name("aus_retail").experiment_id
    networks = client.search_runs([experiment], "metrics.training_loss > 0")
    trained = sorted((run.data.params["cutoff"], run.data.params["model"]) for run in networks)
    assert trained == [(f"{month}-01", name) for month in months for name in ("lstm", "nnetar")]
    print(f"\nResident MB after each month: {[round(size) for size in megabytes]}")
    assert np.median(megabytes[-6:]) < 1.05 * np.median(megabytes[3:9])
