"""Train on the latest data, and publish."""

from datetime import date

from prefect import State

from rollcast.flows.forecast import republish
from rollcast.flows.launch import Horizon, Models, project_flow, supervise
from rollcast.forecasting.runs.plan import plan_retraining, undone_by
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.status import Status
from rollcast.tasks.cluster import cluster
from rollcast.tasks.decompose import decompose
from rollcast.tasks.ingest import ingest, plan_run, snapshot
from rollcast.tasks.predict import blend_and_adjust
from rollcast.tasks.publish import publish, unchanged
from rollcast.tasks.register import register
from rollcast.tasks.track import track, tracked
from rollcast.tasks.train import evaluate, train_baseline, train_recurrent
from rollcast.tasks.write import write_files


def stages(request: Request) -> Status:
    inputs = ingest(request)
    plan = plan_run(request, inputs, plan_retraining)
    if plan.repeats or plan.reuses:
        return republish(request, inputs, plan)
    with cluster(request.settings.dask), tracked(request, inputs, plan) as run:
        snapshot(run)
        components = decompose(run)
        recurrent = [train_recurrent.submit(run, *entrant) for entrant in plan.contest.recurrent]
        baselines = [train_baseline.submit(run, *entrant) for entrant in plan.contest.baselines]
        verdict = evaluate(run, [training.result() for training in (*recurrent, *baselines)])
        if withdrawn := undone_by(request, inputs, verdict):
            return unchanged(request, withdrawn)
        result = blend_and_adjust(run, verdict)
        staged = write_files(run, result, components, verdict)
        track(run, staged, verdict)
        register(run, staged)
        return publish(run, staged)


@project_flow
def retrain(
    project: str,
    horizon: Horizon = None,
    models: Models = None,
    as_of: date | None = None,
    force: bool = False,
    publish: bool = False,
) -> State[Status]:
    """Backtest and fit the models on the latest data, and publish their blend.

    Changing the horizon, models or date makes a trial: it is tracked, and publishes nothing.

    Args:
        project: The project's settings file.
        horizon: Periods to forecast. Empty: as in the file.
        as_of: Replay the past, with only the periods that were complete on this day.
        force: Publish even if nothing changed, the data looks broken or new models do worse.
        publish: Publish even though this form differs from the file.
    """
    form = {"horizon": horizon, "models": models, "as_of": as_of}
    return supervise(stages, project, form, force=force, publish=publish)
