"""Real processes for tests, and waiting for what they do."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

ROLLCAST = str(Path(sys.executable).with_name("rollcast"))
DEADLINE = 300


def clean_environment(**variables):
    """As in a new user's shell, whatever other tests have set."""
    ours = ("PREFECT", "MLFLOW", "ROLLCAST", "DO_NOT_TRACK")
    return {k: v for k, v in os.environ.items() if not k.startswith(ours)} | variables


def installed(program, *folders):
    """The program's path. Without it the test is skipped, or fails in CI."""
    found = shutil.which(program, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if found is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")
    return Path(found)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def start(*command, cwd, **variables):
    return subprocess.Popen(
        [str(word) for word in command],
        cwd=cwd,
        env=clean_environment(**variables),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    try:
        out, err = process.communicate(timeout=DEADLINE)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def rollcast(*arguments, cwd, **variables):
    return finish(start(ROLLCAST, *arguments, cwd=cwd, **variables))


def eventually(look, what):
    """The first true value that `look` gives."""
    deadline = time.monotonic() + DEADLINE
    while not (found := look()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.5)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def listening_addresses(processes):
    connections = (one for process in processes for one in process.net_connections("tcp"))
    return {one.laddr.ip for one in connections if one.status == psutil.CONN_LISTEN}
