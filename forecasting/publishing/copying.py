"""The copy of the published table that `--out` asks for."""

from rollcast.forecasting.ingest.files import check_out, originals_of
from rollcast.forecasting.publishing.contents import export
from rollcast.forecasting.publishing.publication import Publication
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.tables.buckets import delivering, exists
from rollcast.forecasting.tables.formats import discard_drafts


def copy_out(publication: Publication, out: str, settings: Settings) -> str:
    """With the project locked. A replay goes beside a file that others may read as the latest."""
    if publication.standing == "replayed" and exists(out):
        stem, _, suffix = out.rpartition(".")
        out = f"{stem}-{publication.manifest.cutoff[:10]}.{suffix}"
    check_out(out, settings)
    with delivering(out) as path:
        discard_drafts(path)
        export(publication.folder, path, originals_of(path, settings))
    return out
