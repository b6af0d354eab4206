"""Publish from the champion, without training."""

from prefect import State

from rollcast.flows.launch import project_flow, supervise
from rollcast.forecasting.runs.inputs import Inputs
from rollcast.forecasting.runs.plan import RunPlan, plan_forecast
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.status import Status
from rollcast.tasks.cluster import cluster
from rollcast.tasks.decompose import decompose
from rollcast.tasks.ingest import ingest, plan_run, snapshot
from rollcast.tasks.predict import predict_with_champion
from rollcast.tasks.publish import publish, unchanged
from rollcast.tasks.register import register
from rollcast.tasks.track import track, tracked
from rollcast.tasks.write import write_files


def stages(request: Request) -> Status:
    inputs = ingest(request)
    return republish(request, inputs, plan_run(request, inputs, plan_forecast))


def republish(request: Request, inputs: Inputs, plan: RunPlan) -> Status:
    if plan.repeats:
        return unchanged(request, plan.repeats)
    with cluster(request.settings.dask), tracked(request, inputs, plan) as run:
        snapshot(run)
        components = decompose(run)
        result = predict_with_champion(run)
        staged = write_files(run, result, components)
        track(run, staged)
        register(run, staged)
        return publish(run, staged)


@project_flow
def forecast(project: str, force: bool = False) -> State[Status]:
    """Publish the champion's forecast of the latest data, without training.

    Args:
        project: The project's settings file.
        force: Publish even if nothing changed, or the data looks broken.
    """
    return supervise(stages, project, force=force)
