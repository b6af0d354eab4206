import os
import shutil
import subprocess
import sys
from collections import Counter
from datetime import date

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from prefect import Task, get_client
from prefect.flow_engine import run_flow
from prefect.states import Pending

from rollcast.flows.backtest import backtest
from rollcast.flows.forecast import forecast as forecast_flow
from rollcast.flows.launch import launch
from rollcast.flows.retrain import retrain
from rollcast.flows.rollback import rollback
from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.evaluation import backtest as training
from rollcast.forecasting.models.lineup import DEFAULT_MODELS
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.status import Held
from rollcast.tasks.tracking_store import tracking_uri
from tests.flows.observing import (
    artifacts,
    assert_all_agree,
    champion,
    last_flow_run,
    mlflow_of,
    mlflow_runs,
    published,
)
from tests.panels import seasonal_values
from tests.projects import HISTORY, Project, names_in, webhook

pytestmark = [pytest.mark.slow, pytest.mark.ci, pytest.mark.usefixtures("prefect_api")]

RELOAD = """
import sys, mlflow, pandas as pd
model = mlflow.pyfunc.load_model("models:/sales@champion")
history = pd.read_csv(sys.argv[1], float_precision="round_trip")
model.predict(history).to_parquet("from_data.parquet")
model.predict(pd.read_parquet(sys.argv[2])).to_parquet("from_snapshot.parquet")
assert "prefect" not in sys.modules
"""


def run(project, flow=retrain, **form):
    return flow(str(project.file), **form)


def assert_champion_reproduces(project):
    """In a new process, from the data and from its snapshot."""
    folder = project.file.parent
    snapshot = project.store.snapshots / project.store.current().manifest.snapshot
    environment = os.environ | {"MLFLOW_TRACKING_URI": tracking_uri(folder / "forecasts")}
    command = [sys.executable, "-c", RELOAD, project.data, snapshot]
    subprocess.run(command, check=True, cwd=folder, env=environment)
    for name in ("from_data.parquet", "from_snapshot.parquet"):
        pd.testing.assert_frame_equal(
            pd.read_parquet(folder / name), published(project), check_exact=True
        )


@pytest.fixture(scope="module")
def first(prefect_api, tmp_path_factory):
    """A project after its first run. Tests that share it publish nothing."""
    project = Project(tmp_path_factory.mktemp("first run 100%?"), out="latest.csv")
    project.status = launch(retrain, Request.prepare(project.settings()))
    return project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def no_training(monkeypatch):
    return lambda: monkeypatch.setattr(training, "train", None)


def test_the_flow_publishes_the_numbers_that_the_python_function_gives(first):
    expected = forecast(first.data, horizon=3, models=first.options["models"]).table
    pd.testing.assert_frame_equal(published(first), expected, check_exact=True, check_dtype=False)
    copy = pd.read_csv(first.file.with_name("latest.csv"))
    np.testing.assert_allclose(copy["forecast"], expected["forecast"])
    assert_all_agree(first)


def test_each_model_has_a_child_run_with_its_error_curve_and_plot(first):
    manifest, client = first.store.current().manifest, mlflow_of(first)
    family = mlflow_runs(first, f"tags.mlflow.parentRunId = '{manifest.mlflow_run_id}'")
    children = {child.data.params["model"]: child for child in family}
    assert set(children) == {"blend", "naive", "seasonal_naive"}
    errors = np.array([HISTORY[:, c : c + 3] - HISTORY[:, c - 1 : c] for c in windows_of(first)])
    naive = children["naive"]
    assert naive.data.metrics["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    curve = sorted(
        client.get_metric_history(naive.info.run_id, "rmse_by_step"), key=lambda m: m.step
    )
    assert [point.value for point in curve] == pytest.approx(np.sqrt(np.mean(errors**2, (0, 1))))
    assert naive.data.params["data_fingerprint"] == manifest.data_fingerprint
    assert [file.path for file in client.list_artifacts(naive.info.run_id)] == ["rmse_by_step.png"]
    parent = client.get_run(manifest.mlflow_run_id)
    assert parent.data.metrics["rmse"] == children["blend"].data.metrics["rmse"]
    assert parent.data.metrics["season_length"] == 12
    assert next(iter(parent.data.metrics)) == next(iter(naive.data.metrics)) == "rmse"


def windows_of(project):
    return Request(project.settings()).read().windows.cutoffs


