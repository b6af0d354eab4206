"""Bring what follows the ledger into line: the `--out` file, MLflow, SQL and the webhook."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.publishing.copying import copy_out
from rollcast.forecasting.publishing.database import sync_database, view_name
from rollcast.forecasting.publishing.pruning import prune
from rollcast.forecasting.runs.announcing import announce, unannounced
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.status import Status
from rollcast.tasks.recover import close_abandoned_runs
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
    """After a run that ended well. Raises Failure, once all were tried, if any did not follow."""
    links, problems = _update_followers(request, status)
    if problems:
        raise Failure(
            f"{status.message} Not everything followed, and the next run will try again. "
            + " ".join(problems)
        )
    return replace(status, links=links | status.links)


def catch_up(request: Request) -> None:
    """Before a run, or after one that published nothing. No follower can stop or fail it."""
    for problem in _update_followers(request, None)[1]:
        log.warning("%s", problem)


def _update_followers(request: Request, status: Status | None) -> tuple[dict[str, str], list[str]]:
    settings = request.settings
    steps: dict[str, Callable[[], object]] = {}
    # A replay's --out is meant for the replay.
    if status is not None or settings.as_of is None:
        steps["Copy"] = lambda: copy_table(request, status.version if status else None)
    if (keep := settings.keep) is not None:
        steps["Pruning"] = lambda: prune_old(request, keep)
    if settings.publish_env is not None:
        steps["Database"] = lambda: update_database(request)
    steps["MLflow"] = lambda: (update_registry(request), close_abandoned_runs(request))
    links, problems = {}, []
    for label, step in steps.items():
        try:
            if isinstance(done := step(), Path):
                links[label] = str(done)
            elif label == "Database":
                links["SQL view"] = view_name(settings)
        except (Failure, Refusal) as problem:
            problems.append(f"{label}: {problem}")
    # Last, so that whoever acts on it finds the rest in place.
    moved = status is not None and status.name in ("published", "restored")
    if news := status if moved else unannounced(request.store):
        announce(settings, replace(news, links=links | news.links))
    return links, problems
