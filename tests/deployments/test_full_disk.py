"""The whole command, with its Prefect server and both stores, on a disk that really fills."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.deployments.projects import QUICK, write_sales
from tests.processes import ROLLCAST, finish, start
from tests.projects import assert_whole, names_in

pytestmark = pytest.mark.slow

MOUNT = 'mount -t tmpfs -o size=100m small "$0" && echo mounted && exec sleep 3600'


@pytest.fixture
def disk(tmp_path):
    """A process that alone has a small disk at tmp_path/disk."""
    (tmp_path / "disk").mkdir()
    if not shutil.which("unshare"):
        pytest.skip("unshare is not installed")
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", MOUNT, tmp_path / "disk"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system allows no private mounts")
        yield holder
        holder.kill()


def test_a_full_disk_gets_one_message_and_costs_no_publication(tmp_path, disk):
    seen = Path(f"/proc/{disk.pid}/root{tmp_path}/disk")
    inside = ("nsenter", "-t", disk.pid, "--user", "--mount", "--preserve-credentials")
    command = (ROLLCAST, "run", tmp_path / "sales.csv", "--workspace", tmp_path / "disk", *QUICK)

    def run(months):
        write_sales(tmp_path, months)
        return finish(start(*inside, *command, cwd=tmp_path))

    assert run(48).returncode == 0
    for spare in (0, 100_000, 1_000_000, 3_000_000):
        (seen / "filler").unlink(missing_ok=True)
        (seen / "filler").write_bytes(bytes(shutil.disk_usage(seen).free - spare))
        done = run(49)
        print(f"\n{spare:,} bytes free: {done.stderr}")
        assert done.returncode == 1
        assert "Traceback" not in done.stderr
        assert "is full" in done.stderr
        assert_whole(seen / "sales/current")
        assert names_in(seen / "sales/publications") == ["0001"]
    (seen / "filler").unlink()
    assert "Publication 2 is current" in run(49).stdout
    assert_whole(seen / "sales/current")
