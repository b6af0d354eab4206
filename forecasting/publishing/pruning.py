"""Free the space that old snapshots and models take. Publications themselves always stay."""

import shutil
from contextlib import suppress
from typing import get_args

from rollcast.forecasting.publishing.publication import MANIFEST
from rollcast.forecasting.publishing.records import Damaged, Manifest, Standing
from rollcast.forecasting.publishing.store import Store

_SNAPSHOTS = f"*-{'[0-9a-f]' * 16}.parquet"


def prune(store: Store, keep: int) -> int:
    """Keep those of the current publication and the `keep` latest, and as many drafts.

    Replays and withdrawn ones count apart, so that they cannot push out what a rollback would need.
    Returns the number of models removed.
    """
    publications, current = store.publications(), store.ledger().current
    kept = [p for p in publications if p.version == current]
    for standing in get_args(Standing):
        kept += [p for p in publications if p.standing == standing][-keep:]
    old = [p.model for p in publications if p not in kept and p.model.exists()]
    drafts = sorted(manifest.parent for manifest in store.drafts.glob(f"*/{MANIFEST}"))
    needed = {p.manifest.snapshot for p in kept}
    for draft in drafts[-keep:]:
        with suppress(Damaged):
            needed.add(Manifest.read(draft / MANIFEST).snapshot)
    # Moved first, so that an interrupted prune never leaves half of a model in its place.
    trash = store.folder / ".trash"
    trash.mkdir(exist_ok=True)
    for path in (*old, *drafts[:-keep], *store.snapshots.glob(_SNAPSHOTS)):
        if path.name not in needed:
            path.rename(trash / path.name)
    shutil.rmtree(trash)
    return len(old)
