"""What happens around every flow: its request, the project's lock, and how its end is told."""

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
from prefect.exceptions import TerminationSignal
from prefect.states import Completed, Failed
from prefect.task_runners import ThreadPoolTaskRunner
from pydantic import Field

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.models.catalog import MODELS, WRAPPERS
from rollcast.forecasting.parallel import end_workers
from rollcast.forecasting.runs.announcing import unannounced
from rollcast.forecasting.runs.notify import notify
from rollcast.forecasting.runs.request import Request, form_values
from rollcast.forecasting.runs.status import Held, Stale, Status
from rollcast.forecasting.settings.file import read_project
from rollcast.forecasting.settings.modelling import MAX_HORIZON
from rollcast.tasks.artifacts import show
from rollcast.tasks.follow import catch_up, follow
from rollcast.tasks.form_wording import without_flags, without_tracebacks
from rollcast.tasks.recover import close_abandoned_runs
from rollcast.tasks.schedule import due_time, look_again
from rollcast.tasks.stage import explained
from rollcast.tasks.tracking_store import running_ui

# Each task spreads over the cores by itself. A few at once only fill each other's waits.
TASKS_AT_ONCE = 4

Horizon = Annotated[int, Field(ge=1, le=MAX_HORIZON)] | None
_MODELS_HELP = (
    f"Models to backtest and blend. Empty: as in the file. Choose from {', '.join(MODELS)}. "
    f"These go before a model, as in stl+ets: {', '.join(WRAPPERS)}."
)
Models = Annotated[list[str] | None, Field(description=_MODELS_HELP)]

_LAUNCHED: ContextVar[Request | None] = ContextVar("request", default=None)
_ENDINGS: dict[type, str] = {Held: "held", Stale: "stale", Refusal: "refused", Failure: "failed"}


def launch(project_flow: Flow[..., Any], request: Request, **parameters: Any) -> Status:
    """Run a flow here on a request that needs no file. The parameters are only for the record."""
    values = form_values(request.settings) | {
        "as_of": request.settings.as_of,
        "force": request.force,
    }
    shown = {k: v for k, v in values.items() if k in project_flow.parameters.properties}
    token = _LAUNCHED.set(request)
    try:
        with tags(request.store.name):
            status = project_flow(request.store.name, **shown, **parameters)
    finally:
        _LAUNCHED.reset(token)
    live = {k: v for k, v in status.links.items() if running_ui() or not v.startswith("http")}
    return replace(status, links=live)


def project_flow(function: Callable[..., Any]) -> Flow[..., Any]:
    return Flow(
        function,
        task_runner=ThreadPoolTaskRunner(max_workers=TASKS_AT_ONCE),
        persist_result=False,
        on_crashed=[_tell_of_crash],
    )


def supervise(
    stages: Callable[[Request], Status],
    project: str,
    form: dict[str, Any] | None = None,
    *,
    force: bool = False,
    publish: bool = False,
    publishes: bool = True,
    catches_up: bool = True,
) -> State[Any]:
    """Run the stages with the project locked. The state is named for the way that they ended."""
    # Prefect forwards this logger to its UI, but leaves it at Python's default level.
    logging.getLogger("rollcast").setLevel(logging.INFO)
    for logger in ("prefect.flow_runs", "prefect.task_runs"):
        logging.getLogger(logger).addFilter(without_tracebacks)
    flow_run, request = _flow_run(), _LAUNCHED.get()
    try:
        with explained():
            request = request or Request.from_form(
                Path(project), form or {}, force=force, publish=publish
            )
            request = replace(request, due=due_time(flow_run))
            publishes = publishes and not request.trial
            status = carry_out(request, stages, publishes=publishes, catches_up=catches_up)
    except TerminationSignal:
        # Prefect is about to wait for every task.
        end_workers()
        raise
    except (Refusal, Failure) as error:
        ending = next(name for kind, name in _ENDINGS.items() if isinstance(error, kind))
        message = str(error) + " It will look again tomorrow." * look_again(flow_run)
        if publishes:
            _tell(project, request, ending, message)
        return Failed(name=ending.capitalize(), message=without_flags(message), data=error)
    show(request.store.name, status)
    message = without_flags(status.message)
    return Completed(name=status.name.capitalize(), message=message, data=status)


def carry_out(
    request: Request,
    stages: Callable[[Request], Status],
    *,
    publishes: bool = True,
    catches_up: bool = True,
) -> Status:
    """Lock the project and run the stages. However they end, the rest then follows the ledger.

    Args:
        catches_up: First finish what a run that died after its commit left undone.
    """
    with request.store.locked():
        if not publishes:
            close_abandoned_runs(request)
            return stages(request)
        if unannounced(request.store) and catches_up:
            catch_up(request)
        try:
            status = stages(request)
        except (Refusal, Failure):
            catch_up(request)
            raise
        return follow(request, status)


def _flow_run() -> FlowRun:
    context = FlowRunContext.get()
    assert context is not None and context.flow_run is not None
    return context.flow_run


def _tell(project: str, request: Request | None, ending: str, message: str) -> None:
    """A project file that cannot be read names no webhook."""
    with suppress(Refusal):
        notify(request.settings if request else read_project(Path(project)), ending, message)


def _tell_of_crash(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    _tell(flow_run.parameters["project"], _LAUNCHED.get(), "crashed", state.message or "")
    look_again(flow_run)
