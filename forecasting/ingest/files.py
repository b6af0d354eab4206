"""The files that a run reads: none may be written over, or read while it still grows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.ingest.listing import SourceFile, Stamp, files_at, would_list
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.settings.places import PATH_SETTINGS, is_url
from rollcast.forecasting.tables.buckets import check_bucket
from rollcast.forecasting.tables.formats import (
    check_destination,
    check_format_is_known,
    check_outside_publications,
)

QUIET_SECONDS = 2.0
_INPUTS = [name for name in PATH_SETTINGS if name not in ("workspace", "out")]

# By a local file's path, or an object's URL.
Stamps = dict[Path | str, Stamp]


def input_files(settings: Settings, *names: str) -> list[Path]:
    """The local files behind these settings, or all that name an input."""
    local = (source for source in _sources(settings, *names) if not is_url(source))
    return [Path(file.place) for source in local for file in _listed(source)]


def originals_of(out: Path, settings: Settings) -> list[Path] | None:
    """The data files that a new output is no more readable than. An old one keeps its readers."""
    if out.exists() or all(map(is_url, _sources(settings, "data"))):
        return None
    return input_files(settings, "data")


def check_out(out: str, settings: Settings, *other_inputs: Path) -> None:
    """Refuse an output that cannot be written, or that a run reads or would read next time."""
    is_input = any(would_list(source, out) for source in _sources(settings))
    if is_url(out):
        check_format_is_known(out)
    else:
        check_destination(Path(out))
        check_destination(target := Path(out).resolve())
        check_outside_publications(Path(out))
        files = [file for file in (*input_files(settings), *other_inputs) if file.exists()]
        is_input |= target.exists() and any(map(target.samefile, files))
    if is_input:
        raise Refusal(f"--out {out} is, or would become, an input. Name another file.")
    if is_url(out):
        check_bucket(out)


def stamps_of(settings: Settings) -> Stamps:
    return {file.place: file.stamp for source in _sources(settings) for file in _listed(source)}


@contextmanager
def at_rest(settings: Settings) -> Iterator[Stamps]:
    """Around reading. The files must not change during it, nor for a moment before."""
    stamps = stamps_of(settings)
    newest = max((stamp.changed for stamp in stamps.values()), default=0)
    if (wait := min(QUIET_SECONDS - (time.time() - newest), QUIET_SECONDS)) > 0:
        time.sleep(wait)
        _check_unchanged(settings, stamps)
    try:
        yield stamps
    finally:
        # Also in place of a refusal, which half a file well deserves.
        _check_unchanged(settings, stamps)


def _check_unchanged(settings: Settings, before: Stamps) -> None:
    if changed := set(stamps_of(settings).items()) ^ set(before.items()):
        first = min(str(place) for place, _ in changed)
        raise Failure(f"{first} is still being written. Run again once it is whole.")


def _listed(source: str) -> list[SourceFile]:
    """Reading refuses what is missing."""
    with suppress(Refusal, OSError):
        return files_at(source)
    return []


def _sources(settings: Settings, *names: str) -> list[str]:
    given = (getattr(settings, name) for name in names or _INPUTS)
    return [source for source in given if isinstance(source, str) and source]
