import pandas as pd
import pytest

from rollcast.forecasting.errors import Failure
from rollcast.forecasting.studies import baselines, ensemble
from rollcast.tasks.tracking_store import open_store
from tests.panels import long_table, panel_of, seasonal_values

pytestmark = [pytest.mark.slow, pytest.mark.ci]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory, prefect_api):
    folder = tmp_path_factory.mktemp("workspace")
    long_table(panel_of(seasonal_values(1, 60))).to_csv(folder / "sales.csv", index=False)
    return folder


def runs_of(workspace, study):
    client = open_store(workspace)
    runs = client.search_runs([client.get_experiment_by_name(study).experiment_id])
    return {run.info.run_name: run for run in runs if run.info.status == "FINISHED"}


def test_an_interrupted_ensemble_study_resumes_where_it_stopped(workspace, monkeypatch):
    from rollcast.flows.study_ensemble import study_ensemble

    run_trial, started = ensemble.run_trial, []

    def fails_once(holdout, trial, design, seed):
        started.append(trial)
        if len(started) == 5:
            raise OSError("the power went")
        return run_trial(holdout, trial, design.model_copy(update={"updates": (5, 9)}), seed=seed)

    monkeypatch.setattr(ensemble, "run_trial", fails_once)
    options = {"files": [workspace / "sales.csv"], "points": [1], "members": 4}
    with pytest.raises(Failure, match="the power went"):
        study_ensemble(**options, workspace=workspace)
    summary = study_ensemble(**options, workspace=workspace)

    # Three curves with three trials each, and only the interrupted one twice.
    assert (len(set(started)), len(started)) == (9, 10)
    folder = workspace / "studies" / "ensemble"
    assert len(pd.read_csv(folder / "scores.csv")) == 2 * 3 * 17
    assert (folder / "sales-best.png").read_bytes().startswith(b"\x89PNG")
    tracked = runs_of(workspace, "study-ensemble")["sales paper none 0"].data.metrics
    assert tracked["rmse_none"] == pytest.approx(summary["plain"][0])


def test_the_baselines_study_tracks_each_model_under_its_protocol(workspace, monkeypatch):
    from rollcast.flows.study_baselines import study_baselines

    forecast = baselines.forecast
    monkeypatch.setattr(baselines, "forecast", lambda *a, **k: forecast(*a, **k, models=["drift"]))
    brief = baselines.NETWORK.model_copy(update={"updates": (5, 5)})
    monkeypatch.setattr(baselines, "NETWORK", brief)

    scores = study_baselines([workspace / "sales.csv"], seeds=2, workspace=workspace)

    runs = runs_of(workspace, "study-baselines")
    assert len(scores) == 8
    for row in scores.itertuples():
        tracked = runs[f"sales {row.protocol} {row.model}"].data.metrics
        assert tracked["rmse_step"] == pytest.approx(row.step)
    assert (workspace / "studies/baselines/sales-forecasts.png").exists()
