"""A real Dask scheduler and its workers, each a process in a folder of its own."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from distributed import Client

from tests.processes import clean_environment, eventually

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@contextmanager
def dask_scheduler(folder, *, workers):
    """Yields the scheduler's address. A worker has one thread, and no nanny to restart it."""
    with ExitStack() as stack:

        def start(kind, place, *arguments):
            place.mkdir()
            command = [sys.executable, "-m", "dask", kind, "--host", "127.0.0.1", "--no-dashboard"]
            process = subprocess.Popen(
                [*command, "--dashboard-address", "127.0.0.1:0", *map(str, arguments)],
                cwd=place,
                env=clean_environment(**ONE_THREAD),
                stderr=stack.enter_context((place / "log").open("w")),
            )
            stack.callback(process.wait)
            stack.callback(process.kill)

        record = folder / "scheduler.json"
        start("scheduler", folder / "scheduler", "--port", 0, "--scheduler-file", record)
        address = json.loads(
            eventually(lambda: record.exists() and record.read_text(), "the scheduler")
        )["address"]
        for number in range(workers):
            options = ("--nthreads", 1, "--no-nanny", "--memory-limit", 0, "--local-directory", ".")
            start("worker", folder / f"worker{number}", address, *options)
        with Client(address, set_as_default=False) as client:
            eventually(lambda: len(client.nthreads()) == workers, "the workers")
        yield address
