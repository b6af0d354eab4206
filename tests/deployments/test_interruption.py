import signal
import sys

import psutil

from tests.processes import eventually, finish, has_ended, start

STUCK = """
import subprocess, threading, time
from rollcast.deployments import interruption
interruption.GRACE_SECONDS = 0
interruption.end_promptly_on_signal()
threading.Thread(target=time.sleep, args=[3600]).start()
print(subprocess.Popen(["sleep", "3600"]).pid, flush=True)
time.sleep(3600)
"""


def test_ctrl_c_does_not_wait_for_training_and_leaves_no_worker(tmp_path):
    run = start(sys.executable, "-c", STUCK, cwd=tmp_path)
    worker = psutil.Process(int(run.stdout.readline()))
    run.send_signal(signal.SIGINT)
    assert finish(run).returncode == 130
    eventually(lambda: has_ended(worker), "the worker to end")
