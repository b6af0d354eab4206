import os
import signal
import sys
from pathlib import Path
from uuid import uuid4

import pytest

from tests import seaweed
from tests.mariadb import mariadb_server
from tests.postgres import postgres_server

ROOT = Path(__file__).parent.parent
PUBLIC_DATA = Path(os.environ.get("ROLLCAST_DATA", ROOT.parent / "shared" / "data"))
NO_PUBLIC_DATA = "no public data: set ROLLCAST_DATA"


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would every process that a test starts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if count := sum(NO_PUBLIC_DATA in str(report.longrepr) for report in skipped):
        warning = f"{count} TESTS DID NOT RUN: THERE IS NO PUBLIC DATA IN {PUBLIC_DATA}"
        terminalreporter.write_sep("!", warning, yellow=True, bold=True)


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets. Tests that need it skip where it is absent."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip(NO_PUBLIC_DATA)
    return PUBLIC_DATA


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


@pytest.fixture(scope="session")
def _seaweed():
    with seaweed.seaweed_server() as server:
        yield server


@pytest.fixture
def bucket(_seaweed, monkeypatch):
    """An empty bucket, and an environment that leads to it and to no other store."""
    client, port = _seaweed
    with seaweed.relay_to(port) as relay:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            monkeypatch.delenv(name)
        for name, value in seaweed.variables(relay.url).items():
            monkeypatch.setenv(name, value)
        yield seaweed.Bucket(client, relay)


@pytest.fixture
def own_file(tmp_path, monkeypatch):
    """A module that leaves a mark when it is imported. Its name is new to this process."""
    from tests.own_models import SOURCE

    monkeypatch.setattr(sys, "path", [*sys.path])
    file = tmp_path / f"house_models_{uuid4().hex}.py"
    file.write_text(SOURCE)
    return file
