"""Make Ctrl-C and SIGTERM end a run promptly. A thread that is training cannot be interrupted."""

import logging
import os
import signal
import threading
import time
from contextlib import suppress

from rollcast.deployments import terminal
from rollcast.forecasting.parallel import end_workers

# Time for Prefect to record the end. Leaving sooner is safe: a run survives even `kill -9`.
GRACE_SECONDS = 5


def end_promptly_on_signal() -> None:
    """Prefect replaces signal handlers during a run, so this listens beside them."""
    heard, told = os.pipe()
    os.set_blocking(told, False)
    signal.set_wakeup_fd(told)
    threading.Thread(target=_wait_then_exit, args=[heard], daemon=True).start()


def _wait_then_exit(heard: int) -> None:
    while (number := os.read(heard, 1)[0]) not in (signal.SIGINT, signal.SIGTERM):
        pass
    # Models are about to fail for want of workers, which is no news.
    logging.getLogger("rollcast").setLevel(logging.CRITICAL)
    end_workers()
    time.sleep(GRACE_SECONDS)
    end_workers()
    with suppress(OSError):
        terminal.note("Interrupted.")
    os._exit(128 + number)
