"""The connection to a Dask cluster, and what goes wrong with one."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar
from uuid import uuid4

from distributed import Client, KilledWorker
from distributed.client import ClosedClientError
from joblib import cpu_count
from prefect_dask import DaskTaskRunner

from rollcast.forecasting.errors import Failure
from rollcast.forecasting.evaluation.sharding import run_sharded

log = logging.getLogger(__name__)

Value = TypeVar("Value")

LOCAL = "local"
WAIT_FOR_WORKERS_SECONDS = 300


@dataclass(frozen=True)
class DaskCluster:
    client: Client
    address: str

    def run(self, call: Callable[[], Value], *, label: str) -> Value:
        try:
            future = self.client.submit(run_sharded, call, key=f"{label}-{uuid4().hex}")
            while not future.done():
                self._require_a_worker()
                with suppress(TimeoutError):
                    future.exception(timeout=WAIT_FOR_WORKERS_SECONDS)
            if not isinstance(error := future.exception(), Exception):
                return future.result()
        except (CancelledError, OSError, ClosedClientError) as lost:
            raise Failure(
                f"The Dask scheduler at {self.address} went away during the run. "
                "Start it and run again."
            ) from lost
        if isinstance(error, KilledWorker | BrokenExecutor):
            raise Failure(
                "Dask workers died again and again on the same piece of work. "
                "Give them more memory, and see their logs."
            )
        raise error

    def _require_a_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_SECONDS)
        except TimeoutError:
            raise Failure(
                f"The Dask scheduler at {self.address} has had no workers for "
                f"{WAIT_FOR_WORKERS_SECONDS} seconds. Start one with `dask worker {self.address}`."
            ) from None


@contextmanager
def connected(address: str) -> Iterator[DaskCluster]:
    with DaskTaskRunner(**_runner_options(address)) as runner:
        try:
            client = runner.client
        except (OSError, ValueError) as error:
            raise Failure(
                f"No Dask scheduler answers at {address}. "
                "Start it, correct the setting 'dask', or remove that to run on this machine."
            ) from error
        log.info("Computing on Dask at %s", client.scheduler.address)
        yield DaskCluster(client, client.scheduler.address)


def _runner_options(address: str) -> dict[str, Any]:
    if address != LOCAL:
        return {"address": address}
    local = {
        "n_workers": cpu_count(),
        "threads_per_worker": 1,
        # Dask would split memory evenly, and kill the one worker that trains a large network.
        "memory_limit": None,
        "host": "127.0.0.1",
        # Dask's default is every interface.
        "dashboard_address": "127.0.0.1:0",
        "silence_logs": logging.CRITICAL,
    }
    return {"cluster_kwargs": local}
