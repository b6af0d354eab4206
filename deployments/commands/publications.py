"""The commands about what was published before."""

from pathlib import Path
from typing import Any

from rollcast.deployments import terminal
from rollcast.deployments.commands.running import run_flow, say_status
from rollcast.deployments.flags import ProjectFlags, given
from rollcast.deployments.project import Target, settings_of
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.settings.credentials import in_one_line


def history(project: Target = None, /, *, flags: ProjectFlags = None) -> None:
    """List the publications, and how they fared against later actuals."""
    settings = _published_project(project, flags)
    from rollcast.forecasting.publishing.contents import read_track_record
    from rollcast.forecasting.publishing.layout import read_about
    from rollcast.forecasting.publishing.store import Store

    store = Store.of(settings)
    if not store.publications():
        raise Refusal(f"{store.name} has no publication yet. Make one with rollcast run.")
    table, standing = store.history(), store.standing()
    if not (whole := [p for p in standing if p.standing == "published"]):
        terminal.say_table(table)
        return
    record = read_track_record(whole[-1].folder)
    errors = record.by_cutoff["rmse"]
    live = {p.version: errors.get(read_about(p.folder)["cutoff"]) for p in standing}
    table.insert(table.shape[1] - 1, "live_rmse", table["version"].map(live).astype(float))
    terminal.say_table(table)
    if record.metrics:
        terminal.say(f"\n{record.describe()}\n\nTrack record, by periods ahead:")
        terminal.say_table(record.by_step)
        terminal.say_findings(record.findings)


def rollback(*arguments: str, flags: ProjectFlags = None) -> None:
    """Restore an earlier publication and its champion.

    Args:
        arguments: The version, by default the one before the current. The project's TOML or
            data file, by default rollcast.toml.
    """
    versions = [int(word) for word in arguments if word.isdecimal()]
    projects = [word for word in arguments if not word.isdecimal()]
    if len(versions) > 1 or len(projects) > 1:
        raise Refusal("Give at most one version and one project, as in: rollcast rollback 3")
    version = versions[0] if versions else None
    settings = _published_project(projects[0] if projects else None, flags)
    from rollcast.forecasting.publishing.store import Store
    from rollcast.forecasting.runs.request import Request

    request, version = Request(settings), Store.of(settings).rollback_target(version).version
    try:
        run_flow("rollback", request, version=version)
    except BrokenPipeError:
        raise
    except Exception as error:
        # The version is settled, so this cannot go back further than the flow already has.
        terminal.note(f"Rolling back without Prefect. {in_one_line(error)}")
        from rollcast.flows.rollback import roll_back

        say_status(roll_back(request, version))


def _published_project(target: str | None, flags: Any) -> Settings:
    """The project that was named, or else the only one in the workspace."""
    from rollcast.forecasting.publishing.workspace import project_name

    settings = settings_of(target, given(flags))
    workspace = Path(settings.workspace)
    names = sorted(ledger.parent.name for ledger in workspace.glob("*/ledger.json"))
    if not names:
        raise Refusal(f"Nothing is published in {workspace}. Run first, or give --workspace.")
    if not (settings.name or settings.data) and len(names) == 1:
        return settings.model_copy(update={"name": names[0]})
    if not (settings.name or settings.data) or project_name(settings) not in names:
        raise Refusal(f"{workspace} has publications of {', '.join(names)}. Choose with --name.")
    return settings
