"""Large arrays that are read only now and then wait in temporary files, and not in memory."""

import mmap
import shutil
from tempfile import TemporaryFile, gettempdir
from threading import Lock
from weakref import WeakSet

import numpy as np

from rollcast.forecasting.arrays import Floats

LEAST_BYTES = 32_000_000
# Of the disk's room. The publication, which comes after, may need the same disk.
MOST_OF_THE_ROOM = 1 / 3

_LOCK = Lock()
_maps: WeakSet[mmap.mmap] = WeakSet()


def spilled(array: Floats) -> Floats:
    """The same values, not to be written to. The file has no name, and goes with the last view."""
    if array.nbytes < LEAST_BYTES:
        return array
    held = sum(map(len, _open_maps()))
    try:
        if held + array.nbytes > MOST_OF_THE_ROOM * (held + shutil.disk_usage(gettempdir()).free):
            return array
        with TemporaryFile() as file:
            file.write(np.ascontiguousarray(array).data)
            file.flush()
            pages = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError:
        return array
    with _LOCK:
        _maps.add(pages)
    return np.frombuffer(pages, array.dtype).reshape(array.shape)


def let_go() -> None:
    """Hand back what has been read of those files. Whatever is needed again is read again."""
    # Windows has no such call, and takes the pages when it needs them.
    if hasattr(mmap, "MADV_DONTNEED"):
        for pages in _open_maps():
            pages.madvise(mmap.MADV_DONTNEED)


def _open_maps() -> list[mmap.mmap]:
    with _LOCK:
        return list(_maps)