def test_prefect_and_mlflow_link_to_each_other(first):
    manifest = first.store.current().manifest
    shown = artifacts(manifest.prefect_run_id)
    assert set(shown) == {"sales-summary", "sales-leaderboard", "sales-findings", "sales-links"}
    assert f"/runs/{manifest.mlflow_run_id}" in shown["sales-links"]
    note = mlflow_of(first).get_run(manifest.mlflow_run_id).data.tags["mlflow.note.content"]
    assert f"/flow-run/{manifest.prefect_run_id}" in note


def test_the_same_inputs_publish_nothing_new(first, no_training):
    no_training()
    assert run(first).name == "unchanged"
    assert last_flow_run().state_name == "Unchanged"
    assert names_in(first.store.folder / "publications") == ["0001"]


def test_a_trial_and_a_backtest_are_tracked_and_move_nothing(first):
    copy = first.file.with_name("latest.csv").read_bytes()
    trial, scores = run(first, horizon=5), run(first, backtest, models=["drift"])
    assert (trial.name, scores.name) == ("trial", "evaluated")
    assert pd.read_csv(trial.folder / "forecast.csv")["period"].nunique() == 5
    assert set(pd.read_csv(scores.folder / "leaderboard.csv")["model"]) == {"blend", "drift"}
    assert {"trial", "backtest"} < {r.data.tags["run_kind"] for r in mlflow_runs(first)}
    assert [p.version for p in first.store.publications()] == [1]
    assert first.file.with_name("latest.csv").read_bytes() == copy
    assert_all_agree(first)


def test_a_scheduled_run_without_new_data_fails_and_looks_again_once_tomorrow(first):
    with get_client(sync_client=True) as client:
        deployment = client.create_deployment(client.create_flow(retrain), "monthly")
        for _ in range(2):
            parameters = {"project": str(first.file)}
            due = client.create_flow_run_from_deployment(
                deployment, parameters=parameters, tags=["auto-scheduled"]
            )
            state = run_flow(retrain, flow_run=due, parameters=parameters, return_type="state")
            assert (state.name, state.is_failed()) == ("Stale", True)
        (again,) = (r for r in client.read_flow_runs() if r.state.is_scheduled())
        assert (
            again.expected_start_time - due.expected_start_time
        ).total_seconds() == pytest.approx(86400, abs=600)
        client.set_flow_run_state(again.id, Pending(), force=True)
        again = client.read_flow_run(again.id)
        assert (
            run_flow(retrain, flow_run=again, parameters=parameters, return_type="state").name
            == "Stale"
        )


def test_champion_in_a_new_process_reproduces_totals_and_overrides_after_a_republish(
    project, no_training, tmp_path
):
    overrides = tmp_path / "overrides.csv"
    overrides.write_text("item,period,value,reason\ns001,2014-02-01,500,promotion\n")
    project.configure(levels=["total"], overrides="overrides.csv")
    run(project)
    no_training()
    overrides.write_text("item,period,value,reason\ns001,2014-02-01,700,promotion\n")
    assert run(project).version == 2
    overrides.unlink()
    assert 700 in set(published(project)["forecast"])
    assert_champion_reproduces(project)


def test_the_default_line_up_is_tracked_and_reproduced_in_a_new_process(project, monkeypatch):
    del project.options["models"]
    project.configure()
    monkeypatch.setattr("rollcast.forecasting.models.pretrained.model.FEWEST_EXAMPLES", 10)
    run(project)
    children = mlflow_runs(project, "params.model != 'blend' and attributes.status = 'FINISHED'")
    assert sorted(child.data.params["model"] for child in children) == sorted(DEFAULT_MODELS)
    (network,) = mlflow_runs(project, "params.model = 'pretrained'")
    assert len(mlflow_of(project).get_metric_history(network.info.run_id, "training_loss")) > 1
    assert_champion_reproduces(project)
    requirements = next(project.file.parent.rglob("requirements.txt")).read_text()
    assert "rollcast @ file://" in requirements


