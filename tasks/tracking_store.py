"""The MLflow store: the user's if MLFLOW_TRACKING_URI is set, and otherwise the workspace's."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit
from uuid import uuid4

from filelock import FileLock

from rollcast.forecasting.errors import Refusal, missing_driver
from rollcast.forecasting.publishing.workspace import mlflow_folder
from rollcast.forecasting.settings.credentials import without_login

if TYPE_CHECKING:
    from mlflow import MlflowClient

# Set by `rollcast serve`, for the runs that link to its UI.
MLFLOW_UI_VARIABLE = "ROLLCAST_MLFLOW_UI"
_CLIENT_DEFAULTS = {
    # Tasks retry in sight of the user. MLflow's own seven retries would hang for minutes first.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def tracking_uri(workspace: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or _sqlite(mlflow_folder(workspace) / "mlflow.db")


def open_store(workspace: Path) -> "MlflowClient":
    """A client, on a store that is created first if it is the workspace's and is new."""
    for variable, value in _CLIENT_DEFAULTS.items():
        os.environ.setdefault(variable, value)
    from mlflow import MlflowClient

    uri, folder = tracking_uri(workspace), mlflow_folder(workspace)
    if uri == _sqlite(file := folder / "mlflow.db"):
        if not file.exists():
            _create(file)
        _follow_move(file)
    try:
        return MlflowClient(uri, os.environ.get("MLFLOW_REGISTRY_URI") or uri)
    except ImportError as error:
        raise missing_driver("MLFLOW_TRACKING_URI", error) from None


def experiment_id(client: "MlflowClient", workspace: Path, name: str) -> str:
    """The experiment of that name, created if it is new."""
    from mlflow.exceptions import MlflowException

    if (experiment := client.get_experiment_by_name(name)) is None:
        # A server chooses where artifacts go. Without one they would land in the current folder.
        is_database = "sql" in urlsplit(tracking_uri(workspace)).scheme
        location = (mlflow_folder(workspace) / "artifacts" / name).as_uri() if is_database else None
        tags = {"mlflow.experimentKind": "custom_model_development"}
        try:
            return client.create_experiment(name, location, tags)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
            return experiment_id(client, workspace, name)
    if experiment.lifecycle_stage != "active":
        raise Refusal(
            f"The MLflow experiment {name!r} was deleted. Bring it back with `mlflow experiments "
            f"restore -x {experiment.experiment_id}`, or give the project another --name."
        )
    return experiment.experiment_id


def running_ui() -> str | None:
    """The address of an MLflow UI that is known to be up, without any credentials."""
    server = os.environ.get("MLFLOW_TRACKING_URI", "")
    if server.startswith(("http://", "https://")):
        return without_login(server).partition("?")[0].rstrip("/")
    return os.environ.get(MLFLOW_UI_VARIABLE)


def _create(file: Path) -> None:
    """Under another name first: a migration that is cut short leaves a store that never opens."""
    from mlflow import MlflowClient

    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_name(".lock")):
        if file.exists():
            return
        for leftover in file.parent.glob(".new-*"):
            leftover.unlink()
        draft = file.with_name(f".new-{uuid4().hex}.db")
        MlflowClient(_sqlite(draft), _sqlite(draft))
        draft.rename(file)


def _follow_move(file: Path) -> None:
    """MLflow keeps absolute paths, and has no call to change them. A workspace that was moved or
    copied would write to its old place, and prune there."""
    new, marker = f"{file.parent.as_uri()}/artifacts/", "/mlflow/artifacts/"
    with closing(sqlite3.connect(file, timeout=60)) as store, store:
        places = [row[0] for row in store.execute("SELECT artifact_location FROM experiments")]
        own = (place for place in places if place.startswith("file:") and marker in place)
        for old in {place.rpartition(marker)[0] + marker for place in own} - {new}:
            for table, column in _PATH_COLUMNS:
                store.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column}, :old) = 1",
                    {"old": old, "new": new},
                )


def _sqlite(file: Path) -> str:
    return f"sqlite:///{quote(str(file), safe='/ ')}"
