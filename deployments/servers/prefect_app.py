"""Prefect's API and UI on the workspace's store. Run as a module, by `ServerProcess`."""

import asyncio
import time

from filelock import FileLock
from starlette.types import ASGIApp

from rollcast.deployments.servers.hosting import host
from rollcast.tasks import sqlite_stores

DRAIN_SECONDS = 30


def build() -> ASGIApp:
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    _migrate()
    # Without a UI it serves one run, and needs no scheduler or other periodic service.
    return create_app(ephemeral=not get_current_settings().server.ui.enabled)


def _migrate() -> None:
    """One process at a time, and only when the store may be behind."""
    import prefect
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    store = settings.home / "prefect.db"
    version = settings.home / "prefect.db.version"
    url = settings.server.database.connection_url
    with FileLock(settings.home / "migration.lock"):
        if url and not url.get_secret_value().endswith(str(store)):
            asyncio.run(_upgrade())
            return
        made_by = version.read_text() if version.exists() else None
        if made_by == prefect.__version__ and not sqlite_stores.is_empty(store):
            return
        unfinished = settings.home / "prefect.db.unfinished"
        if unfinished.exists():
            # SQLite's migrations cannot resume, and a store that was never finished holds nothing.
            for suffix in ("", "-wal", "-shm"):
                store.with_name(store.name + suffix).unlink(missing_ok=True)
        if sqlite_stores.is_empty(store):
            unfinished.touch()
        elif not any(settings.home.glob(f"prefect.db.before-{prefect.__version__}-*")):
            sqlite_stores.back_up(store, before=prefect.__version__)
        asyncio.run(_upgrade())
        unfinished.unlink(missing_ok=True)
        version.write_text(prefect.__version__)


async def _upgrade() -> None:
    from prefect.server.database import provide_database_interface

    await provide_database_interface().create_db()


async def drain() -> None:
    """Task runs arrive as events, and Prefect drops those still queued when it stops."""
    from prefect.server.utilities.messaging.memory import METRICS

    def counts() -> tuple[int, int]:
        return METRICS["events"]["published"], METRICS["events"]["consumed"]

    deadline = time.monotonic() + DRAIN_SECONDS
    before = None
    while time.monotonic() < deadline:
        published, consumed = now = counts()
        if consumed >= published and now == before:
            return
        before = now
        await asyncio.sleep(0.02)


if __name__ == "__main__":
    host(build, drain=drain)
