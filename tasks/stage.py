"""What every task shares: no cache, retries for passing faults only, and no secrets in errors."""

import logging
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from prefect import State, Task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext, TaskRunContext
from prefect.futures import PrefectFuture
from prefect.logging import get_run_logger
from prefect.utilities.annotations import quote
from prefect.utilities.engine import get_state_for_result

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.settings.credentials import in_one_line, redacted
from rollcast.forecasting.tables.buckets import Unreachable

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

RETRY_DELAYS = [1.0, 4.0, 15.0, 45.0]


class PassingFault(Failure):
    """A server could not be reached, and may be back in a moment."""


class _Stage(Task[Arguments, Value]):
    """Prefect would walk every argument, at a cost that grows with the series.

    Quoting stops that, so a stage takes results and not futures. The tasks that made the
    arguments are named instead, for the UI's graph.
    """

    def __call__(self, *arguments: Any, **options: Any) -> Value:  # type: ignore[override]
        if not _is_in_a_flow():
            # A rollback must work with no Prefect server.
            return self.fn(*arguments, **options)
        return _quoted(super().__call__, arguments, options)

    def submit(self, *arguments: Any, **options: Any) -> PrefectFuture[Value]:  # type: ignore[override]
        return _quoted(super().submit, arguments, options)


def _quoted(start: Callable[..., Any], arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    given = (*arguments, *options.values())
    values = (value for item in given for value in (item if isinstance(item, list) else [item]))
    sources = [link[0] for link in map(get_state_for_result, values) if link]
    return start(
        *map(quote, arguments),
        **{name: quote(value) for name, value in options.items()},
        # Prefect keeps these states without their results, and insists on some result.
        wait_for=[state.model_copy(update={"data": True}) for state in sources],
    )


def stage(function: Callable[Arguments, Value], **naming: Any) -> Task[Arguments, Value]:
    """A task. It is run again only for a PassingFault, so it must be safe to repeat."""

    @wraps(function)
    def explained_function(*arguments: Arguments.args, **options: Arguments.kwargs) -> Value:
        with explained():
            return function(*arguments, **options)

    return _Stage(
        explained_function,
        name=function.__name__.strip("_").replace("_", "-"),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_DELAYS),
        retry_delay_seconds=RETRY_DELAYS,
        retry_condition_fn=_may_pass,
        **naming,
    )


@contextmanager
def explained() -> Iterator[None]:
    """Any other error becomes a Failure of one line. Its traceback goes to Prefect's log."""
    try:
        yield
    except (Refusal, Failure):
        raise
    except Exception as error:
        log = get_run_logger() if _is_in_a_flow() else logging.getLogger("command")
        log.error("%s", redacted(traceback.format_exc()))
        if _mlflow_is_away(error):
            raise PassingFault(f"MLflow could not be reached. {in_one_line(error)}") from None
        raise Failure(in_one_line(error)) from None


@contextmanager
def reaching_database() -> Iterator[None]:
    """Around calls whose only Failure is a database that cannot be reached."""
    try:
        yield
    except Failure as failure:
        raise PassingFault(str(failure)) from None


def _is_in_a_flow() -> bool:
    return bool(FlowRunContext.get() or TaskRunContext.get())


def _may_pass(_task: Any, _run: Any, state: State[Any]) -> bool:
    return isinstance(state.data, PassingFault | Unreachable)


def _mlflow_is_away(error: BaseException | None) -> bool:
    """MLflow wraps what its clients raise, so the cause lies some way down the chain."""
    from requests import ConnectionError, Timeout
    from requests.exceptions import RetryError
    from sqlalchemy.exc import OperationalError

    while error is not None:
        if isinstance(error, OperationalError):
            # SQLite has no server to lose. Of its faults, only a lock passes.
            return getattr(error.orig, "sqlite_errorname", "SQLITE_BUSY").startswith("SQLITE_BUSY")
        if isinstance(error, ConnectionError | Timeout | RetryError):
            return True
        error = error.__cause__ or error.__context__
    return False
