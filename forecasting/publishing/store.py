"""One project's publications: numbered, immutable, and whole or absent.

A run fills `.staging`, moves its parts into place and then replaces the ledger. Until that last
step nothing has been published. The `current` link, the registry and SQL all follow the ledger.
No publication is ever deleted here, whether the ledger lists it or not.
"""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import pandas as pd
from filelock import FileLock, Timeout

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.layout import FORECAST_CSV
from rollcast.forecasting.publishing.publication import MANIFEST, Publication
from rollcast.forecasting.publishing.records import Damaged, Ledger, Manifest, flush
from rollcast.forecasting.publishing.workspace import project_name
from rollcast.forecasting.settings import Settings

log = logging.getLogger(__name__)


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
        """With any publications that it lacks because it was restored from an older backup."""
        listed = ledger = self._listed()
        for version in self._unlisted(listed):
            if version != self._uncommitted(listed) and (manifest := self._manifest(version)):
                if manifest.replaces in ledger.versions:
                    ledger = ledger.restoring(manifest.replaces)
                ledger = ledger.adding(version, replay=manifest.replay)
        # Only the link remembers a rollback since the last of them.
        if ledger is not listed and (linked := self._linked()) in ledger.versions:
            ledger = ledger.restoring(linked)
        return ledger

    def publications(self) -> list[Publication]:
        """Without any that someone has deleted."""
        ledger = self.ledger()
        return list(filter(None, (self._open(v, ledger) for v in sorted(ledger.versions))))

    def current(self) -> Publication | None:
        ledger = self.ledger()
        return None if ledger.current is None else self._open(ledger.current, ledger)

    def standing(self) -> list[Publication]:
        """The one that counts for each cutoff, oldest first. A replay never ousts the real one."""
        kept = [p for p in self.publications() if p.standing != "withdrawn" and p.is_intact()]
        ranked = sorted(kept, key=lambda p: (p.order, p.standing == "published", p.version))
        return list({p.order: p for p in ranked}.values())

    def history(self) -> pd.DataFrame:
        """One row a publication, with its backtest RMSE."""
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
            self._discard_staging()
            for half_written in self.snapshots.glob(".draft-*"):
                shutil.rmtree(half_written)
            ledger, listed = self.ledger(), self._listed()
            if adopted := sorted(ledger.versions.keys() - listed.versions):
                log.warning("Adopted publications that the ledger did not list: %s", adopted)
            if adopted or not self._ledger_file.exists():
                ledger.write(self._ledger_file)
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
        self._staging.mkdir(0o700, parents=True)
        files.mkdir()
        model.mkdir()
        return files, model

    def commit(self, staged: Publication, *, replay: bool = False) -> Publication:
        """Publish what was staged."""
        ledger = self.ledger()
        version = ledger.next_version
        staged.seal(replaces=ledger.current, replay=replay)
        for source, place in zip((staged.folder, staged.model), self._places(version), strict=True):
            place.parent.mkdir(exist_ok=True)
            source.rename(place)
            flush(place.parent)
        self._point(ledger := ledger.adding(version, replay=replay))
        self._discard_staging()
        committed = self._open(version, ledger)
        assert committed is not None
        return committed

    def shelve(self, staged: Publication) -> Path:
        """Keep what was staged among the drafts, where it can be read and moves nothing."""
        staged.seal()
        return self._among_drafts(staged.folder, staged.manifest)

    def rollback_target(self, version: int | None = None) -> Publication:
        """The given publication, or else the latest before the current one that is still whole."""
        ledger = self.ledger()
        if ledger.current is None:
            raise Refusal(f"{self.name} has no publications in {self.folder}. Run it first.")
        if version is None:
            earlier = [v for v, standing in ledger.versions.items() if standing == "published"]
            earlier = sorted((v for v in earlier if v < ledger.current), reverse=True)
            if not earlier:
                raise Refusal(f"Nothing was published before publication {ledger.current}.")
            version = next((v for v in earlier if self._whole(v, ledger)), earlier[0])
        if version not in ledger.versions:
            raise Refusal(f"{self.name} has no publication {version}. See `rollcast history`.")
        if (target := self._whole(version, ledger)) is None:
            raise Refusal(
                f"{self._places(version)[0]} is missing or damaged. Restore it from a backup, or "
                "choose another publication."
            )
        if not target.model.exists():
            raise Refusal(f"The model of publication {version} was pruned. Choose a later one.")
        return target

    def restore(self, target: Publication) -> None:
        """Make it current, and withdraw what was published after it."""
        assert target.version is not None
        self._point(self.ledger().restoring(target.version))

    @property
    def _ledger_file(self) -> Path:
        return self.folder / "ledger.json"

    @property
    def _staging(self) -> Path:
        return self.folder / ".staging"

    def _places(self, version: int) -> tuple[Path, Path]:
        number = f"{version:04}"
        return self.folder / "publications" / number, self.folder / "models" / number

    def _listed(self) -> Ledger:
        is_new = not any(self.folder.glob("publications/*")) and not self._ledger_file.exists()
        return Ledger() if is_new else Ledger.read(self._ledger_file)

    def _unlisted(self, ledger: Ledger) -> list[int]:
        names = (folder.name for folder in self.folder.glob("publications/*"))
        return sorted({int(name) for name in names if name.isdecimal()} - ledger.versions.keys())

    def _uncommitted(self, listed: Ledger) -> int | None:
        """The publication that a run has moved out of staging, and not yet put in the ledger."""
        moved = self._staging.exists() and not (self._staging / "files").exists()
        newest = max(self._unlisted(listed), default=None)
        return newest if moved and newest != self._linked() else None

    def _linked(self) -> int | None:
        name = (self.folder / "current").resolve().name
        return int(name) if name.isdecimal() else None

    def _manifest(self, version: int) -> Manifest | None:
        with suppress(Damaged):
            manifest = Manifest.read(self._places(version)[0] / MANIFEST)
            return manifest if manifest.version == version else None
        return None

    def _open(self, version: int, ledger: Ledger) -> Publication | None:
        if (manifest := self._manifest(version)) is None:
            return None
        return Publication(*self._places(version), manifest, ledger.versions[version])

    def _whole(self, version: int, ledger: Ledger) -> Publication | None:
        publication = self._open(version, ledger)
        return publication if publication and publication.is_intact(FORECAST_CSV) else None

    def _point(self, ledger: Ledger) -> None:
        ledger.write(self._ledger_file)
        self._link_current()

    def _link_current(self) -> None:
        if (version := self.ledger().current) is None:
            return
        link, draft = self.folder / "current", self.folder / ".current"
        target = self._places(version)[0].relative_to(self.folder)
        if link.exists() and not link.is_symlink():
            aside = link.rename(link.with_name(f"current-copied-{uuid4().hex[:6]}"))
            log.warning("%s should be a link, and was a copy. That is now %s", link, aside.name)
        if not link.is_symlink() or link.readlink() != target:
            draft.unlink(missing_ok=True)
            draft.symlink_to(target, target_is_directory=True)
            draft.replace(link)

    def _among_drafts(self, folder: Path, manifest: Manifest) -> Path:
        self.drafts.mkdir(exist_ok=True)
        return folder.rename(self.drafts / f"{manifest.created:%Y%m%d-%H%M%S}-{manifest.id[:6]}")

    def _discard_staging(self) -> None:
        version = self._uncommitted(self._listed())
        if version is not None and (manifest := self._manifest(version)):
            folder, model = self._places(version)
            if model.exists():
                model.rename(folder / "model")
            self._among_drafts(folder, manifest)
        if self._staging.exists():
            shutil.rmtree(self._staging)
