"""Bring what follows the ledger into line: the files around it, the registry and SQL."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.publishing.copying import copy_out
from rollcast.forecasting.publishing.database import sync_database, view_name
from rollcast.forecasting.publishing.pruning import prune
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.status import Status
from rollcast.tasks.register import update_registry
from rollcast.tasks.stage import reaching_database, stage

log = logging.getLogger(__name__)


@stage
def update_database(request: Request) -> None:
    with reaching_database():
        sync_database(request.settings)


@stage
def prune_old(request: Request, keep: int) -> None:
    if count := prune(request.store, keep):
        log.info("Pruned the models and snapshots of old publications: %d", count)


@stage
def copy_table(request: Request, version: int | None) -> Path | None:
    """This version's table if it is a replay, else the current one's."""
    store, settings = request.store, request.settings
    replays = (p for p in store.publications() if p.standing == "replayed" and p.version == version)
    publication = next(replays, None) or store.current()
    return (
        copy_out(publication, Path(settings.out), settings)
        if settings.out and publication
        else None
    )


def follow(request: Request, status: Status) -> Status:
    """One follower that fails does not hold up the others. The next run repairs it."""
    steps: dict[str, Callable[[], Path | None]] = {
        "Copy": lambda: copy_table(request, status.version)
    }
    if (keep := request.settings.keep) is not None:
        steps["Pruning"] = lambda: prune_old(request, keep)
    steps["Registry"] = lambda: update_registry(request)
    if request.settings.publish_env is not None:
        steps["Database"] = lambda: update_database(request)
    problems, links = [], {}
    for label, step in steps.items():
        try:
            if (path := step()) is not None:
                links[label] = str(path)
        except (Failure, Refusal) as problem:
            problems.append(f"{label}: {problem}")
    if problems:
        raise Failure(
            f"{status.message} Not everything followed, and the next run will try again. "
            + " ".join(problems)
        )
    if request.settings.publish_env is not None:
        links["SQL view"] = view_name(request.settings)
    return replace(status, links=links | status.links)
