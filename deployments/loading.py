"""Importing large libraries with the garbage collector out of the way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Imports make millions of objects and free none, so sweeping them only costs time."""
    # Earlier garbage, which may hold a whole table, must not be kept for ever with them.
    gc.collect()
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
