"""Commit a publication, and bring everything that follows the ledger into line."""

import logging
from dataclasses import replace
from pathlib import Path

from rollcast.forecasting.drafting import Draft, Run
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.job import Job
from rollcast.forecasting.outcome import Outcome, Status
from rollcast.forecasting.publishing.copying import copy_out
from rollcast.forecasting.publishing.database import sync_database, view_name
from rollcast.forecasting.publishing.layout import FORECAST_CSV, LEADERBOARD, REPORT, WORKBOOK
from rollcast.forecasting.publishing.pruning import prune
from rollcast.forecasting.publishing.store import Publication
from rollcast.tasks.links import mlflow_links
from rollcast.tasks.register import update_registry
from rollcast.tasks.stage import reaching_database, stage
from rollcast.tasks.track import client_of

log = logging.getLogger(__name__)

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


def unchanged(publication: Publication) -> Outcome:
    withdrawn = ", which was rolled back" if publication.standing == "withdrawn" else ""
    message = (
        f"Nothing new to publish: the data, settings and Rollcast version are those of "
        f"publication {publication.version}{withdrawn}. --force publishes anyway."
    )
    return _about(publication, "unchanged", message)


@stage
def restore(job: Job, version: int | None) -> Outcome:
    target = job.store.rollback_target(version)
    job.store.restore(target)
    message = f"Publication {target.version}, of {target.manifest.cutoff}, is current again."
    return _about(target, "restored", message)


@stage
def update_database(job: Job) -> None:
    with reaching_database():
        sync_database(job.settings)


@stage
def tidy_files(job: Job, version: int | None) -> Path | None:
    """Prune, and copy the table out: this version's if it is a replay, else the current one's."""
    store, settings = job.store, job.settings
    if settings.keep is not None and (count := prune(store, settings.keep)):
        log.info("Pruned the models and snapshots of old publications: %d", count)
    replays = (p for p in store.publications() if p.standing == "replayed" and p.version == version)
    publication = next(replays, None) or store.current()
    return copy_out(publication, Path(settings.out)) if settings.out and publication else None


def follow(job: Job, outcome: Outcome) -> Outcome:
    """One follower that fails does not hold up the others. The next run repairs it."""
    steps = {
        "Copy": lambda: tidy_files(job, outcome.version),
        "Registry": lambda: update_registry(job),
    }
    if job.settings.publish_env is not None:
        steps["Database"] = lambda: update_database(job)
    problems, links = [], {}
    for label, step in steps.items():
        try:
            if (path := step()) is not None:
                links[label] = str(path)
        except (Failure, Refusal) as problem:
            problems.append(f"{label}: {problem}")
    if problems:
        raise Failure(
            f"{outcome.message} Not everything followed, and the next run will try again. "
            + " ".join(problems)
        )
    if job.settings.publish_env is not None:
        links["SQL view"] = view_name(job.settings)
    return replace(outcome, links=links | outcome.links)


def _about(publication: Publication, status: Status, message: str) -> Outcome:
    folder = publication.folder
    return Outcome(status, message, folder, publication.version, links=_files_in(folder))


def _files_in(folder: Path) -> dict[str, str]:
    return {label: str(folder / name) for label, name in _FILES.items() if (folder / name).exists()}
