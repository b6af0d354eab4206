"""Large arrays that are read only now and then wait in temporary files, and not in memory."""

import mmap
from tempfile import TemporaryFile
from typing import TypeVar
from weakref import WeakSet

import numpy as np

Array = TypeVar("Array", bound=np.ndarray)

LEAST_BYTES = 32_000_000

_MAPS: WeakSet[mmap.mmap] = WeakSet()


def spilled(array: Array) -> Array:
    """The same values, not to be written to. The file has no name, and goes with the last view."""
    if array.nbytes < LEAST_BYTES:
        return array
    try:
        with TemporaryFile() as file:
            file.write(np.ascontiguousarray(array).data)
            file.flush()
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError:
        # A container may have more memory than temporary space.
        return array
    _MAPS.add(pages)
    return np.frombuffer(pages, array.dtype).reshape(array.shape)  # type: ignore[return-value]


def let_go() -> None:
    """Hand back what has been read of those files. Whatever is needed again is read again."""
    # Windows has no such call, and takes the pages when it needs them.
    if hasattr(mmap, "MADV_DONTNEED"):
        for pages in list(_MAPS):
            pages.madvise(mmap.MADV_DONTNEED)
