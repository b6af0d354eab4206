"""A copy is never more readable than what it replaces or came from."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path


def take_permissions(new: Path, replaced: Path) -> None:
    """Give `new` the mode and the group of the file whose place it will take."""
    old = replaced.stat()
    if new.stat().st_gid != old.st_gid:
        with suppress(PermissionError):
            os.chown(new, -1, old.st_gid)
    new.chmod(stat.S_IMODE(old.st_mode) & _open_to(new, old))


def limit_readers(copy: Path, originals: Sequence[Path]) -> None:
    """Close `copy` to whoever cannot read all of `originals`.

    With no originals the data came from behind a login, and the copy is its owner's alone.
    """
    allowed = 0o777 if originals else stat.S_IRWXU
    for original in map(Path.resolve, originals):
        # One that was moved away since it was read says nothing of who could read it.
        allowed &= _open_to(copy, original.stat()) if original.exists() else stat.S_IRWXU
        for folder in set(original.parents) - set(copy.resolve().parents):
            with suppress(FileNotFoundError):
                entry = _open_to(copy, folder.stat()) & (stat.S_IXGRP | stat.S_IXOTH)
                allowed &= stat.S_IRWXU | entry * 0o7
    copy.chmod(stat.S_IMODE(copy.stat().st_mode) & allowed)


def _open_to(copy: Path, original: os.stat_result) -> int:
    """The mode bits that `copy` may have. To the original, another group is just anybody."""
    others = original.st_mode & stat.S_IRWXO
    same_group = copy.stat().st_gid == original.st_gid
    return stat.S_IRWXU | (original.st_mode & stat.S_IRWXG if same_group else others << 3) | others
