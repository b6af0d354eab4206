"""Put right whatever the last run left undone."""

from rollcast.forecasting.runs.request import Request
from rollcast.tasks.stage import stage
from rollcast.tasks.track import PROJECT_TAG, client_of


@stage
def close_abandoned_runs(request: Request) -> None:
    """With the project's lock held, any of its runs that MLflow shows as running is dead."""
    client, store = client_of(request), request.store
    if (experiment := client.get_experiment_by_name(store.name)) is None:
        return
    running = f"attributes.status = 'RUNNING' and tags.{PROJECT_TAG} = '{store.ledger().id}'"
    for run in client.search_runs([experiment.experiment_id], running):
        published = any(p.manifest.mlflow_run_id == run.info.run_id for p in store.publications())
        client.set_terminated(run.info.run_id, "FINISHED" if published else "KILLED")
