"""Loops compiled by numba. They release the interpreter lock, so threads can share the work.

A first run waits for them to compile, so write plain loops. Each array expression, mask or NumPy
reduction adds tenths of a second, and assigning one array to a slice of another adds seconds.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compiled on first use, and cached on disk wherever numba finds a folder that it may write."""
    compiled = njit(function, nogil=True, **options)
    with suppress(RuntimeError):
        compiled.enable_caching()
    return compiled


# All of fastmath but its promise that there is no NaN. Division by zero raises no error.
fast_kernel = partial(kernel, error_model="numpy", fastmath={"contract", "reassoc", "nsz"})
