"""Bring what follows the ledger into line: the files around it, the registry and SQL."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.publishing.copying import copy_out
from rollcast.forecasting.publishing.database import sync_database, view_name
from rollcast.forecasting.publishing.pruning import prune
from rollcast.forecasting.runs.request import Job
from rollcast.forecasting.runs.status import Outcome
from rollcast.tasks.register import update_registry
from rollcast.tasks.stage import reaching_database, stage

log = logging.getLogger(__name__)


@stage
def update_database(job: Job) -> None:
    with reaching_database():
        sync_database(job.settings)


@stage
def prune_old(job: Job, keep: int) -> None:
    if count := prune(job.store, keep):
        log.info("Pruned the models and snapshots of old publications: %d", count)


@stage
def copy_table(job: Job, version: int | None) -> Path | None:
    """This version's table if it is a replay, else the current one's."""
    store, settings = job.store, job.settings
    replays = (p for p in store.publications() if p.standing == "replayed" and p.version == version)
    publication = next(replays, None) or store.current()
    return copy_out(publication, Path(settings.out)) if settings.out and publication else None


def follow(job: Job, outcome: Outcome) -> Outcome:
    """One follower that fails does not hold up the others. The next run repairs it."""
    steps: dict[str, Callable[[], Path | None]] = {"Copy": lambda: copy_table(job, outcome.version)}
    if (keep := job.settings.keep) is not None:
        steps["Pruning"] = lambda: prune_old(job, keep)
    steps["Registry"] = lambda: update_registry(job)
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