def test_a_worse_recipe_is_turned_down_until_forced_and_rollback_restores_the_champion(project):
    project.configure(models=["seasonal_naive"], out="latest.parquet")
    run(project)
    project.configure(models=["naive"], horizon=6)
    kept = run(project)
    assert "champion_kept" in {finding.kind for finding in kept.findings}
    assert set(published(project)["model"]) == {"seasonal_naive"}
    assert published(project)["period"].nunique() == 6
    figures = mlflow_of(project).get_run(champion(project).run_id).data.metrics
    assert figures["challenger_rmse"] > figures["champion_rmse"] == figures["rmse"]
    assert len(mlflow_runs(project, "params.model = 'naive (challenger)'")) == 1
    run(project, force=True)
    assert set(published(project)["model"]) == {"naive"}

    assert run(project, rollback).version == 2
    assert set(pd.read_parquet(project.file.with_name("latest.parquet"))["model"]) == {
        "seasonal_naive"
    }
    assert_all_agree(project)


def test_a_challenger_that_loses_does_not_bring_back_what_was_rolled_back(project):
    project.configure(models=["seasonal_naive"])
    run(project)
    project.deliver(49)
    run(project)
    run(project, rollback)
    project.configure(models=["naive"])
    status = run(project)
    assert project.store.current().version == 1
    assert status.name == "unchanged"
    assert_all_agree(project)


def test_forecast_replay_and_pruning_leave_the_newest_champion_current(project, no_training):
    project.configure(models=["naive"], keep=1, out="latest.csv")
    run(project)
    project.deliver(50)
    assert run(project, as_of=date(2013, 6, 30), publish=True).name == "replayed"
    assert project.store.current().version == 1
    assert pd.read_csv(project.file.with_name("latest.csv"))["period"].min() == "2014-01-01"
    no_training()
    run(project, forecast_flow)
    np.testing.assert_allclose(published(project)["forecast"], HISTORY[:, 49].repeat(3))
    assert names_in(project.store.folder / "models") == ["0002", "0003"]
    assert not list(
        project.file.parent.rglob(
            f"{project.store.publications()[0].manifest.mlflow_run_id}/**/MLmodel"
        )
    )
    assert mlflow_of(project).get_run(champion(project).run_id).data.metrics["live_points"] > 0
    curve = mlflow_of(project).get_metric_history(champion(project).run_id, "live_rmse_by_step")
    assert sorted(point.step for point in curve) == [1, 2, 3]
    assert_all_agree(project)


def test_the_webhook_hears_of_published_held_refused_and_crashed_runs(project, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with webhook() as (url, bodies):
        monkeypatch.setenv("HOOK", url)
        project.configure(webhook_env="HOOK")
        run(project)
        project.deliver(49, HISTORY * 1000)
        with pytest.raises(Held):
            run(project)
        assert last_flow_run().state_name == "Held"
        monkeypatch.setattr(Request, "read", interrupt)
        with pytest.raises(KeyboardInterrupt):
            run(project)
        monkeypatch.undo()
        monkeypatch.setenv("HOOK", url)
        project.data.write_text("")
        with pytest.raises(Refusal):
            run(project)
    assert [body["status"] for body in bodies] == ["published", "held", "crashed", "refused"]
    assert project.store.current().version == 1


def test_a_lost_registry_is_rebuilt_from_the_current_publication(first, tmp_path):
    project = Project(tmp_path)
    shutil.copytree(first.store.folder, project.store.folder, symlinks=True)
    assert run(project).name == "unchanged"
    assert_all_agree(project)


def test_a_copied_workspace_neither_writes_to_the_original_nor_prunes_it(tmp_path):
    original, copy = tmp_path / "old place", tmp_path / "new é"
    original.mkdir()
    run(Project(original))
    shutil.copytree(original, copy, symlinks=True)
    before = set(original.rglob("*"))
    project = Project(copy, keep=1)
    project.deliver(49)
    assert run(project).version == 2
    assert set(original.rglob("*")) == before
    assert_all_agree(project)


def test_tasks_and_mlflow_calls_do_not_grow_with_the_series(tmp_path_factory, monkeypatch):
    calls = Counter()

    def counted(kind, name):
        method = getattr(kind, name)
        monkeypatch.setattr(kind, name, lambda *a, **k: calls.update([name]) or method(*a, **k))

    for name in (
        name
        for name in vars(MlflowClient)
        if name.startswith(("create", "log", "set", "get", "search"))
    ):
        counted(MlflowClient, name)
    counted(Task, "__call__")
    counted(Task, "submit")
    counts = []
    for series in (3, 300):
        project = Project(tmp_path_factory.mktemp("project"))
        project.deliver(48, seasonal_values(series))
        run(project)
        counts.append(calls.copy())
        calls.clear()
    assert counts[0] == counts[1]
    assert counts[0]["submit"] == 2
