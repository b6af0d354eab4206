"""Links between the two UIs, and the saved MLflow views that they open."""

import json
import os
import time
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Run
from prefect.runtime import flow_run
from prefect.settings import get_current_settings

from rollcast.forecasting.runs.status import files_in
from rollcast.tasks.tracking_store import MLFLOW_UI_VARIABLE, running_ui

# Where `rollcast serve` will show what a lone `rollcast run` records today.
DEFAULT_MLFLOW_UI = "http://127.0.0.1:5000"
DEFAULT_PREFECT_UI = "http://127.0.0.1:4200"

_CLASSIC = "workflowType=machine_learning"
_MONTHS = "One model across months"
_COLUMNS = [
    *(f"metrics.`{name}`" for name in ("rmse", "rmse_vs_seasonal_naive", "mase", "wape", "weight")),
    *(f"params.`{name}`" for name in ("model", "cutoff", "horizon")),
    "tags.`run_kind`",
]


def prefect_url(workspace: Path) -> str | None:
    is_temporary = "PREFECT_UI_URL" not in os.environ and (
        Path(os.environ.get("PREFECT_HOME", "")).resolve() == workspace.resolve() / "prefect"
    )
    ui = DEFAULT_PREFECT_UI if is_temporary else get_current_settings().ui_url
    return ui and f"{ui}/runs/flow-run/{flow_run.id}"


def mlflow_links(run: Run) -> dict[str, str]:
    ui, experiment = running_ui() or DEFAULT_MLFLOW_UI, run.info.experiment_id
    links = {"MLflow run": f"{ui}/#/experiments/{experiment}/runs/{run.info.run_id}?{_CLASSIC}"}
    if run.data.tags["run_kind"] != "forecast":
        links["Models in this run"] = ui + view_page(experiment, run.info.run_id)
    return links | {_MONTHS: ui + view_page(experiment, "months")}


def download_links(mlflow_run: str, folder: Path) -> dict[str, str]:
    """Empty with an MLflow server of the user's own, which cannot see the workspace."""
    ui = running_ui()
    if ui != os.environ.get(MLFLOW_UI_VARIABLE):
        return {}
    names = (Path(file).name for file in files_in(folder).values())
    return {name: f"{ui or DEFAULT_MLFLOW_UI}/files/{mlflow_run}/{name}" for name in names}


def view_page(experiment: str, key: str) -> str:
    """What follows the UI's address in a link to a saved view."""
    return f"/#/experiments/{experiment}/runs?{_CLASSIC}&viewStateShareKey={key}"


def save_views(client: MlflowClient, experiment: str, run: Run | None = None) -> None:
    """MLflow's own first view shows no metrics. These lead with RMSE."""
    published = "tags.run_kind != 'trial' and tags.run_kind != 'backtest'"
    views = {
        "months": (_MONTHS, f"params.model = 'blend' and {published}", "params.`cutoff`", False)
    }
    if run is not None:
        children = f"tags.mlflow.parentRunId = '{run.info.run_id}'"
        views["models"] = ("Models in the latest run", children, "metrics.`rmse`", True)
        views[run.info.run_id] = (f"Models of {run.info.run_name}", *views["models"][1:])
    for key, (name, search, order, ascending) in views.items():
        state = {"searchFilter": search, "orderByKey": order, "orderByAsc": ascending}
        state |= {"selectedColumns": _COLUMNS, "runsHiddenMode": "SHOW_ALL"}
        view = {"name": name, "createdAt": int(time.time() * 1000), "state": json.dumps(state)}
        client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{key}", json.dumps(view))
