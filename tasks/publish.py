"""Move the ledger: commit a publication, or restore an earlier one."""

from pathlib import Path

from rollcast.forecasting.publishing.layout import FORECAST_CSV, LEADERBOARD, REPORT, WORKBOOK
from rollcast.forecasting.publishing.store import Publication
from rollcast.forecasting.runs.request import Job
from rollcast.forecasting.runs.staging import Draft, Run
from rollcast.forecasting.runs.status import Outcome, Status
from rollcast.tasks.links import mlflow_links
from rollcast.tasks.stage import stage
from rollcast.tasks.track import client_of

_FILES = {
    "Forecast": FORECAST_CSV,
    "Workbook": WORKBOOK,
    "Report": REPORT,
    "Scores": LEADERBOARD,
}


@stage
def publish(run: Run, draft: Draft) -> Outcome:
    """The commit point. A trial or a backtest goes among the drafts instead."""
    store, manifest = run.job.store, draft.staged.manifest
    links = mlflow_links(client_of(run.job).get_run(run.mlflow_id))
    if run.plan.publishes:
        folder = store.commit(draft.staged, replay=run.plan.destination == "replayed").folder
    else:
        folder = store.shelve(draft.staged)
    what = f"{manifest.series:,} series, {manifest.horizon} periods after {manifest.cutoff}"
    untrained = (
        f", with the model of publication {run.plan.reuses.version}" if run.plan.reuses else ""
    )
    message = {
        "published": f"Publication {manifest.version} is current: {what}{untrained}.",
        "replayed": f"Publication {manifest.version} replays {what}. The newer one stays current.",
        "trial": f"A trial, because it changes {', '.join(run.job.trial)} from the project's file. "
        "Nothing was published: tick publish for that.",
        "evaluated": f"Backtested {manifest.series:,} series. Nothing was published.",
    }[run.plan.destination]
    links = _files_in(folder) | links
    return Outcome(
        run.plan.destination,
        message,
        folder,
        manifest.version,
        draft.leaderboard,
        draft.findings,
        links,
    )


def unchanged(job: Job, publication: Publication) -> Outcome:
    message = (
        f"Nothing new to publish: the data, settings and Rollcast version are those of "
        f"publication {publication.version}"
    )
    if publication.standing == "withdrawn":
        publication = job.store.current() or publication
        message += (
            f", which was rolled back. Publication {publication.version} stays current, and any "
            "new overrides are not applied"
        )
    return _about(publication, "unchanged", f"{message}. --force publishes anyway.")


@stage
def restore(job: Job, version: int | None) -> Outcome:
    target = job.store.rollback_target(version)
    job.store.restore(target)
    message = f"Publication {target.version}, of {target.manifest.cutoff}, is current again."
    return _about(target, "restored", message)


def _about(publication: Publication, status: Status, message: str) -> Outcome:
    folder = publication.folder
    return Outcome(status, message, folder, publication.version, links=_files_in(folder))


def _files_in(folder: Path) -> dict[str, str]:
    return {label: str(folder / name) for label, name in _FILES.items() if (folder / name).exists()}
