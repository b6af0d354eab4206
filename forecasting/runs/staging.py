"""A run's results, written to the staging folder. Nothing here is published yet."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from rollcast.forecasting.decomposition import Decomposition
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest import Ingested
from rollcast.forecasting.ingest.files import input_files
from rollcast.forecasting.publishing.contents import write_contents
from rollcast.forecasting.publishing.layout import (
    BUDGET_CSV,
    DETAILS,
    FUTURE_DRIVERS,
    LEADERBOARD,
    REPORT,
    WORKBOOK,
)
from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.publishing.records import (
    Manifest,
    StoredDecision,
    StoredFinding,
    Training,
)
from rollcast.forecasting.publishing.saved_model import save_settings
from rollcast.forecasting.publishing.summary import Summary
from rollcast.forecasting.result import Result
from rollcast.forecasting.runs.champion import Verdict, blend_score
from rollcast.forecasting.runs.inputs import RELEASE, Inputs
from rollcast.forecasting.runs.plan import RunPlan
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.tables.formats import write_table
from rollcast.forecasting.tables.permissions import limit_readers


@dataclass(frozen=True, eq=False)
class Run:
    """A request whose inputs were accepted, with its ids in MLflow and Prefect."""

    request: Request
    inputs: Inputs
    plan: RunPlan
    mlflow_id: str
    prefect_id: str | None


@dataclass(frozen=True, eq=False)
class StagedRun:
    """A backtest has no `result`: it forecasts nothing."""

    publication: Publication
    leaderboard: pd.DataFrame
    findings: tuple[Finding, ...]
    decomposition: Decomposition
    result: Result | None = None
    summary: Summary | None = None


def forecast_as_saved(run: Run, forecast: Callable[[Ingested, Settings], Result]) -> Result:
    """With the settings and planners' files as they were read, whatever has been edited since."""
    with TemporaryDirectory() as scratch:
        settings = _save_settings(Path(scratch), run)
        return forecast(run.inputs.ingested, settings)


def stage_forecast(
    run: Run, result: Result, decomposition: Decomposition, verdict: Verdict | None
) -> StagedRun:
    """`verdict` is None where the plan reuses a publication's model."""
    store, reused = run.request.store, run.plan.reuses
    files, model = store.staging()
    decided = (verdict.decision.finding(),) if verdict and verdict.decision else ()
    result = replace(result, findings=(*decided, *run.plan.findings, *result.findings))
    _save_settings(model, run)
    result.forecaster.save(model)
    contents = write_contents(
        files,
        result,
        name=store.name,
        decomposition=decomposition,
        earlier=[publication.folder for publication in store.standing()],
        trained_in=reused.folder if reused else None,
    )
    _limit_readers_of_copies(run, files, model)
    findings = (_seasons(decomposition), *contents.findings)
    manifest = _manifest(run, verdict, findings, track_record=contents.track_record.metrics)
    publication = Publication(files, model, manifest)
    return StagedRun(publication, result.leaderboard, findings, decomposition, result, contents)


def stage_backtest(run: Run, verdict: Verdict, decomposition: Decomposition) -> StagedRun:
    files, model = run.request.store.staging()
    evaluation, outside = verdict.evaluation, run.inputs.outside
    leaderboard = evaluation.leaderboard if outside is None else outside.compare(evaluation)
    write_table(leaderboard, files / LEADERBOARD)
    write_table(evaluation.by_step, files / "by_step.csv")
    findings = (
        *run.inputs.ingested.findings,
        _seasons(decomposition),
        *evaluation.findings,
        *(() if outside is None else outside.findings),
    )
    manifest = _manifest(run, verdict, findings)
    return StagedRun(Publication(files, model, manifest), leaderboard, findings, decomposition)


def _limit_readers_of_copies(run: Run, files: Path, model: Path) -> None:
    """The report and seasonal naive repeat the history. The model keeps the planners' tables."""
    settings, drivers = run.request.settings, f"{DETAILS}/{FUTURE_DRIVERS}.parquet"
    shown_in = {
        "data": (REPORT, drivers, f"{DETAILS}/seasonal_naive.parquet"),
        "drivers_file": (REPORT, drivers),
        "budget": (REPORT, WORKBOOK, BUDGET_CSV),
    }
    for setting, names in shown_in.items():
        if originals := input_files(settings, setting):
            for copy in filter(Path.exists, (files / name for name in names)):
                limit_readers(copy, originals)
    details = (files / DETAILS / f"{name}.parquet" for name in run.inputs.tables)
    for table in (*model.glob("*.parquet"), *filter(Path.exists, details)):
        limit_readers(table, input_files(settings, table.stem))


def _save_settings(folder: Path, run: Run) -> Settings:
    settings, read = run.request.settings, run.inputs
    return save_settings(folder, settings, read.ingested, read.windows.horizon, read.tables)


def _training(run: Run, verdict: Verdict | None) -> Training:
    if verdict is None:
        assert run.plan.reuses is not None
        return run.plan.reuses.manifest.training
    return Training(
        recipe=verdict.recipe,
        digest=run.inputs.digest,
        cutoff=run.inputs.cutoff,
        rmse=blend_score(verdict.evaluation),
        decision=verdict.decision and StoredDecision(**verdict.decision.figures()),
    )


def _seasons(decomposition: Decomposition) -> Finding:
    return Finding("decomposition", len(decomposition.panel), decomposition.describe())


def _manifest(
    run: Run, verdict: Verdict | None, findings: tuple[Finding, ...], **fields: Any
) -> Manifest:
    inputs, store = run.inputs, run.request.store
    return Manifest(
        project=store.name,
        version=store.ledger().next_version if run.plan.publishes else None,
        rollcast_version=RELEASE,
        cutoff=inputs.cutoff,
        frequency=inputs.panel.timeline.frequency,
        horizon=inputs.windows.horizon,
        series=int(inputs.panel.live.sum()),
        data_fingerprint=inputs.fingerprint,
        snapshot=inputs.snapshot,
        digest=inputs.digest,
        overrides_digest=inputs.overrides_digest,
        settings=inputs.choices,
        training=_training(run, verdict),
        findings=[StoredFinding(**asdict(finding)) for finding in findings],
        mlflow_run_id=run.mlflow_id,
        prefect_run_id=run.prefect_id,
        **fields,
    )
