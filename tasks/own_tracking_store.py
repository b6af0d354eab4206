"""The workspace's own MLflow store: created, rebuilt, migrated, and told where it has moved."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from filelock import FileLock

from rollcast.forecasting.errors import Failure
from rollcast.tasks import sqlite_stores

log = logging.getLogger(__name__)

_PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
# Checking every page takes as long as the store is large, so a process does it once.
_checked: set[Path] = set()


def uri_of(file: Path) -> str:
    return f"sqlite:///{quote(str(file), safe='/ ')}"


def make_ready(file: Path) -> None:
    """Afterwards the installed MLflow can open it."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_name(".lock")):
        if not sqlite_stores.is_empty(file):
            revision = sqlite_stores.revision_of(file, check_pages=file not in _checked)
            if revision is None:
                sqlite_stores.set_aside(file)
            elif revision != _revisions()[0]:
                _migrate(file, revision)
        if sqlite_stores.is_empty(file):
            with _replacing(file) as draft:
                create(draft)
        _checked.add(file)
        _follow_move(file)


def create(file: Path) -> None:
    from mlflow import MlflowClient

    MlflowClient(uri_of(file), uri_of(file))


def _migrate(file: Path, revision: str) -> None:
    """MLflow would refuse an older schema, or change it in place with no way back."""
    if revision not in _revisions():
        raise Failure(
            f"{file} was written by a later MLflow. Upgrade MLflow again, or move the file away "
            "to start a new store."
        )
    with _replacing(file) as draft:
        sqlite_stores.copy_store(file, draft)
        _upgrade(draft)
        backup = sqlite_stores.back_up(file, before=version("mlflow"))
    log.info("Migrated %s to this version of MLflow. The old one is kept as %s.", file, backup.name)


def _upgrade(file: Path) -> None:
    """The command `mlflow db upgrade`."""
    from mlflow.db import upgrade

    upgrade.main([uri_of(file)], standalone_mode=False)


@contextmanager
def _replacing(file: Path) -> Iterator[Path]:
    """A draft first: a migration that is cut short leaves a store that never opens."""
    for leftover in file.parent.glob(".new-*"):
        leftover.unlink()
    draft = file.with_name(f".new-{uuid4().hex}.db")
    try:
        yield draft
        sqlite_stores.copy_store(draft, file)
    finally:
        draft.unlink(missing_ok=True)


@cache
def _revisions() -> list[str]:
    """The schemas that the installed MLflow knows, its own first."""
    from alembic.script import ScriptDirectory
    from mlflow.store import db_migrations

    scripts = ScriptDirectory(db_migrations.__path__[0]).walk_revisions()
    return [script.revision for script in scripts]


def _follow_move(file: Path) -> None:
    """MLflow keeps absolute paths, and has no call to change them. A workspace that was moved or
    copied would write to its old place, and prune there."""
    new, marker = f"{file.parent.as_uri()}/artifacts/", "/mlflow/artifacts/"
    with sqlite_stores.connect(file) as store, store:
        places = [row[0] for row in store.execute("SELECT artifact_location FROM experiments")]
        own = (place for place in places if place.startswith("file:") and marker in place)
        for old in {place.rpartition(marker)[0] + marker for place in own} - {new}:
            for table, column in _PATH_COLUMNS:
                store.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE instr({column}, :old) = 1",
                    {"old": old, "new": new},
                )
