"""The MLflow store: the user's if MLFLOW_TRACKING_URI is set, and otherwise the workspace's."""

import os
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from rollcast.forecasting.errors import Refusal, missing_driver
from rollcast.forecasting.publishing.workspace import mlflow_folder
from rollcast.forecasting.settings.credentials import without_login
from rollcast.tasks import own_tracking_store

if TYPE_CHECKING:
    from mlflow import MlflowClient

# Set by `rollcast serve`, for the runs that link to its UI.
MLFLOW_UI_VARIABLE = "ROLLCAST_MLFLOW_UI"
_CLIENT_DEFAULTS = {
    # Tasks retry in sight of the user. MLflow's own seven retries would hang for minutes first.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


def tracking_uri(workspace: Path) -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or own_tracking_store.uri_of(_own_file(workspace))


def refuse_databricks() -> None:
    for variable in ("MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"):
        if os.environ.get(variable, "").startswith(("databricks", "uc:")):
            raise Refusal(
                f"{variable} names Databricks or Unity Catalog, which Rollcast does not support: "
                "they need experiments named as paths, and models in three parts. Unset it, or "
                "name an MLflow server or database."
            )


def open_store(workspace: Path) -> "MlflowClient":
    """A client. The workspace's own store is first created, rebuilt or migrated, as it needs."""
    refuse_databricks()
    for variable, value in _CLIENT_DEFAULTS.items():
        os.environ.setdefault(variable, value)
    from mlflow import MlflowClient

    if (uri := tracking_uri(workspace)) == own_tracking_store.uri_of(_own_file(workspace)):
        own_tracking_store.make_ready(_own_file(workspace))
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


def _own_file(workspace: Path) -> Path:
    return mlflow_folder(workspace) / "mlflow.db"
