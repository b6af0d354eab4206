import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rollcast.tasks.study_tracking import tracked_study
from rollcast.tasks.tracking_store import open_store

pytestmark = [pytest.mark.slow, pytest.mark.ci]

WAVES = np.sin(0.2 * np.arange(400)) + np.sin(0.311 * np.arange(400))


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, prefect_api):
    return tmp_path_factory.mktemp("workspace")


def runs_of(workspace, study):
    client = open_store(workspace)
    return client, client.search_runs([client.get_experiment_by_name(study).experiment_id])


def test_the_study_writes_scores_and_plots_and_tracks_every_setting(workspace, tmp_path):
    np.savetxt(file := tmp_path / "waves.txt", WAVES, fmt="%.10f")
    command = [Path(sys.executable).with_name("rollcast"), "study", "esn", file]
    options = ["--split", "50/25/25", "--steps", "1,10", "--workspace", workspace]
    done = subprocess.run([*command, *options], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    scores = pd.read_csv(workspace / "studies/esn/scores.csv", index_col="k")
    assert scores.at[1, "last_value_mse"] == pytest.approx(np.mean(np.diff(WAVES[299:]) ** 2))
    assert (scores["esn_mse"] < 1e-4).all()

    client, runs = runs_of(workspace, "study-esn")
    assert {run.info.status for run in runs} == {"FINISHED"}
    by_name = {run.info.run_name: run.info.run_id for run in runs}
    settings = [run for run in runs if "penalty" in run.data.params]
    assert len(settings) == len(pd.read_csv(workspace / "studies/esn/50-25-25-settings.csv")) == 72
    assert all(run.data.metrics.keys() == {"validation_mse"} for run in settings)
    curve = client.get_metric_history(by_name["50/25/25 test"], "test_mse")
    assert {m.step: m.value for m in curve} == pytest.approx(
        scores["esn_mse"].to_dict(), rel=1e-6, abs=0
    )
    saved = {artifact.path for artifact in client.list_artifacts(by_name["esn"])}
    assert saved >= {"scores.csv", "50-25-25-errors.png", "50-25-25-forecasts.png"}


def test_a_study_that_raises_is_recorded_as_failed(workspace):
    with pytest.raises(KeyError), tracked_study("broken", [], workspace=workspace, params={}):
        raise KeyError
    assert [run.info.status for run in runs_of(workspace, "study-broken")[1]] == ["FAILED"]
