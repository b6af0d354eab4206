"""Start the runs that fall due or are asked for, until told to stop."""

import asyncio
import logging
import signal
import threading
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner

from rollcast.deployments import terminal
from rollcast.deployments.recovery import Recovery
from rollcast.deployments.servers.process import ServerProcess
from rollcast.forecasting.settings import Settings

log = logging.getLogger(__name__)

POLL_SECONDS = 5


def run_deployments(
    deployments: Sequence[tuple[RunnerDeployment, Settings]],
    servers: Sequence[ServerProcess],
    *,
    on_ready: Callable[[], None],
) -> None:
    """Returns after Ctrl-C or SIGTERM. Raises Failure if one of the servers stops."""
    runner = _Runner([deployment for deployment, _ in deployments])
    with get_client(sync_client=True) as client:
        earlier = client.read_deployments()
        settings = (settings for _, settings in deployments)
        projects = dict(zip(runner.register(), settings, strict=True))
        own_server = any(server.title == "Prefect" for server in servers)
        recovery = Recovery(client, projects, own_server)
        for change in recovery.supersede(earlier):
            terminal.note(change)
        recovery.merge_missed_runs()
        recovery.follow_moved_projects()
        watch = _Watch(recovery, servers)
        watch.start()
        try:
            on_ready()
            stopped = _poll_through_outages(runner)
        finally:
            watch.finished.set()
            for server in servers:
                server.require_running()
        recovery.repeat_interrupted(stopped)


class _Runner(Runner):
    stopped: datetime

    def __init__(self, deployments: Sequence[RunnerDeployment]) -> None:
        # One run at a time, counted here: a limit on the server could outlive a killed run.
        # Paused schedules would silently skip a month that falls due while this is down.
        super().__init__("rollcast", query_seconds=POLL_SECONDS, limit=1, pause_on_shutdown=False)
        self.deployments = deployments
        self.registered: list[UUID] = []

    def register(self) -> list[UUID]:
        if not self.registered:
            self.registered = [asyncio.run(self.aadd_deployment(one)) for one in self.deployments]
        return self.registered

    def handle_sigterm(self, *args: object, **kwargs: object) -> None:
        """Cancels what is running, after which `start` returns."""
        self.stopped = datetime.now(UTC)
        super().handle_sigterm()


def _poll_through_outages(runner: _Runner) -> datetime:
    """Returns the moment at which it was told to stop."""
    while True:
        try:
            runner.register()
            signal.signal(signal.SIGINT, runner.handle_sigterm)
            asyncio.run(runner.start())
            return runner.stopped
        except Exception:
            log.warning("Prefect or its database does not answer. Trying again.", exc_info=True)
            # A runner that has failed cannot be started again.
            runner = _Runner(runner.deployments)
            time.sleep(POLL_SECONDS)


class _Watch(threading.Thread):
    """Tells how runs ended, buries dead ones, and stops the runner if a server has gone."""

    def __init__(self, recovery: Recovery, servers: Sequence[ServerProcess]) -> None:
        super().__init__(daemon=True)
        self.finished = threading.Event()
        self._recovery = recovery
        self._servers = servers
        self._told_until = datetime.now(UTC)

    def run(self) -> None:
        while not self.finished.wait(POLL_SECONDS):
            if not all(server.running for server in self._servers):
                signal.raise_signal(signal.SIGTERM)
                return
            try:
                self._recovery.bury_silent_runs()
                self._tell_endings()
            except Exception:
                # The runner reports an outage. This only has to outlast it.
                logging.getLogger("watch").exception("Could not look at the runs")

    def _tell_endings(self) -> None:
        for run in self._recovery.ended_since(self._told_until):
            assert run.end_time and run.state
            self._told_until = max(self._told_until, run.end_time)
            when = f"{run.end_time.astimezone():%Y-%m-%d %H:%M}"
            terminal.say(f"{when} {run.name}: {run.state.name}. {run.state.message or ''}".rstrip())
