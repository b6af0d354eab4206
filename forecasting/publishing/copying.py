"""The copy of the published table that `--out` asks for."""

from pathlib import Path

from rollcast.forecasting.ingest.files import check_out
from rollcast.forecasting.publishing.contents import export
from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.settings import Settings


def copy_out(publication: Publication, out: Path, settings: Settings) -> Path:
    """A replay goes beside a file that exists, which may be what others read as the latest."""
    if publication.standing == "replayed" and out.exists():
        out = out.with_stem(f"{out.stem}-{publication.manifest.cutoff[:10]}")
    check_out(out, settings)
    export(publication.folder, out)
    return out
