"""The webhook hears of the current publication at least once, even if a run dies or it is down."""

from contextlib import suppress
from pathlib import Path

from rollcast.forecasting.publishing.records import Announced, Damaged
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.runs.notify import notify
from rollcast.forecasting.runs.status import Status
from rollcast.forecasting.settings import Settings


def unannounced(store: Store) -> Status | None:
    """What the webhook has yet to hear. Call it before a commit too, to begin the record."""
    with suppress(Damaged):
        heard, current = Announced.read(_record(store)), store.current()
        if current is None or current.version is None or current.version == heard.current:
            return None
        if current.version <= heard.newest:
            return Status.of_restored(current)
        message = f"Publication {current.version}, of {current.manifest.cutoff}, is current."
        return Status.of(current, "published", message)
    _note_as_announced(store)
    return None


def announce(settings: Settings, status: Status) -> None:
    if notify(settings, status.name, status.message, version=status.version, links=status.links):
        _note_as_announced(Store.of(settings))


def _note_as_announced(store: Store) -> None:
    ledger = store.ledger()
    Announced(current=ledger.current, newest=ledger.next_version - 1).write(_record(store))


def _record(store: Store) -> Path:
    return store.folder / "announced.json"
