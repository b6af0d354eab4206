"""Move the ledger: commit a publication, or restore an earlier one."""

from rollcast.forecasting.publishing.briefing import briefing
from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.staging import Run, StagedRun
from rollcast.forecasting.runs.status import Status, files_in
from rollcast.forecasting.tables.wording import counted
from rollcast.tasks.links import mlflow_links
from rollcast.tasks.stage import stage
from rollcast.tasks.track import client_of


@stage
def publish(run: Run, staged: StagedRun) -> Status:
    """The commit point. A trial or a backtest goes among the drafts instead."""
    store, manifest = run.request.store, staged.publication.manifest
    links = mlflow_links(client_of(run.request).get_run(run.mlflow_id))
    if run.plan.publishes:
        folder = store.commit(staged.publication, replay=run.plan.destination == "replayed").folder
    else:
        folder = store.shelve(staged.publication)
    periods = counted(manifest.horizon, "period")
    what = f"{manifest.series:,} series, {periods} after {manifest.cutoff}"
    untrained = (
        f", with the model of publication {run.plan.reuses.version}" if run.plan.reuses else ""
    )
    changed = ", ".join(run.request.trial)
    message = {
        "published": f"Publication {manifest.version} is current: {what}{untrained}.",
        "replayed": f"Publication {manifest.version} replays {what}. The newer one stays current.",
        "trial": f"A trial, because it changes {changed} from the project's file. "
        "Nothing was published: tick publish for that.",
        "evaluated": f"Backtested {manifest.series:,} series. Nothing was published.",
    }[run.plan.destination]
    links = files_in(folder) | links
    return Status(
        run.plan.destination,
        message,
        folder,
        manifest.version,
        staged.leaderboard,
        staged.findings,
        links,
        briefing(staged.result, staged.summary) if staged.result and staged.summary else (),
    )


def unchanged(request: Request, publication: Publication) -> Status:
    message = (
        f"Nothing new to publish: the data, settings and Rollcast version are those of "
        f"publication {publication.version}"
    )
    if publication.standing == "withdrawn":
        message = f"Nothing was published: it would bring back publication {publication.version}"
        publication = request.store.current() or publication
        message += (
            f", which was rolled back. Publication {publication.version} stays current, and any "
            "new settings or overrides are not applied"
        )
    return Status.of(publication, "unchanged", f"{message}. --force publishes anyway.")


@stage
def restore(request: Request, version: int | None) -> Status:
    target = request.store.rollback_target(version)
    request.store.restore(target)
    return Status.of_restored(target)
