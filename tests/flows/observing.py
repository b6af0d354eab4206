"""What a run left in Prefect and MLflow."""

from pathlib import Path

import pandas as pd
from prefect import get_client
from prefect.client.schemas.filters import ArtifactFilter, FlowRunFilter
from prefect.client.schemas.sorting import FlowRunSort

from rollcast.tasks.tracking_store import open_store
from tests.projects import assert_whole


def mlflow_of(project):
    return open_store(Path(project.settings().workspace))


def mlflow_runs(project, search=""):
    client = mlflow_of(project)
    return client.search_runs([client.get_experiment_by_name("sales").experiment_id], search)


def champion(project):
    return mlflow_of(project).get_model_version_by_alias("sales", "champion")


def published(project):
    return pd.read_parquet(project.store.folder / "current" / "forecast.parquet")


def last_flow_run(**conditions):
    with get_client(sync_client=True) as client:
        chosen = FlowRunFilter(**conditions)
        return client.read_flow_runs(flow_run_filter=chosen, sort=FlowRunSort.START_TIME_DESC)[0]


def artifacts(flow_run_id):
    with get_client(sync_client=True) as client:
        chosen = ArtifactFilter(flow_run_id={"any_": [flow_run_id]})
        return {
            artifact.key: artifact.data
            for artifact in client.read_artifacts(artifact_filter=chosen)
        }


def assert_all_agree(project):
    """The ledger, the link, the registry and the runs tell one story."""
    store = project.store
    assert_whole(store.current().folder)
    assert (store.folder / "current").resolve() == store.current().folder
    assert champion(project).tags["publication_id"] == store.current().manifest.id
    registered = mlflow_of(project).search_model_versions("name = 'sales'")
    kept = [p.manifest.id for p in store.publications() if p.model.exists()]
    assert sorted(version.tags["publication_id"] for version in registered) == sorted(kept)
    assert mlflow_runs(project, "attributes.status = 'RUNNING'") == []
