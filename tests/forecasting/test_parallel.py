import sys

import psutil

from tests.processes import finish, start

BUSY = """
import os, time
from rollcast.forecasting.parallel import map_processes
map_processes(lambda _: os.write(1, b"working\\n") and time.sleep(600), [1], label="a model")
"""


def test_workers_end_with_a_run_that_is_killed(tmp_path):
    run = start(sys.executable, "-c", BUSY, cwd=tmp_path)
    assert run.stdout.readline() == "working\n"
    workers = psutil.Process(run.pid).children()
    assert len(workers) > 1
    run.kill()
    # It returns once no process holds the pipes, which is what Prefect's runner waits for.
    assert finish(run).returncode == -9
