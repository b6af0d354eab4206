"""Wall time and peak memory of whole processes."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

from tests.processes import clean_environment

SIZES = (1, 10)


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def watched(process: psutil.Process, running: Callable[[], bool]) -> Cost:
    """Until `running` is false. Memory is that of the process and its descendants together."""
    started, peak = time.perf_counter(), 0
    while running():
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    return Cost(time.perf_counter() - started, peak / 1e9)


def measured(folder: Path, *command: str, **variables: str) -> Cost:
    """A command from start to exit."""
    with TemporaryFile("w+") as output:
        environment = clean_environment(**variables)
        process = psutil.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=subprocess.STDOUT
        )
        cost = watched(process, lambda: process.poll() is None)
        if process.returncode:
            output.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{output.read()}")
    return cost


def print_heading(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n|---|{'--:|' * (len(titles) - 1)}")


def print_row(title: str, *pairs: Sequence[Cost]) -> None:
    """Each pair is a cost at the usual size and at ten times that."""
    cells = [
        f"{small.seconds:.1f} → {large.seconds:.1f} | {small.gigabytes:.1f} → {large.gigabytes:.1f}"
        for small, large in pairs
    ]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)
