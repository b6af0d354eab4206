import os
import sys

import psutil

from tests.processes import finish, start

BUSY = """
import os, time
from rollcast.forecasting.parallel import map_processes
map_processes(lambda _: os.write(1, b"working\\n") and time.sleep(600), [1], label="a model")
"""
TWO_THREADS = """
from concurrent.futures import ThreadPoolExecutor
import numpy, threadpoolctl
from rollcast.forecasting.parallel import map_threads

def most(_):
    return max(library["num_threads"] for library in threadpoolctl.threadpool_info())

first = map_threads(most, [0])
second = ThreadPoolExecutor().submit(map_threads, most, [0]).result()
print(*first, *second, most(0))
"""


def test_the_matrix_library_has_one_thread_under_ours_whichever_thread_asks(tmp_path):
    run = start(sys.executable, "-c", TWO_THREADS, cwd=tmp_path, OPENBLAS_NUM_THREADS="2")
    assert run.communicate()[0].split() == ["1", "1", str(min(len(os.sched_getaffinity(0)), 2))]


def test_workers_end_with_a_run_that_is_killed(tmp_path):
    run = start(sys.executable, "-c", BUSY, cwd=tmp_path)
    assert run.stdout.readline() == "working\n"
    workers = psutil.Process(run.pid).children()
    assert len(workers) > 1
    run.kill()
    # It returns once no process holds the pipes, which is what Prefect's runner waits for.
    assert finish(run).returncode == -9
