"""Track a run in MLflow: a parent, and a child for each model and for their blend."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from mlflow import MlflowClient
from mlflow.entities import Run as MlflowRun
from mlflow.entities import RunTag
from prefect.runtime import flow_run

from rollcast.forecasting.evaluation.evaluate import BLEND, Evaluation
from rollcast.forecasting.models.protocol import Fitted
from rollcast.forecasting.publishing.briefing import total_change
from rollcast.forecasting.publishing.changes import CAUSES
from rollcast.forecasting.publishing.contents import read_track_record
from rollcast.forecasting.publishing.layout import (
    BUDGET_CSV,
    CHANGES_CSV,
    EFFECTS_CSV,
    FORECAST_CSV,
    LEAD_TIME_CSV,
    LEADERBOARD,
    REPORT,
)
from rollcast.forecasting.runs.champion import Verdict
from rollcast.forecasting.runs.inputs import RELEASE, Inputs
from rollcast.forecasting.runs.plan import RunPlan
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.staging import Run, StagedRun
from rollcast.forecasting.tables.formats import write_table
from rollcast.forecasting.tables.permissions import limit_readers
from rollcast.tasks.links import download_links, prefect_url, save_views
from rollcast.tasks.plots import save_step_plots
from rollcast.tasks.stage import stage
from rollcast.tasks.tracking_runs import metrics, params, start_child
from rollcast.tasks.tracking_store import experiment_id, open_store

MAX_TAG_LENGTH = 5000
# Tells this workspace's runs and models from those of another that shares the server.
PROJECT_TAG = "project_id"
_NOTE = "mlflow.note.content"
_KINDS = {"published": "retrain", "replayed": "replay", "trial": "trial", "evaluated": "backtest"}


def client_of(request: Request) -> MlflowClient:
    return open_store(Path(request.settings.workspace))


def create_parent(request: Request, name: str, tags: dict[str, str]) -> MlflowRun:
    client, store = client_of(request), request.store
    experiment = experiment_id(client, Path(request.settings.workspace), store.name)
    return client.create_run(
        experiment, run_name=name, tags=tags | {PROJECT_TAG: store.ledger().id}
    )


@contextmanager
def tracked(request: Request, inputs: Inputs, plan: RunPlan) -> Iterator[Run]:
    """The parent run. If MLflow misses its end, the next run closes it."""
    run = start_tracking(request, inputs, plan)
    status = "KILLED"
    try:
        yield run
        status = "FINISHED"
    except Exception:
        status = "FAILED"
        raise
    finally:
        with suppress(Exception):
            client_of(request).set_terminated(run.mlflow_id, status)


@stage
def start_tracking(request: Request, inputs: Inputs, plan: RunPlan) -> Run:
    kind = "forecast" if plan.reuses else _KINDS[plan.destination]
    tags = {"run_kind": kind, "mlflow.source.name": f"rollcast {RELEASE}"}
    if url := prefect_url(Path(request.settings.workspace)):
        tags |= {"prefect_run_id": str(flow_run.id), "prefect_url": url, _NOTE: _note(url, {})}
    parent = create_parent(request, f"{inputs.cutoff} {kind}", tags).info.run_id
    choices = inputs.choices | {"models": ", ".join(inputs.models)}
    client_of(request).log_batch(parent, params=params(choices | _data_options(inputs)))
    return Run(request, inputs, plan, parent, flow_run.id)


@stage
def track(run: Run, staged: StagedRun, verdict: Verdict | None = None) -> None:
    """The same number of calls for ten series as for a million."""
    client = client_of(run.request)
    figures: dict[str, Any] = dict(staged.decomposition.summary)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if staged.result is not None:
            staged.result.plot(figure=Figure()).savefig(folder / "forecast.png")
            limit_readers(folder / "forecast.png", run.inputs.data_files)
            record = read_track_record(staged.publication.folder)
            figures |= {f"live_{k}": v for k, v in (record.metrics | record.curves).items()}
        adds_up = run.inputs.ingested.addable and run.request.settings.adds_over_time
        if staged.summary is not None and adds_up:
            moved = {
                f"change_{k}": v for k, v in total_change(staged.summary).items() if k in CAUSES
            }
            figures |= {"forecast_total": staged.summary.total} | moved
        if verdict is not None:
            parent = client.get_run(run.mlflow_id)
            _log_children(client, parent, run, verdict)
            save_views(client, parent.info.experiment_id, parent)
            # RMSE leads, because MLflow's comparison opens on the metric that was logged first.
            figures = _scores(verdict.evaluation, BLEND) | figures
            write_table(staged.leaderboard, folder / LEADERBOARD)
            write_table(verdict.evaluation.by_series, folder / "by_series.parquet")
        client.log_artifacts(run.mlflow_id, scratch)
    # A trial is read from MLflow by those who cannot see the workspace.
    for name in (
        REPORT,
        BUDGET_CSV,
        EFFECTS_CSV,
        LEAD_TIME_CSV,
        CHANGES_CSV,
        *([FORECAST_CSV] if run.request.trial else []),
    ):
        if (file := staged.publication.folder / name).exists():
            client.log_artifact(run.mlflow_id, str(file))
    tags = {"findings": " ".join(finding.message for finding in staged.findings)[:MAX_TAG_LENGTH]}
    url = prefect_url(Path(run.request.settings.workspace))
    tags[_NOTE] = _note(url, download_links(run.mlflow_id, staged.publication.folder))
    if verdict is not None and (decision := verdict.decision) is not None:
        figures |= decision.figures()
        tags["decision"] = decision.reason
    client.log_batch(run.mlflow_id, metrics(figures), tags=[RunTag(*tag) for tag in tags.items()])


def _note(prefect: str | None, downloads: dict[str, str]) -> str:
    links = downloads | ({"Open this run in Prefect": prefect} if prefect else {})
    return " · ".join(f"[{label}]({url})" for label, url in links.items())


def _log_children(client: MlflowClient, parent: MlflowRun, run: Run, verdict: Verdict) -> None:
    family = f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    for from_a_failed_try in client.search_runs([parent.info.experiment_id], family):
        client.delete_run(from_a_failed_try.info.run_id)
    entries = [(verdict.evaluation, name, name) for name in verdict.evaluation.leaderboard["model"]]
    if (loser := verdict.loser) is not None and verdict.decision is not None:
        side = "old champion" if verdict.decision.promoted else "challenger"
        own = [c.name for c in loser.candidates if c not in verdict.evaluation.candidates]
        own += [f.name for f in loser.failures if f not in verdict.evaluation.failures]
        entries += [(loser, name, f"{name} ({side})") for name in (BLEND, *own)]
    tags = {
        name: parent.data.tags[name] for name in ("run_kind", PROJECT_TAG, "mlflow.source.name")
    }
    with TemporaryDirectory() as scratch:
        plots = save_step_plots(verdict.evaluation.by_step, Path(scratch))
        for evaluation, name, label in entries:
            fitted = evaluation.forecaster.members.get(name)
            failure = next((f.reason for f in evaluation.failures if f.name == name), None)
            options = {} if fitted is None else fitted.model.recipe()
            child = start_child(
                client,
                parent,
                f"{label} {run.inputs.cutoff}",
                options=options | {"model": label} | _data_options(run.inputs),
                figures=_scores(evaluation, name) | {"training_loss": _loss_curve(fitted)},
                tags=tags | ({"failure": failure[:MAX_TAG_LENGTH]} if failure else {}),
            )
            if label in plots:
                client.log_artifact(child, str(plots[label]))
            client.set_terminated(child, "FAILED" if failure else "FINISHED")


def _data_options(inputs: Inputs) -> dict[str, Any]:
    return {
        "data_fingerprint": inputs.fingerprint,
        "cutoff": inputs.cutoff,
        "frequency": inputs.panel.timeline.frequency,
        "series": len(inputs.panel),
        "horizon": inputs.windows.horizon,
    }


def _scores(evaluation: Evaluation, model: str) -> dict[str, Any]:
    steps = evaluation.by_step[evaluation.by_step["model"] == model]
    curve = dict(zip(steps["step"], steps["rmse"], strict=True))
    return evaluation.leaderboard.set_index("model").loc[model].to_dict() | {"rmse_by_step": curve}


def _loss_curve(state: Any) -> dict[int, float]:
    """The first loss found in a model's state, however wrappers nest it. Members are averaged."""
    if isinstance(state, Fitted):
        return _loss_curve(state.state)
    if isinstance(state, dict) and isinstance(loss := state.get("loss"), np.ndarray) and loss.size:
        return dict(enumerate(loss.reshape(len(loss), -1).mean(axis=1), 1))
    parts = state.values() if isinstance(state, dict) else state if isinstance(state, list) else ()
    return next(filter(None, map(_loss_curve, parts)), {})
