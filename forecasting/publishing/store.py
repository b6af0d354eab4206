"""One project's publications: numbered, immutable, and whole or absent.

A run fills `.staging`, moves its parts into place and then replaces the ledger. Until that last
step nothing has been published. The `current` link, the registry and SQL all follow the ledger.
"""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.records import Ledger, Manifest, Standing, cutoff_order, flush
from rollcast.forecasting.publishing.workspace import project_name
from rollcast.forecasting.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

log = logging.getLogger(__name__)

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class Publication:
    """Its files, and the folder of the model that made them, which may have been pruned."""

    folder: Path
    model: Path
    manifest: Manifest
    standing: Standing | None = None

    @property
    def version(self) -> int | None:
        return self.manifest.version

    @property
    def order(self) -> float:
        return cutoff_order(self.manifest.cutoff)


@dataclass(frozen=True)
class Store:
    """Reading needs no lock. Everything that writes does."""

    folder: Path

    @classmethod
    def of(cls, settings: Settings) -> "Store":
        return cls(Path(settings.workspace).resolve() / project_name(settings))

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def snapshots(self) -> Path:
        return self.folder / "snapshots"

    @property
    def drafts(self) -> Path:
        return self.folder / "drafts"

    def ledger(self) -> Ledger:
        is_new = not any(self.folder.glob("publications/*")) and not self._ledger_file.exists()
        return Ledger() if is_new else Ledger.read(self._ledger_file)

    def publications(self) -> list[Publication]:
        ledger = self.ledger()
        return [self._open(version, ledger) for version in sorted(ledger.versions)]

    def current(self) -> Publication | None:
        ledger = self.ledger()
        return None if ledger.current is None else self._open(ledger.current, ledger)

    def standing(self) -> list[Publication]:
        """The one that counts for each cutoff, oldest first. A replay never ousts the real one."""
        kept = [p for p in self.publications() if p.standing != "withdrawn"]
        ranked = sorted(kept, key=lambda p: (p.order, p.standing == "published", p.version))
        return list({p.order: p for p in ranked}.values())

    def history(self) -> "pd.DataFrame":
        """One row a publication, with its backtest RMSE."""
        import pandas as pd

        current = self.ledger().current
        return pd.DataFrame(
            {
                "version": p.version,
                "status": "current" if p.version == current else p.standing,
                "cutoff": p.manifest.cutoff,
                "published": f"{p.manifest.created:%Y-%m-%d %H:%M} UTC",
                "series": p.manifest.series,
                "trained_to": p.manifest.training.cutoff,
                "rmse": p.manifest.training.rmse,
                "models": ", ".join(p.manifest.training.recipe),
            }
            for p in self.publications()
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for any other run, then clear up after one that died. Death frees the lock."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            log.info("Waiting for another run of %s to finish", self.name)
            lock.acquire()
        try:
            if not self._ledger_file.exists():
                self.ledger().write(self._ledger_file)
            self._discard_staging()
            self._link_current()
            try:
                yield
            finally:
                self._discard_staging()
        finally:
            lock.release()

    def staging(self) -> tuple[Path, Path]:
        """Empty folders for the next publication's files and its model."""
        self._discard_staging()
        for folder in self._places(self.ledger().next_version):
            if folder.exists():
                raise Refusal(f"{folder} is not in {self._ledger_file}. Move it elsewhere.")
        files, model = self._staging / "files", self._staging / "model"
        files.mkdir(parents=True)
        model.mkdir()
        return files, model

    def commit(self, staged: Publication, *, replay: bool = False) -> Publication:
        """Publish what was staged. A replay is listed, and leaves the current one current."""
        ledger = self.ledger()
        version = ledger.next_version
        _seal(staged)
        for source, place in zip((staged.folder, staged.model), self._places(version), strict=True):
            place.parent.mkdir(exist_ok=True)
            source.rename(place)
            flush(place.parent)
        standing: Standing = "replayed" if replay else "published"
        self._point(
            ledger, ledger.current if replay else version, ledger.versions | {version: standing}
        )
        self._discard_staging()
        return self._open(version, self.ledger())

    def shelve(self, staged: Publication) -> Path:
        """Keep what was staged among the drafts, where it can be read and moves nothing."""
        _seal(staged)
        self.drafts.mkdir(exist_ok=True)
        name = f"{staged.manifest.created:%Y%m%d-%H%M%S}-{staged.manifest.id[:6]}"
        return staged.folder.rename(self.drafts / name)

    def rollback_target(self, version: int | None = None) -> Publication:
        """The given publication, or else the one that the current one replaced."""
        ledger = self.ledger()
        if ledger.current is None:
            raise Refusal(f"{self.name} has no publications in {self.folder}. Run it first.")
        if version is None:
            earlier = [v for v, standing in ledger.versions.items() if standing == "published"]
            version = max((v for v in earlier if v < ledger.current), default=None)
            if version is None:
                raise Refusal(f"Nothing was published before publication {ledger.current}.")
        if version not in ledger.versions:
            raise Refusal(f"{self.name} has no publication {version}. See `rollcast history`.")
        target = self._open(version, ledger)
        if not target.model.exists():
            raise Refusal(f"The model of publication {version} was pruned. Choose a later one.")
        return target

    def restore(self, target: Publication) -> None:
        """Make it current, and withdraw what was published after it."""
        ledger = self.ledger()
        versions = dict(ledger.versions)
        for version, standing in ledger.versions.items():
            if version == target.version:
                versions[version] = "published"
            elif standing == "published" and version > (target.version or 0):
                versions[version] = "withdrawn"
        self._point(ledger, target.version, versions)

    @property
    def _ledger_file(self) -> Path:
        return self.folder / "ledger.json"

    @property
    def _staging(self) -> Path:
        return self.folder / ".staging"

    def _places(self, version: int) -> tuple[Path, Path]:
        number = f"{version:04}"
        return self.folder / "publications" / number, self.folder / "models" / number

    def _open(self, version: int, ledger: Ledger) -> Publication:
        folder, model = self._places(version)
        manifest = Manifest.read(folder / MANIFEST)
        return Publication(folder, model, manifest, ledger.versions[version])

    def _point(self, ledger: Ledger, current: int | None, versions: dict[int, Standing]) -> None:
        Ledger(id=ledger.id, current=current, versions=versions).write(self._ledger_file)
        self._link_current()

    def _link_current(self) -> None:
        if (version := self.ledger().current) is None:
            return
        link, draft = self.folder / "current", self.folder / ".current"
        target = self._places(version)[0].relative_to(self.folder)
        if link.exists() and not link.is_symlink():
            raise Refusal(f"{link} should be a link, and was copied as a folder. Delete it.")
        if not link.is_symlink() or link.readlink() != target:
            draft.unlink(missing_ok=True)
            draft.symlink_to(target, target_is_directory=True)
            draft.replace(link)

    def _discard_staging(self) -> None:
        if self._staging.exists():
            # Staging outlives the commit, so only here can an unlisted folder be a dead run's.
            for folder in (*self._places(self.ledger().next_version), self._staging):
                if folder.exists():
                    shutil.rmtree(folder)


def _seal(staged: Publication) -> None:
    """Write the manifest, with a checksum of every file, and flush everything."""
    checksums = {}
    for path in sorted(staged.folder.rglob("*")):
        if path.is_file():
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            checksums[path.relative_to(staged.folder).as_posix()] = digest
    staged.manifest.model_copy(update={"files": checksums}).write(staged.folder / MANIFEST)
    for path in (*staged.folder.rglob("*"), *staged.model.rglob("*"), staged.model):
        flush(path)
