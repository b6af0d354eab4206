"""Work spread over this machine's cores, or a cluster's."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from threading import Lock, Thread
from typing import Any, TypeVar

import psutil
from joblib import Parallel, cpu_count, delayed, effective_n_jobs
from threadpoolctl import ThreadpoolController

from rollcast.forecasting.errors import Failure
from rollcast.forecasting.spilling import let_go

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 5
BLOCK_SERIES = 4_096

_LIMITING = Lock()
_limits: list[Any] = []

Item = TypeVar("Item")
Value = TypeVar("Value")


class WorkersDied(Failure, BrokenExecutor):
    """A broken executor, in words for the user."""


@cache
def _blas(with_scipys: bool) -> ThreadpoolController:
    """Looking for the libraries is slow, so it is done again only once SciPy has loaded its own."""
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Under our own threads, those of the matrix library only spin, and change the order of sums.

    The limit is the whole process's, so it lasts until the last thread has left.
    """
    _change_limits(lambda: _limits.append(_blas("scipy.linalg" in sys.modules).limit(limits=1)))
    try:
        yield
    finally:
        _change_limits(lambda: _limits.pop().restore_original_limits())


def _change_limits(change: Callable[[], None]) -> None:
    """On a thread that then ends: threadpoolctl heeds only the first live thread to have asked."""
    with _LIMITING, ThreadPoolExecutor(1) as passing:
        passing.submit(change).result()


@one_blas_thread()
def map_threads(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """For work that releases the interpreter lock: `nogil` kernels and TensorFlow graphs."""
    with ThreadPoolExecutor(cpu_count()) as pool:
        values = list(pool.map(function, items))
    let_go()
    return values


def map_processes(
    function: Callable[[Item], Value], items: Sequence[Item], *, label: str
) -> list[Value]:
    """For Python code that takes one series at a time. Progress is logged under `label`.

    The workers are fresh processes, because a fork of TensorFlow or numba can hang.
    Inside `joblib.parallel_config(backend="dask")`, they are the cluster's.
    """
    # joblib would run a single job in this process, where a library that changes
    # the warning filters would change them for every thread.
    workers = Parallel(
        n_jobs=max(effective_n_jobs(-1), 2),
        return_as="generator",
        max_nbytes=None,
        initializer=_end_with,
        initargs=(os.getpid(),),
    )
    values, reported = [], time.monotonic()
    try:
        for value in workers(map(delayed(function), items)):
            values.append(value)
            if time.monotonic() - reported >= PROGRESS_SECONDS:
                log.info("%s: %s of %s series", label, f"{len(values):,}", f"{len(items):,}")
                reported = time.monotonic()
    except BrokenExecutor as error:
        raise WorkersDied(
            f"A worker process died ({label}). Give it more memory, or leave that model out."
        ) from error
    return values


def end_workers() -> None:
    """A thread that waits for them then fails at once."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess, ProcessLookupError):
            # A Prefect server has a session of its own, and stops once it has stored all.
            if os.getsid(child.pid) == os.getsid(0):
                child.terminate()


def _end_with(parent: int) -> None:
    """Left to itself, a worker outlives a killed run by five minutes, and holds its pipes open."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    Thread(target=watch, daemon=True).start()


def in_blocks(function: Callable[[slice], Value], series: int) -> list[Value]:
    """For work on each series alone, whose scratch arrays would otherwise grow with the panel."""
    if series <= BLOCK_SERIES:
        return [function(slice(0, series))]
    return map_threads(function, chunks(series, BLOCK_SERIES))


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
