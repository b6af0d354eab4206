"""A server in a process of its own, which never outlives the command that started it."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

from rollcast.deployments.servers.addresses import url_of
from rollcast.forecasting.errors import Failure

STOP_SECONDS = 60


class ServerProcess:
    """Starts at once and does not wait. `hosting` is the other end of its pipes."""

    def __init__(
        self, title: str, listener: socket.socket, variables: dict[str, str], workspace: Path
    ) -> None:
        self.title = title
        self.url = url_of(listener)
        self.log = workspace / "logs" / f"{title.lower()}-server.log"
        self.log.parent.mkdir(exist_ok=True)
        module = f"{__package__}.{title.lower()}_app"
        with listener, self.log.open("ab") as log:
            self._process = subprocess.Popen(
                # -P: files in the user's folder must not stand in for libraries.
                [sys.executable, "-P", "-m", module, str(listener.fileno())],
                env=os.environ | variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                pass_fds=[listener.fileno()],
                # Ctrl-C must not reach it: it has yet to record how the run ended.
                start_new_session=True,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=STOP_SECONDS)
        self._process.kill()
        self._process.wait()

    def wait_until_ready(self) -> None:
        assert self._process.stdout is not None
        if not self._process.stdout.readline():
            raise Failure(f"The {self.title} server could not start. The cause is in {self.log}.")

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def require_running(self) -> None:
        if not self.running:
            raise Failure(f"The {self.title} server stopped. The cause is in {self.log}.")
