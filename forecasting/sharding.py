"""On a Dask worker, spread a model's joblib work over the whole cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

from distributed import Client, get_client, rejoin, secede
from joblib import ParallelBackendBase, parallel_config

Value = TypeVar("Value")

# Shards grow until they take this long, so that trips through the scheduler count for little.
SHARD_SECONDS = 0.5


class _ClusterBackend(ParallelBackendBase):
    """Shards carry their inputs, so the scheduler can run one again when its worker dies.

    joblib's own Dask backend scatters inputs to the workers, where they die with them.
    """

    supports_retrieve_callback = True

    def __init__(self, client: Client) -> None:
        super().__init__(nesting_level=0)
        self._client = client
        self._executor = client.get_executor(pure=False)
        self._batch_size = 1

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def compute_batch_size(self) -> int:
        return self._batch_size

    def batch_completed(self, batch_size: int, duration: float) -> None:
        if batch_size == self._batch_size and duration < SHARD_SECONDS:
            self._batch_size *= 2

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], None]) -> Future:
        future = self._executor.submit(func)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        return future.result()

    @contextmanager
    def retrieval_context(self) -> Iterator[None]:
        # While it only waits, this task lends its thread to the shards.
        secede()
        try:
            yield
        finally:
            rejoin()


def run_sharded(call: Callable[[], Value]) -> Value:
    with parallel_config(backend=_ClusterBackend(get_client())):
        return call()
