"""Bring what follows the ledger into line: the `--out` file, MLflow, SQL and the webhook."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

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
def copy_table(request: Request, out: str, version: int | None) -> str | None:
    """This version's table if it is a replay, else the current one's."""
    store = request.store
    replays = (p for p in store.publications() if p.standing == "replayed" and p.version == version)
    publication = next(replays, None) or store.current()
    return copy_out(publication, out, request.settings) if publication else None


def follow(request: Request, status: Status) -> Status:
    """After a run that ended well. Every follower is tried, and one that fails then fails the run.

    A rollback only says so: whoever ran it again would go back one publication further.
    """
    links, problems = _update_followers(request, status.version, copies=True)
    status = replace(status, links=links | status.links)
    if problems:
        lagging = "Not everything followed, and the next run will try again."
        status = replace(status, message=" ".join([status.message, lagging, *problems]))
    # Last, so that whoever acts on it finds the rest in place.
    if news := status if status.name in ("published", "restored") else unannounced(request.store):
        announce(request.settings, news)
    if problems and status.name != "restored":
        raise Failure(status.message)
    return status


def catch_up(request: Request) -> None:
    """Before a run, or after one that published nothing. No follower can stop or fail it."""
    news = unannounced(request.store)
    # A replay's --out is meant for the replay.
    copies = news is not None and request.settings.as_of is None
    links, problems = _update_followers(request, None, copies=copies)
    for problem in problems:
        log.warning("%s", problem)
    if news:
        announce(request.settings, replace(news, links=links | news.links))


def _update_followers(
    request: Request, version: int | None, *, copies: bool
) -> tuple[dict[str, str], list[str]]:
    """Where the publication can now be read, and what went wrong."""
    settings, links, problems = request.settings, {}, []

    @contextmanager
    def trying(follower: str) -> Iterator[None]:
        try:
            yield
        except (Failure, Refusal) as problem:
            problems.append(f"{follower}: {problem}")

    with trying("Copy"):
        if copies and settings.out and (copy := copy_table(request, settings.out, version)):
            links["Copy"] = copy
    with trying("Pruning"):
        if settings.keep is not None:
            prune_old(request, settings.keep)
    with trying("Database"):
        if settings.publish_env is not None:
            update_database(request)
            links["SQL view"] = view_name(settings)
    with trying("MLflow"):
        update_registry(request)
        close_abandoned_runs(request)
    return links, problems
