"""`rollcast serve`: both servers, the projects' deployments, and the runner."""

import os
import signal
from contextlib import ExitStack, suppress
from pathlib import Path

from rollcast.deployments import terminal
from rollcast.deployments.environment import use_own_prefect
from rollcast.deployments.project import settings_with_data
from rollcast.deployments.servers import launch
from rollcast.deployments.servers.addresses import announce, credentials, listen, serving, url_of
from rollcast.deployments.session import open_workspace, require_prefect
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.workspace import project_name
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.settings.file import WORKSPACE_VARIABLE
from rollcast.tasks.tracking_store import (
    MLFLOW_UI_VARIABLE,
    experiment_id,
    open_store,
    tracking_uri,
)

_DATABASES = ("sqlite", "postgresql", "mysql", "mssql")


def run_service(
    files: list[Path], workspace: Path | None, *, host: str, prefect_port: int, mlflow_port: int
) -> None:
    """A server that the environment names is used in place of the workspace's own."""
    if workspace is not None:
        os.environ[WORKSPACE_VARIABLE] = str(workspace.resolve())
    projects = _read_projects(files)
    workspace = Path(next(iter(projects.values())).workspace)
    os.environ[WORKSPACE_VARIABLE] = str(workspace)
    # Runs start in the user's folder, whose files must not stand in for libraries.
    os.environ["PYTHONSAFEPATH"] = "1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    open_workspace(workspace, log="serve.log")
    with suppress(KeyboardInterrupt), serving(workspace):
        _serve(projects, workspace, host, prefect_port, mlflow_port)
    terminal.note("Stopped. A month that falls due now runs at the next start.")


def _serve(
    projects: dict[Path, Settings], workspace: Path, host: str, prefect_port: int, mlflow_port: int
) -> None:
    addresses: dict[str, str] = {}
    prefect = mlflow = None
    if not os.environ.get("PREFECT_API_URL"):
        prefect = listen(host, prefect_port, flag="--prefect-port")
        use_own_prefect(workspace, url_of(prefect), credentials())
        addresses |= {
            "PREFECT_API_URL": f"{url_of(prefect)}/api",
            "PREFECT_UI_URL": url_of(prefect),
        }
    if (os.environ.get("MLFLOW_TRACKING_URI") or "sqlite").startswith(_DATABASES):
        mlflow = listen(host, mlflow_port, flag="--mlflow-port")
        addresses[MLFLOW_UI_VARIABLE] = url_of(mlflow)
    os.environ |= addresses

    # Prefect reads its settings on import, so these wait until the addresses are known.
    from rollcast.deployments.runner import run_deployments
    from rollcast.deployments.schedules import deployments_of

    deployments = [(d, s) for file, s in projects.items() for d in deployments_of(file, s)]
    with ExitStack() as stack:
        servers = []
        if prefect:
            servers.append(stack.enter_context(launch.prefect_with_ui(workspace, prefect)))
        open_store(workspace)
        if mlflow:
            store = tracking_uri(workspace)
            servers.append(stack.enter_context(launch.mlflow_ui(workspace, mlflow, store)))
        for server in servers:
            server.wait_until_ready()
        require_prefect()
        announce(workspace, addresses)
        run_deployments(
            deployments, servers, on_ready=lambda: _greet([*projects.values()], addresses)
        )


def _read_projects(files: list[Path]) -> dict[Path, Settings]:
    for file in files:
        if file.suffix.lower() != ".toml":
            raise Refusal(f"{file} is not a project's TOML file. Make one: rollcast init {file}")
    projects = {file.resolve(): settings_with_data(str(file), {}) for file in files}
    workspaces = sorted({settings.workspace for settings in projects.values()})
    if len(workspaces) > 1:
        raise Refusal(
            f"The projects have different workspaces: {', '.join(workspaces)}. "
            "Set the same workspace in each file, or give --workspace."
        )
    names = [project_name(settings) for settings in projects.values()]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise Refusal(f"Two projects are named {min(repeated)!r}. Give each file its own name.")
    return projects


def _greet(projects: list[Settings], addresses: dict[str, str]) -> None:
    links = {"Prefect": addresses.get("PREFECT_UI_URL", "the server at PREFECT_API_URL")}
    for settings in projects:
        name = project_name(settings)
        terminal.say(f"{name} retrains at '{settings.cron}', {settings.timezone}.")
        if ui := addresses.get(MLFLOW_UI_VARIABLE):
            label = "MLflow" if len(projects) == 1 else f"MLflow, {name}"
            links[label] = ui + _runs_page(Path(settings.workspace), name)
        else:
            links["MLflow"] = "the server at MLFLOW_TRACKING_URI"
    terminal.say_labelled(links)
    terminal.say("Ready. Stop with Ctrl-C.")


def _runs_page(workspace: Path, name: str) -> str:
    """MLflow's front page leads to its views for language models, which show no runs."""
    from rollcast.tasks.links import save_views, view_page

    client = open_store(workspace)
    experiment = experiment_id(client, workspace, name)
    save_views(client, experiment)
    return view_page(experiment, "months")
