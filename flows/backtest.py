"""Score the models, and publish nothing."""

from datetime import date

from prefect import State

from rollcast.flows.launch import Horizon, Models, project_flow, supervise
from rollcast.forecasting.runs.champion import Contest
from rollcast.forecasting.runs.plan import RunPlan
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.status import Status
from rollcast.tasks.cluster import cluster
from rollcast.tasks.decompose import decompose
from rollcast.tasks.ingest import ingest, snapshot
from rollcast.tasks.publish import publish
from rollcast.tasks.track import track, tracked
from rollcast.tasks.train import evaluate, train_baseline, train_recurrent
from rollcast.tasks.write import write_scores


def stages(request: Request) -> Status:
    inputs = ingest(request)
    plan = RunPlan("evaluated", Contest(inputs.models))
    with cluster(request.settings.dask), tracked(request, inputs, plan) as run:
        snapshot(run)
        components = decompose(run)
        recurrent = [train_recurrent.submit(run, *entrant) for entrant in plan.contest.recurrent]
        baselines = [train_baseline.submit(run, *entrant) for entrant in plan.contest.baselines]
        verdict = evaluate(run, [training.result() for training in (*recurrent, *baselines)])
        staged = write_scores(run, verdict, components)
        track(run, staged, verdict)
        return publish(run, staged)


@project_flow
def backtest(
    project: str,
    horizon: Horizon = None,
    models: Models = None,
    as_of: date | None = None,
) -> State[Status]:
    """Score the models from rolling cutoffs and track them in MLflow. Nothing is published.

    Args:
        project: The project's settings file.
        horizon: Periods to forecast. Empty: as in the file.
        as_of: Use only the periods that were complete on this day.
    """
    form = {"horizon": horizon, "models": models, "as_of": as_of}
    return supervise(stages, project, form, publishes=False)
