"""Links between the two UIs, and the saved MLflow views that they open."""

import json
import os
import time
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Run
from prefect.runtime import flow_run
from prefect.settings import get_current_settings

from rollcast.tasks.tracking_store import running_ui

# Where `rollcast serve` will show what a lone `rollcast run` records today.
DEFAULT_MLFLOW_UI = "http://127.0.0.1:5000"
DEFAULT_PREFECT_UI = "http://127.0.0.1:4200"

_CLASSIC = "workflowType=machine_learning"
_VIEWS = {"models": "Models in the latest run", "months": "One model across months"}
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
    views = {label: ui + view_page(experiment, key) for key, label in _VIEWS.items()}
    page = f"{ui}/#/experiments/{experiment}/runs/{run.info.run_id}?{_CLASSIC}"
    return {"MLflow run": page, **views}


def view_page(experiment: str, key: str) -> str:
    """What follows the UI's address in a link to a saved view."""
    return f"/#/experiments/{experiment}/runs?{_CLASSIC}&viewStateShareKey={key}"


def save_views(client: MlflowClient, experiment: str, latest_run: str | None = None) -> None:
    """MLflow's own first view shows no metrics. These lead with RMSE."""
    published = "tags.run_kind != 'trial' and tags.run_kind != 'backtest'"
    searches = {
        "models": (f"tags.mlflow.parentRunId = '{latest_run}'", "metrics.`rmse`", True),
        "months": (f"params.model = 'blend' and {published}", "params.`cutoff`", False),
    }
    if latest_run is None:
        del searches["models"]
    for key, (search, order, ascending) in searches.items():
        state = {"searchFilter": search, "orderByKey": order, "orderByAsc": ascending}
        state |= {"selectedColumns": _COLUMNS, "runsHiddenMode": "SHOW_ALL"}
        view = {
            "name": _VIEWS[key],
            "createdAt": int(time.time() * 1000),
            "state": json.dumps(state),
        }
        client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{key}", json.dumps(view))
