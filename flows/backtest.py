"""Score the models, and publish nothing."""

from datetime import date

from prefect import State

from rollcast.flows.launch import Horizon, project_flow, supervise
from rollcast.forecasting.runs.champion import Contest
from rollcast.forecasting.runs.plan import Plan
from rollcast.forecasting.runs.request import Job
from rollcast.forecasting.runs.status import Outcome
from rollcast.tasks.cluster import cluster
from rollcast.tasks.decompose import decompose
from rollcast.tasks.ingest import ingest, snapshot
from rollcast.tasks.publish import publish
from rollcast.tasks.track import track, tracked
from rollcast.tasks.train import evaluate, train
from rollcast.tasks.write import write_scores


def stages(job: Job) -> Outcome:
    inputs = ingest(job)
    plan = Plan("evaluated", Contest(inputs.models))
    with cluster(job.settings.dask), tracked(job, inputs, plan) as run:
        snapshot(run)
        components = decompose(run)
        candidates = [train.submit(run, name, model) for name, model in inputs.models.items()]
        verdict = evaluate(run, [candidate.result() for candidate in candidates])
        draft = write_scores(run, verdict, components)
        track(run, draft, verdict)
        return publish(run, draft)


@project_flow
def backtest(
    project: str,
    horizon: Horizon = None,
    models: list[str] | None = None,
    as_of: date | None = None,
) -> State[Outcome]:
    """Score the models from rolling cutoffs and track them in MLflow. Nothing is published.

    Args:
        project: The project's settings file.
        horizon: Periods to forecast. Empty: as in the file.
        models: Models to backtest and blend. Empty: as in the file.
        as_of: Use only the periods that were complete on this day.
    """
    form = {"horizon": horizon, "models": models, "as_of": as_of}
    return supervise(stages, project, form, publishes=False)
