"""Work spread over this machine's cores."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import cpu_count

Item = TypeVar("Item")
Value = TypeVar("Value")


def map_threads(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """For work that releases the interpreter lock: `nogil` kernels and TensorFlow graphs."""
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(function, items))


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
