"""Read the data, check it against last time, and keep a snapshot."""

import logging
from collections.abc import Callable

from rollcast.forecasting.publishing.snapshots import save_snapshot
from rollcast.forecasting.runs.inputs import Inputs
from rollcast.forecasting.runs.plan import Plan
from rollcast.forecasting.runs.request import Job
from rollcast.forecasting.runs.staging import Run
from rollcast.tasks.stage import reaching_database, stage

log = logging.getLogger(__name__)


@stage
def ingest(job: Job) -> Inputs:
    with reaching_database():
        inputs = job.read()
    panel = inputs.ingested.panel
    log.info(
        "Read %s %s series, up to %s", f"{len(panel):,}", panel.timeline.frequency, inputs.cutoff
    )
    return inputs


@stage
def review(job: Job, inputs: Inputs, plan: Callable[[Job, Inputs], Plan]) -> Plan:
    return plan(job, inputs)


@stage
def snapshot(run: Run) -> None:
    save_snapshot(run.inputs.ingested.panel, run.job.store.snapshots / run.inputs.snapshot)
