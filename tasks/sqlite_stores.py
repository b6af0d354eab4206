"""The SQLite files of the workspace's own MLflow and Prefect. Nothing in them is ever deleted."""

import logging
import os
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

log = logging.getLogger(__name__)

BUSY_SECONDS = 60
# A lock, a full disk or a failing one says nothing about the file.
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


def connect(file: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(file, timeout=BUSY_SECONDS))


def is_empty(file: Path) -> bool:
    return not file.exists() or not file.stat().st_size


def revision_of(file: Path, *, check_pages: bool = True) -> str | None:
    """The schema's revision, which both libraries keep with Alembic. None if it is damaged."""
    try:
        with connect(file) as store:
            if check_pages and store.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                return None
            return store.execute("SELECT max(version_num) FROM alembic_version").fetchone()[0]
    except UnicodeDecodeError:
        return None
    except sqlite3.DatabaseError as error:
        if not getattr(error, "sqlite_errorname", "SQLITE_CORRUPT").startswith(_DAMAGE):
            raise
        return None


def set_aside(file: Path) -> None:
    """Keep a damaged store's bytes beside it, and leave it empty.

    It is emptied in place, so that a process that has it open goes on to read its successor.
    """
    kept = _beside(file, "damaged")
    for suffix in ("", "-journal", "-wal", "-shm"):
        if (part := file.with_name(file.name + suffix)).exists():
            with Path(shutil.copy(part, f"{kept}{suffix}")).open("rb") as copy:
                os.fsync(copy.fileno())
            if suffix:
                part.unlink()
    os.truncate(file, 0)
    log.warning("%s was damaged. It is kept as %s, and a new one takes its place.", file, kept.name)


def back_up(file: Path, *, before: str) -> Path:
    """`before` is the version of the library that is about to migrate it."""
    copy_store(file, backup := _beside(file, f"before-{before}"))
    return backup


def copy_store(source: Path, target: Path) -> None:
    """In one transaction, so both may be in use. A new target is no more readable than `source`."""
    if not target.exists():
        target.touch(source.stat().st_mode & 0o777)
    with connect(source) as old, connect(target) as new:
        old.backup(new)


def _beside(file: Path, why: str) -> Path:
    return file.with_name(f"{file.name}.{why}-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
