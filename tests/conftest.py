import os
import signal
from pathlib import Path

import pytest

from tests.mariadb import mariadb_server
from tests.postgres import postgres_server

ROOT = Path(__file__).parent.parent


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every process that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets. Tests that need it skip where it is absent."""
    folder = Path(os.environ.get("ROLLCAST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no public data: set ROLLCAST_DATA")
    return folder


@pytest.fixture(scope="session")
def mariadb():
    with mariadb_server() as server:
        yield server


@pytest.fixture(scope="session")
def _postgres():
    with postgres_server() as server:
        yield server


@pytest.fixture
def postgres(_postgres):
    """The one PostgreSQL server of these tests. It is running, even if the last test stopped it."""
    if not _postgres.running:
        _postgres.start()
    return _postgres
