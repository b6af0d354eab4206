"""Train on the latest data, and publish."""

from datetime import date

from prefect import State

from rollcast.flows.forecast import republish
from rollcast.flows.launch import Horizon, project_flow, supervise
from rollcast.forecasting.runs.plan import plan_retraining
from rollcast.forecasting.runs.request import Job
from rollcast.forecasting.runs.status import Outcome
from rollcast.tasks.cluster import cluster
from rollcast.tasks.decompose import decompose
from rollcast.tasks.ingest import ingest, review, snapshot
from rollcast.tasks.publish import publish
from rollcast.tasks.register import register
from rollcast.tasks.track import track, tracked
from rollcast.tasks.train import evaluate, train
from rollcast.tasks.write import blend


def stages(job: Job) -> Outcome:
    inputs = ingest(job)
    plan = review(job, inputs, plan_retraining)
    if plan.repeats or plan.reuses:
        return republish(job, inputs, plan)
    with cluster(job.settings.dask), tracked(job, inputs, plan) as run:
        snapshot(run)
        components = decompose(run)
        candidates = [train.submit(run, name, model) for name, model in plan.contest.entrants]
        verdict = evaluate(run, [candidate.result() for candidate in candidates])
        draft = blend(run, verdict, components)
        track(run, draft, verdict)
        register(run, draft)
        return publish(run, draft)


@project_flow
def retrain(
    project: str,
    horizon: Horizon = None,
    models: list[str] | None = None,
    as_of: date | None = None,
    force: bool = False,
    publish: bool = False,
) -> State[Outcome]:
    """Backtest and fit the models on the latest data, and publish their blend.

    Changing the horizon, models or date makes a trial: it is tracked, and publishes nothing.

    Args:
        project: The project's settings file.
        horizon: Periods to forecast. Empty: as in the file.
        models: Models to backtest and blend. Empty: as in the file.
        as_of: Replay the past, with only the periods that were complete on this day.
        force: Publish even if nothing changed, the data looks broken or new models do worse.
        publish: Publish even though this form differs from the file.
    """
    form = {"horizon": horizon, "models": models, "as_of": as_of}
    return supervise(stages, project, form, force=force, publish=publish)
