"""How each server is started."""

import os
import secrets
import socket
from pathlib import Path

from filelock import FileLock

from rollcast.deployments.environment import use_own_prefect
from rollcast.deployments.servers.addresses import credentials, is_loopback, listen, url_of
from rollcast.deployments.servers.process import ServerProcess
from rollcast.forecasting.publishing.workspace import mlflow_folder
from rollcast.tasks import sqlite_stores

_ALWAYS = {
    # `prefect_app` migrates under a lock instead.
    "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    "PREFECT_SERVER_EVENTS_MESSAGING_BROKER": "prefect.server.utilities.messaging.memory",
}
_FOR_ONE_RUN = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_EVENTS_STREAM_OUT_ENABLED": "false",
    # Nobody watches, so task runs are written together rather than one by one.
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "1000",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "1000",
}


def private_prefect(workspace: Path) -> ServerProcess:
    """An API for this process alone, which records its run in the workspace."""
    listener, login = listen(), f"run:{secrets.token_urlsafe()}"
    use_own_prefect(workspace, url_of(listener), login)
    return _prefect(workspace, listener, login, _FOR_ONE_RUN)


def prefect_with_ui(workspace: Path, listener: socket.socket) -> ServerProcess:
    variables = {
        "PREFECT_SERVER_UI_ENABLED": "true",
        # Relative, so that the page works by whichever name it was reached.
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(workspace / "prefect" / "ui"),
    }
    return _prefect(workspace, listener, credentials(), variables)


def _prefect(
    workspace: Path, listener: socket.socket, login: str | None, variables: dict[str, str]
) -> ServerProcess:
    _set_aside_if_damaged(workspace / "prefect")
    guarded = {"PREFECT_SERVER_API_AUTH_STRING": login} if login else {}
    return ServerProcess("Prefect", listener, _ALWAYS | variables | guarded, workspace)


def _set_aside_if_damaged(home: Path) -> None:
    """Here and not in the server's process, whose log the user does not see."""
    store = home / "prefect.db"
    with FileLock(home / "migration.lock"):
        unused = sqlite_stores.is_empty(store) or (home / "prefect.db.unfinished").exists()
        if not unused and sqlite_stores.revision_of(store) is None:
            sqlite_stores.set_aside(store)


def mlflow_ui(workspace: Path, listener: socket.socket, store: str) -> ServerProcess:
    """What `mlflow server` would start, less its fifteen other processes."""
    from mlflow.server import constants

    variables = {
        constants.BACKEND_STORE_URI_ENV_VAR: store,
        constants.REGISTRY_STORE_URI_ENV_VAR: os.environ.get("MLFLOW_REGISTRY_URI", store),
        constants.ARTIFACT_ROOT_ENV_VAR: (mlflow_folder(workspace) / "artifacts").as_uri(),
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    if not is_loopback(listener.getsockname()[0]):
        # MLflow would refuse this machine's name. The gate checks the origin and the password.
        variables |= {"MLFLOW_SERVER_ALLOWED_HOSTS": "*", "MLFLOW_SERVER_CORS_ALLOWED_ORIGINS": "*"}
    return ServerProcess("MLflow", listener, variables, workspace)
