"""Wall time and peak memory of whole processes."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

from benchmarks.harness import in_docs, put_in_docs
from tests.processes import clean_environment

SIZES = (1, 10)


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


def watched(process: psutil.Process, running: Callable[[], bool]) -> Cost:
    """Until `running` is false. Memory is that of the process and its descendants together."""
    started, peak, family = time.perf_counter(), 0, [process]
    for tick in takewhile(lambda _: running(), count()):
        with suppress(psutil.NoSuchProcess):
            # Listing them at every tick would take a tenth of a core from what is measured.
            if tick % 10 == 0:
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


def record(table: str, headings: Sequence[str], title: str, *pairs: Sequence[Cost]) -> None:
    """Print a row, and put it in that table of the manual, whose other rows stay.

    Each pair is a cost at the usual size and at ten times that.
    """
    cells = [
        f"{small.seconds:.1f} → {large.seconds:.1f} | {small.gigabytes:.1f} → {large.gigabytes:.1f}"
        for small, large in pairs
    ]
    print(row := f"| {title} | {' | '.join(cells)} |", flush=True)
    rows = {line.split(" | ")[0]: line for line in [*in_docs(table).splitlines()[2:], row]}
    head = [f"| {' | '.join(headings)} |", f"|---|{'--:|' * (len(headings) - 1)}"]
    put_in_docs(**{table: "\n".join([*head, *rows.values()])})
