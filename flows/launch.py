"""What happens around every flow: its job, the project's lock, and how its end is told."""

import logging
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from prefect import Flow, State, tags
from prefect.client.schemas import FlowRun
from prefect.context import FlowRunContext
from prefect.states import Completed, Failed
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic import Field

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.runs.notify import notify
from rollcast.forecasting.runs.request import Job, form_values
from rollcast.forecasting.runs.status import Held, Outcome, Stale
from rollcast.forecasting.settings.file import read_project
from rollcast.forecasting.settings.modelling import MAX_HORIZON
from rollcast.tasks.artifacts import show
from rollcast.tasks.follow import follow, update_database
from rollcast.tasks.recover import close_abandoned_runs
from rollcast.tasks.register import update_registry
from rollcast.tasks.schedule import due_time, look_again
from rollcast.tasks.stage import explained
from rollcast.tasks.tracking_store import running_ui

# Each task spreads over the cores by itself. A few at once only fill each other's waits.
TASKS_AT_ONCE = 4

Horizon = Annotated[int, Field(ge=1, le=MAX_HORIZON)] | None

_LAUNCHED: ContextVar[Job | None] = ContextVar("job", default=None)
_ENDINGS: dict[type, str] = {Held: "held", Stale: "stale", Refusal: "refused", Failure: "failed"}


def launch(project_flow: Flow[..., Any], job: Job, **parameters: Any) -> Outcome:
    """Run a flow here on a job that needs no file. The parameters are only for the record."""
    values = form_values(job.settings) | {"as_of": job.settings.as_of, "force": job.force}
    shown = {k: v for k, v in values.items() if k in project_flow.parameters.properties}
    token = _LAUNCHED.set(job)
    try:
        with tags(job.store.name):
            outcome = project_flow(job.store.name, **shown, **parameters)
    finally:
        _LAUNCHED.reset(token)
    live = {k: v for k, v in outcome.links.items() if running_ui() or "://" not in v}
    return replace(outcome, links=live)


def project_flow(function: Callable[..., Any]) -> Flow[..., Any]:
    return Flow(
        function,
        task_runner=ThreadPoolTaskRunner(max_workers=TASKS_AT_ONCE),
        persist_result=False,
        on_crashed=[_tell_of_crash],
    )


def supervise(
    stages: Callable[[Job], Outcome],
    project: str,
    form: dict[str, Any] | None = None,
    *,
    force: bool = False,
    publish: bool = False,
    publishes: bool = True,
) -> State[Any]:
    """Run the stages with the project locked. The state is named for the way that they ended."""
    # Prefect forwards this logger to its UI, but leaves it at Python's default level.
    logging.getLogger("rollcast").setLevel(logging.INFO)
    flow_run, job = _flow_run(), _LAUNCHED.get()
    try:
        with explained():
            job = job or Job.from_form(Path(project), form or {}, force=force, publish=publish)
            job = replace(job, due=due_time(flow_run))
            publishes = publishes and not job.trial
            with job.store.locked():
                _recover(job, publishes)
                outcome = follow(job, stages(job)) if publishes else stages(job)
    except (Refusal, Failure) as error:
        ending = next(name for kind, name in _ENDINGS.items() if isinstance(error, kind))
        message = str(error) + " It will look again tomorrow." * look_again(flow_run)
        if publishes:
            _tell(project, job, ending, message)
        return Failed(name=ending.capitalize(), message=message, data=error)
    if outcome.status in ("published", "restored"):
        notify(
            job.settings,
            outcome.status,
            outcome.message,
            version=outcome.version,
            links=outcome.links,
        )
    show(job.store.name, outcome)
    return Completed(name=outcome.status.capitalize(), message=outcome.message, data=outcome)


def _recover(job: Job, publishes: bool) -> None:
    close_abandoned_runs(job)
    update_registry(job)
    if publishes and job.settings.publish_env is not None:
        update_database(job)


def _flow_run() -> FlowRun:
    context = FlowRunContext.get()
    assert context is not None and context.flow_run is not None
    return context.flow_run


def _tell(project: str, job: Job | None, ending: str, message: str) -> None:
    """A project file that cannot be read names no webhook."""
    with suppress(Refusal):
        notify(job.settings if job else read_project(Path(project)), ending, message)


def _tell_of_crash(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    _tell(flow_run.parameters["project"], _LAUNCHED.get(), "crashed", state.message or "")
    look_again(flow_run)
