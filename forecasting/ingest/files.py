"""The files that a run reads: none may be written over, or read while it still grows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.ingest.sources import files_at
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.settings.file import PATH_SETTINGS
from rollcast.forecasting.tables.formats import check_destination, check_outside_publications

QUIET_SECONDS = 2.0
_INPUTS = [name for name in PATH_SETTINGS if name not in ("workspace", "out")]

# Each file's time of change in nanoseconds, its size and its inode.
Stamps = dict[Path, tuple[int, int, int]]


def input_files(settings: Settings, *names: str) -> list[Path]:
    """The local files behind these settings, or all that name an input. Reading refuses any
    that are missing."""
    files: list[Path] = []
    for source in _sources(settings, *names):
        with suppress(Refusal, OSError):
            files += files_at(source)
    return files


def check_out(out: Path, settings: Settings, *other_inputs: Path) -> None:
    """Refuse an output that cannot be written, or that a run reads or would read next time."""
    check_destination(out)
    target = out.resolve()
    check_destination(target)
    check_outside_publications(out)
    files = [file for file in (*input_files(settings), *other_inputs) if file.exists()]
    if any(_would_read(source, target) for source in _sources(settings)) or (
        target.exists() and any(map(target.samefile, files))
    ):
        raise Refusal(f"--out {out} is, or would become, an input. Name another file.")


def stamps_of(settings: Settings) -> Stamps:
    stamps = {}
    for file in input_files(settings):
        with suppress(OSError):
            found = file.stat()
            stamps[file] = (found.st_mtime_ns, found.st_size, found.st_ino)
    return stamps


@contextmanager
def at_rest(settings: Settings) -> Iterator[Stamps]:
    """Around reading. The files must not change during it, nor for a moment before."""
    stamps = stamps_of(settings)
    newest = max((changed for changed, *_ in stamps.values()), default=0) / 1e9
    time.sleep(min(max(QUIET_SECONDS - (time.time() - newest), 0), QUIET_SECONDS))
    _check_unchanged(settings, stamps)
    try:
        yield stamps
    finally:
        # Also in place of a refusal, which half a file well deserves.
        _check_unchanged(settings, stamps)


def _check_unchanged(settings: Settings, before: Stamps) -> None:
    if changed := set(stamps_of(settings).items()) ^ set(before.items()):
        raise Failure(f"{min(changed)[0]} is still being written. Run again once it is whole.")


def _sources(settings: Settings, *names: str) -> list[Path]:
    given = (getattr(settings, name) for name in names or _INPUTS)
    return [Path(source).expanduser() for source in given if isinstance(source, str) and source]


def _would_read(source: Path, file: Path) -> bool:
    """`source` is a file, a folder or a glob. Folders above a glob may have brackets in a name."""
    source = source.resolve()
    root = next(folder for folder in (source, *source.parents) if folder.is_dir())
    if not file.is_relative_to(root):
        return False
    below, pattern = file.relative_to(root), source.relative_to(root)
    if source == root:
        return all("=" in folder for folder in below.parts[:-1])
    same_depth = len(below.parts) == len(pattern.parts)
    matches = fnmatchcase(below.as_posix(), pattern.as_posix().replace("**/", "*"))
    return matches and (same_depth or "**" in pattern.parts)
