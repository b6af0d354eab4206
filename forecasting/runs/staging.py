"""A run's results, written to the staging folder. Nothing here is published yet."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from rollcast.forecasting.decomposition import Decomposition
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.pipeline import conclude, reuse
from rollcast.forecasting.publishing.contents import write_contents
from rollcast.forecasting.publishing.layout import LEADERBOARD
from rollcast.forecasting.publishing.records import Manifest, Training
from rollcast.forecasting.publishing.saved_model import save_settings
from rollcast.forecasting.publishing.store import Publication
from rollcast.forecasting.result import Result
from rollcast.forecasting.runs.champion import Verdict, blend_rmse
from rollcast.forecasting.runs.inputs import RELEASE, Inputs
from rollcast.forecasting.runs.plan import Plan
from rollcast.forecasting.runs.request import Job
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.tables.formats import write_table


@dataclass(frozen=True, eq=False)
class Run:
    """A job whose inputs were accepted, with its ids in MLflow and Prefect."""

    job: Job
    inputs: Inputs
    plan: Plan
    mlflow_id: str
    prefect_id: str | None


@dataclass(frozen=True, eq=False)
class Draft:
    """A backtest has no `result`: it forecasts nothing."""

    staged: Publication
    leaderboard: pd.DataFrame
    findings: tuple[Finding, ...]
    decomposition: Decomposition
    result: Result | None = None


def draft_trained(run: Run, verdict: Verdict, decomposition: Decomposition) -> Draft:
    def forecast(settings: Settings) -> Result:
        return conclude(verdict.evaluation, run.inputs.ingested, settings)

    return _draft(run, forecast, _training(run, verdict), decomposition, _decided(verdict))


def draft_reused(
    run: Run,
    champion: Publication,
    decomposition: Decomposition,
    predict: Callable[..., Result] = reuse,
) -> Draft:
    def forecast(settings: Settings) -> Result:
        return predict(Forecaster.load(champion.model), run.inputs.ingested, settings)

    return _draft(run, forecast, champion.manifest.training, decomposition)


def draft_backtest(run: Run, verdict: Verdict, decomposition: Decomposition) -> Draft:
    files, model = run.job.store.staging()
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
    manifest = _manifest(run, _training(run, verdict), findings)
    return Draft(Publication(files, model, manifest), leaderboard, findings, decomposition)


def _draft(
    run: Run,
    forecast: Callable[[Settings], Result],
    training: Training,
    decomposition: Decomposition,
    decided: tuple[Finding, ...] = (),
) -> Draft:
    store = run.job.store
    files, model = store.staging()
    result = forecast(save_settings(model, run.job.settings, run.inputs))
    result = replace(result, findings=(*decided, *run.plan.findings, *result.findings))
    result.forecaster.save(model)
    contents = write_contents(
        files,
        result,
        name=store.name,
        decomposition=decomposition,
        earlier=[publication.folder for publication in store.standing()],
        trained_in=run.plan.reuses.folder if run.plan.reuses else None,
    )
    findings = (_seasons(decomposition), *contents.findings)
    manifest = _manifest(run, training, findings, track_record=contents.track_record.metrics)
    staged = Publication(files, model, manifest)
    return Draft(staged, result.leaderboard, findings, decomposition, result)


def _training(run: Run, verdict: Verdict) -> Training:
    return Training(
        recipe=verdict.recipe,
        digest=run.inputs.digest,
        cutoff=run.inputs.cutoff,
        rmse=blend_rmse(verdict.evaluation),
        decision=verdict.decision and verdict.decision.figures(),
    )


def _decided(verdict: Verdict) -> tuple[Finding, ...]:
    return () if verdict.decision is None else (verdict.decision.finding(),)


def _seasons(decomposition: Decomposition) -> Finding:
    return Finding("decomposition", len(decomposition.panel), decomposition.describe())


def _manifest(
    run: Run, training: Training, findings: tuple[Finding, ...], **fields: Any
) -> Manifest:
    inputs, store = run.inputs, run.job.store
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
        training=training,
        findings=[asdict(finding) for finding in findings],
        mlflow_run_id=run.mlflow_id,
        prefect_run_id=run.prefect_id,
        **fields,
    )
