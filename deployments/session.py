"""The servers behind one command that runs a flow."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rollcast.deployments import terminal
from rollcast.deployments.environment import use_own_prefect
from rollcast.deployments.interruption import end_promptly_on_signal
from rollcast.deployments.loading import lasting_objects
from rollcast.deployments.servers.addresses import AUTH_VARIABLE, announced, credentials
from rollcast.deployments.servers.launch import private_prefect
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.settings.credentials import without_login

# A failed run clears up after itself, so a disk that filled has a little room again.
FULL_BYTES = 50_000_000


def open_workspace(workspace: Path, *, log: str) -> None:
    try:
        workspace.mkdir(parents=True, exist_ok=True)
        terminal.divert_noise(workspace / "logs" / log)
    except OSError as error:
        raise Refusal(
            f"The workspace {workspace} cannot be written: {error.strerror}. "
            "Choose another with --workspace."
        ) from None


@contextmanager
def flow_session(workspace: Path, *, trains_defaults: bool = False) -> Iterator[None]:
    """Use the user's Prefect server, else that of `rollcast serve`, else one for this run.

    Prefect reads its settings on import, so import flows inside this block.
    """
    open_workspace(workspace, log="run.log")
    end_promptly_on_signal()
    with _naming_a_full_disk(workspace), ExitStack() as stack:
        served = announced(workspace)
        own = served.pop("PREFECT_API_URL", None)
        private, is_new = None, not (workspace / "prefect").exists()
        if os.environ.get("PREFECT_API_URL"):
            served.pop("PREFECT_UI_URL", None)
        elif own:
            use_own_prefect(workspace, own.removesuffix("/api"), credentials())
        else:
            private = stack.enter_context(private_prefect(workspace))
        os.environ |= served
        with lasting_objects():
            _load_while_the_server_starts(workspace)
        if private and is_new:
            _load_while_its_store_is_created(rehearse=trains_defaults)
        if private:
            private.wait_until_ready()
        else:
            require_prefect()
        stack.callback(_deliver_records)
        yield


def require_prefect() -> None:
    import httpx
    from prefect.client.orchestration import get_client

    url = without_login(os.environ["PREFECT_API_URL"])
    try:
        with get_client(sync_client=True) as client:
            client.read_flows(limit=1)
    except (httpx.HTTPError, RuntimeError) as error:
        cause = error if isinstance(error, httpx.HTTPError) else error.__cause__
        if isinstance(cause, httpx.HTTPStatusError) and cause.response.status_code in (401, 403):
            raise Failure(
                f"The Prefect server at {url} did not accept the login. Set {AUTH_VARIABLE} for "
                "that of `rollcast serve`, or PREFECT_API_AUTH_STRING or PREFECT_API_KEY."
            ) from error
        raise Failure(
            f"The Prefect server at {url} does not answer. Start it, or unset PREFECT_API_URL."
        ) from error


@contextmanager
def _naming_a_full_disk(workspace: Path) -> Iterator[None]:
    """It surfaces as the error of whichever server or library writes next."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        if (free := shutil.disk_usage(workspace).free) >= FULL_BYTES:
            raise
        raise Failure(
            f"The disk of {workspace} is full: {free / 1e6:.0f} MB are left. Free some space and "
            f"run again.{f' {error}' if isinstance(error, Failure) else ''}"
        ) from error


def _load_while_the_server_starts(workspace: Path) -> None:
    import rollcast.flows.launch  # noqa: F401
    from rollcast.tasks.tracking_store import open_store

    # The user's own store is first reached in a task, which retries.
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        # The flow meets the same fault again, and knows whether it can do without the store.
        with suppress(Exception):
            open_store(workspace)


def _load_while_its_store_is_created(*, rehearse: bool) -> None:
    """That takes seconds more: time for what a first run would load or compile later."""
    with lasting_objects():
        import statsmodels.tsa.seasonal  # noqa: F401

        import rollcast.flows.retrain
        import rollcast.forecasting.publishing.report
        import rollcast.forecasting.publishing.workbook  # noqa: F401
    if rehearse:
        from rollcast.deployments.compiling import fill_caches

        terminal.note("Setting up the workspace and the models. Later runs start sooner.")
        # The flow meets any fault again, and knows what it means for the run.
        with suppress(Exception):
            fill_caches()


def _deliver_records() -> None:
    """Task runs and logs leave in the background. They must arrive before the server stops."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    APILogWorker.drain_all()
    EventsWorker.drain_all()
