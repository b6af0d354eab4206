"""The JSON records of a project: its ledger, and a manifest in each publication."""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field

from rollcast.forecasting.errors import Refusal, check_format

FORMAT_VERSION = 1

# Each model's name and options, by the label that it has in the blend.
Recipe = dict[str, dict[str, Any]]
Standing = Literal["published", "replayed", "withdrawn"]


def flush(path: Path) -> None:
    """Put a file, or a folder's list of names, on the disk, so that a power cut keeps it."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def cutoff_order(cutoff: str) -> float:
    """Sorts cutoffs, which are ISO dates, or row numbers where the data has no dates."""
    if cutoff.removeprefix("-").isdigit():
        return int(cutoff)
    return datetime.fromisoformat(cutoff).replace(tzinfo=UTC).timestamp()


class Damaged(Refusal):
    """A stored file is missing, or is not what was written."""


class Record(BaseModel):
    """Unknown fields are ignored: a release may add some without changing the format."""

    model_config = ConfigDict(frozen=True, defer_build=True, ser_json_inf_nan="constants")

    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            fields = json.loads(file.read_bytes())
            check_format(fields["format_version"], FORMAT_VERSION, file)
            return cls.model_validate(fields)
        except Refusal:
            raise
        except (FileNotFoundError, NotADirectoryError, ValueError, LookupError, TypeError):
            raise Damaged(f"{file} is missing or damaged. Restore it from a backup.") from None

    def write(self, file: Path) -> None:
        """Replace the file in one step. The caller holds the project's lock."""
        draft = file.with_name(f".{file.name}")
        draft.write_text(self.model_dump_json(indent=2), encoding="utf-8")
        flush(draft)
        draft.replace(file)
        flush(file.parent)


class Ledger(Record):
    """Which publications exist, and which is current. Replacing it is the one commit point."""

    id: str = Field(default_factory=lambda: uuid4().hex)
    current: int | None = None
    versions: dict[int, Standing] = {}

    @property
    def next_version(self) -> int:
        return max(self.versions, default=0) + 1

    def adding(self, version: int, *, replay: bool) -> "Ledger":
        """A replay is listed, and leaves the current one current."""
        standing: Standing = "replayed" if replay else "published"
        current = self.current if replay else version
        return Ledger(id=self.id, current=current, versions=self.versions | {version: standing})

    def restoring(self, target: int) -> "Ledger":
        """With `target` current, and what was published after it withdrawn."""
        later = [v for v, was in self.versions.items() if was == "published" and v > target]
        changes: dict[int, Standing] = dict.fromkeys(later, "withdrawn")
        changes[target] = "published"
        return Ledger(id=self.id, current=target, versions=self.versions | changes)


class Announced(Record):
    """The ledger as the webhook last heard of it. `newest` tells a rollback from a publication."""

    current: int | None
    newest: int


class StoredDecision(BaseModel):
    """Between champion and challenger. A figure is None where that recipe could not be scored."""

    promoted: bool
    champion_rmse: float | None
    challenger_rmse: float | None
    tolerance: float
    reason: str
    metric: str = "rmse"
    champion_score: float | None = None
    challenger_score: float | None = None


class StoredFinding(BaseModel):
    kind: str
    count: int
    message: str
    fields: dict[str, Any] = {}


class Training(BaseModel):
    """Where a model came from. Publications made without training repeat their champion's."""

    recipe: Recipe
    digest: str
    cutoff: str
    rmse: float | None
    decision: StoredDecision | None = None


class Manifest(Record):
    """What a publication holds and what it was made from.

    Attributes:
        id: Unique across workspaces, unlike `version`.
        version: None for a trial or a backtest.
        replaces: What was current when it was committed. With `replay`, it lets a ledger
            that was restored from a backup catch up.
        digest: Of the data, the settings and the release, overrides apart.
        files: The SHA-256 of each file beside the manifest.
    """

    id: str = Field(default_factory=lambda: uuid4().hex)
    project: str
    version: int | None
    replaces: int | None = None
    replay: bool = False
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    rollcast_version: str
    cutoff: str
    frequency: str
    horizon: int
    series: int
    data_fingerprint: str
    snapshot: str
    digest: str
    overrides_digest: str | None = None
    settings: dict[str, Any] = {}
    training: Training
    track_record: dict[str, float] = {}
    findings: list[StoredFinding] = []
    mlflow_run_id: str
    prefect_run_id: str | None = None
    files: dict[str, str] = {}
