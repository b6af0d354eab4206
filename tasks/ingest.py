"""Read the data, check it against last time, and keep a snapshot."""

import logging
from collections.abc import Callable

from rollcast.forecasting.publishing.snapshots import save_snapshot
from rollcast.forecasting.runs.inputs import Inputs
from rollcast.forecasting.runs.plan import RunPlan
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.runs.staging import Run
from rollcast.forecasting.settings.places import is_url
from rollcast.tasks.stage import reaching_database, stage

log = logging.getLogger(__name__)


@stage
def ingest(request: Request) -> Inputs:
    with reaching_database():
        inputs = request.read()
    panel = inputs.ingested.panel
    log.info(
        "Read %s %s series, up to %s", f"{len(panel):,}", panel.timeline.frequency, inputs.cutoff
    )
    return inputs


@stage
def plan_run(
    request: Request, inputs: Inputs, planner: Callable[[Request, Inputs], RunPlan]
) -> RunPlan:
    return planner(request, inputs)


@stage
def snapshot(run: Run) -> None:
    inputs, settings = run.inputs, run.request.settings
    file = run.request.store.snapshots / inputs.snapshot
    behind_a_login = settings.drivers_query or is_url(settings.drivers_file)
    save_snapshot(inputs.ingested.panel, file, [] if behind_a_login else inputs.data_files)
