"""The files behind a path, a folder or a glob, on this machine or in a bucket."""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings.places import is_url
from rollcast.forecasting.tables import buckets

if TYPE_CHECKING:
    from fsspec import AbstractFileSystem

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_SUFFIXES = (".csv", ".tsv", ".txt", *CODECS, *PARQUET, *WORKBOOKS)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
# These formats keep the files of deleted rows, and only their logs tell which.
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


class Stamp(NamedTuple):
    """It differs once a file has changed. `identity` is an inode, or an object's ETag."""

    changed: float
    size: int
    identity: int | str


@dataclass(frozen=True)
class SourceFile:
    """`place` is a path, or a URL in `store`. `partitions` are folders such as year=2024."""

    place: Path | str
    stamp: Stamp
    partitions: tuple[str, ...] = ()
    store: "AbstractFileSystem | None" = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return "/".join([*self.partitions, PurePosixPath(self.place).name])

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.place).suffix.lower()

    @property
    def is_part(self) -> bool:
        """Whether it is named as Spark or Hive name their files."""
        return self.suffix in (*PARQUET, "") and self.stamp.size > 0

    @property
    def partition_values(self) -> dict[str, str]:
        pairs = (folder.partition("=")[::2] for folder in self.partitions)
        return {unquote(k): "" if v == _HIVE_NULL else unquote(v) for k, v in pairs}


def files_at(source: str) -> list[SourceFile]:
    """In the order of their names, with 9 before 10."""
    files = _objects(source) if is_url(source) else _local_files(Path(source).expanduser())
    return sorted(files, key=lambda f: re.sub(r"\d+", lambda n: n[0].zfill(20), str(f.place)))


def would_list(source: str, place: str) -> bool:
    """Whether a file at `place` would be among those of `source`, if it were there."""
    if is_url(source) != is_url(place):
        return False
    if is_url(source):
        pattern, parts = PurePosixPath(source).parts, PurePosixPath(place).parts
    else:
        pattern, parts = Path(source).expanduser().resolve().parts, Path(place).resolve().parts
    in_folder = parts[: len(pattern)] == pattern and all(
        map(_is_partition, parts[len(pattern) : -1])
    )
    return in_folder or _matches(parts, pattern)


def _local_files(path: Path) -> list[SourceFile]:
    if path.is_file():
        return [SourceFile(path, _stamp_of_file(path))]
    root, pattern = _split_path(path)
    _refuse_table_formats(path, [name for name in _TABLE_LOGS if (root / name).exists()])
    if pattern:
        matches = glob.glob("/".join(pattern), root_dir=root, recursive=True)  # noqa: PTH207
        found = [root / match for match in matches]
    else:
        found = list(_in_partitions(root))
    files = []
    for file in found:
        below = file.relative_to(root).parts
        # A file that is renamed just now is missed, and found by the look after the read.
        with suppress(FileNotFoundError):
            if _is_data(below, pattern) and file.is_file():
                partitions = _partitions(root.parts, below)
                files.append(SourceFile(file, _stamp_of_file(file), partitions))
    return files or _refuse_nothing(path, is_folder=not pattern)


def _in_partitions(folder: Path) -> Iterator[Path]:
    for entry in folder.iterdir():
        if _is_partition(entry.name) and entry.is_dir():
            yield from _in_partitions(entry)
        else:
            yield entry


def _objects(url: str) -> list[SourceFile]:
    store, (root, pattern) = buckets.connect(url), _split_url(url)
    # A role may be allowed one object and no listing, or one folder and nothing beside it.
    named = None if url.endswith("/") or "*" in url else buckets.details(store, url)
    if named and named["type"] == "file":
        return [SourceFile(url, _stamp_of_object(named), store=store)]
    if named:
        root, pattern = url, []
    prefix = re.split(r"[*?[]", pattern[0])[0] if pattern else ""
    # One flat listing: fsspec's glob leaves out, with no error, a folder that it fails to list.
    with buckets.reaching(url):
        listed = store.find(root, prefix=prefix, detail=True)
    start = root.partition("://")[2] + "/"
    found = {
        tuple(name.removeprefix(start).split("/")): about
        for name, about in listed.items()
        if name.startswith(start) and about["type"] == "file"
    }
    _refuse_table_formats(url, [below[0] for below in found if below[0] in _TABLE_LOGS])
    files = [
        SourceFile(
            "/".join([root, *below]),
            _stamp_of_object(about),
            _partitions(root.split("/"), below),
            store,
        )
        for below, about in found.items()
        if _is_data(below, pattern)
    ]
    return files or _refuse_nothing(url, is_folder=bool(found) and not pattern)


def _split_path(path: Path) -> tuple[Path, list[str]]:
    """The nearest folder, which may have brackets in its name, and the pattern below it."""
    root = next((folder for folder in (path, *path.parents) if folder.is_dir()), Path())
    return root, list(path.relative_to(root).parts)


def _split_url(url: str) -> tuple[str, list[str]]:
    parts = url.rstrip("/").split("/")
    fixed = list(takewhile(lambda part: not re.search(r"[*?[]", part), parts))
    return "/".join(fixed), parts[len(fixed) :]


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    if not parts or not pattern:
        return not parts and list(pattern) in ([], ["**"])
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern)
    named = parts[0] == pattern[0] or fnmatchcase(parts[0], pattern[0])
    return named and _matches(parts[1:], pattern[1:])


def _is_data(below: Sequence[str], pattern: Sequence[str]) -> bool:
    """Spark and Hive write markers such as _SUCCESS, and Excel a lock file named ~$..."""
    *folders, name = below
    known = name.lower().endswith(_SUFFIXES)
    marker = not known and (name.startswith("_") or name.endswith("$folder$"))
    if not name or marker or name.startswith((".", "~$")):
        return False
    if pattern:
        drafts = (f for f in folders if f.startswith((".", "_temporary")) and f not in pattern)
        return _matches(below, pattern) and not any(drafts)
    # Hive and Athena give their files no suffix.
    return all(map(_is_partition, folders)) and (known or (bool(folders) and "." not in name))


def _is_partition(folder: str) -> bool:
    return "=" in folder[1:] and not folder.startswith(".")


def _partitions(root: Sequence[str], below: Sequence[str]) -> tuple[str, ...]:
    """Those that end the root count too: sales/year=2024 holds months of that year."""
    above = list(takewhile(_is_partition, reversed(root)))
    return (*reversed(above), *filter(_is_partition, below[:-1]))


def _stamp_of_file(file: Path) -> Stamp:
    found = file.stat()
    return Stamp(found.st_mtime, found.st_size, found.st_ino)


def _stamp_of_object(about: dict[str, Any]) -> Stamp:
    changed = about.get("LastModified") or about.get("last_modified") or about["mtime"]
    return Stamp(changed.timestamp(), about["size"], about.get("ETag") or about["etag"])


def _refuse_table_formats(source: Path | str, logs: list[str]) -> None:
    if logs:
        raise Refusal(
            f"{source} is a {_TABLE_LOGS[logs[0]]} table, whose files may hold deleted rows. "
            "Read it with a query, or export it as plain Parquet."
        )


def _refuse_nothing(source: Path | str, *, is_folder: bool) -> list[SourceFile]:
    problem = "holds no CSV, Parquet or Excel file" if is_folder else "does not exist"
    raise Refusal(f"{source} {problem}. Check the path.")
