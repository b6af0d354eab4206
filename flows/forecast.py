"""Publish from the champion, without training."""

from prefect import State

from rollcast.flows.launch import project_flow, supervise
from rollcast.forecasting.runs.inputs import Inputs
from rollcast.forecasting.runs.plan import Plan, plan_forecast
from rollcast.forecasting.runs.request import Job
from rollcast.forecasting.runs.status import Outcome
from rollcast.tasks.cluster import cluster
from rollcast.tasks.decompose import decompose
from rollcast.tasks.ingest import ingest, review, snapshot
from rollcast.tasks.publish import publish, unchanged
from rollcast.tasks.register import register
from rollcast.tasks.track import track, tracked
from rollcast.tasks.write import predict


def stages(job: Job) -> Outcome:
    inputs = ingest(job)
    return republish(job, inputs, review(job, inputs, plan_forecast))


def republish(job: Job, inputs: Inputs, plan: Plan) -> Outcome:
    if plan.repeats:
        return unchanged(job, plan.repeats)
    with cluster(job.settings.dask), tracked(job, inputs, plan) as run:
        snapshot(run)
        draft = predict(run, decompose(run))
        track(run, draft)
        register(run, draft)
        return publish(run, draft)


@project_flow
def forecast(project: str, force: bool = False) -> State[Outcome]:
    """Publish the champion's forecast of the latest data, without training.

    Args:
        project: The project's settings file.
        force: Publish even if nothing changed, or the data looks broken.
    """
    return supervise(stages, project, force=force)
