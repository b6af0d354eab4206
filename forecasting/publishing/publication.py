"""One publication's folder, and the checksums that say whether it is still as it was written."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from rollcast.forecasting.publishing.layout import DETAILS, FORECAST_PARQUET
from rollcast.forecasting.publishing.records import Manifest, Standing, cutoff_order, flush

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

    def is_intact(self, *also: str) -> bool:
        """Whether the files that later runs read, and `also` these, match their checksums."""
        return all(
            (self.folder / name).is_file() and _checksum(self.folder / name) == checksum
            for name, checksum in self.manifest.files.items()
            if name.startswith((FORECAST_PARQUET, DETAILS, *also))
        )

    def seal(self, **fields: object) -> None:
        """Write the manifest, with these fields and every file's checksum, and flush it all."""
        files = (path for path in sorted(self.folder.rglob("*")) if path.is_file())
        checksums = {path.relative_to(self.folder).as_posix(): _checksum(path) for path in files}
        self.manifest.model_copy(update={"files": checksums, **fields}).write(
            self.folder / MANIFEST
        )
        for path in (*self.folder.rglob("*"), *self.model.rglob("*"), self.model):
            flush(path)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
