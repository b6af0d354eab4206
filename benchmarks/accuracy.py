"""Run Rollcast and its peers on the public panels, and rebuild the tables in docs/benchmarks.md."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.accuracy_report import RESULTS, write_docs
from benchmarks.harness import ONE_THREAD, ROOT, peers_python
from benchmarks.meter import measured
from benchmarks.own import METHODS, SEEDS
from benchmarks.panels import CASES, NINE, SMALL
from tests.processes import ROLLCAST

# Each method's panels at the reported origin. Some also run the nine at two earlier ones.
PANELS = {
    "seasonal_naive": NINE,
    "theta": NINE,
    "autoets": CASES,
    "chronos2": NINE | SMALL,
    "autogluon": NINE,
    **dict.fromkeys(SEEDS, CASES),
    "rollcast_ets": NINE,
    "rollcast_two_cores": NINE,
}
THREE_ORIGINS = ("chronos2", "rollcast_seed0")
COMMAND = "command"


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Processes started inside inherit the limit, whatever library makes their threads."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def run(method: str) -> None:
    python, module = (sys.executable, "own") if method in METHODS else (peers_python(), "peers")
    origins = [PANELS[method], NINE, NINE] if method in THREE_ORIGINS else [PANELS[method]]
    with on_cores(2 if method == "rollcast_two_cores" else 1):
        for origin, panels in enumerate(origins):
            command = [python, "-m", f"benchmarks.{module}", method, RESULTS, *panels]
            subprocess.run(
                [*command, f"--origin={origin}"], cwd=ROOT, env=os.environ | ONE_THREAD, check=True
            )


def time_command() -> None:
    """`rollcast run` on M3 monthly, in a workspace that has published a month before."""
    case = NINE["m3_monthly"]
    history, _ = case.split()
    months, seconds = sorted(set(history["ds"])), {}
    with tempfile.TemporaryDirectory() as name:
        for cores, last in zip((2, 1, 2), months[-3:], strict=True):
            history[history["ds"] <= last].to_csv(Path(name, "m3.csv"), index=False)
            with on_cores(cores):
                cost = measured(Path(name), ROLLCAST, "run", "m3.csv", f"--horizon={case.horizon}")
            seconds[cores] = cost.seconds
    (RESULTS / f"{COMMAND}.json").write_text(json.dumps(seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    steps = [*PANELS, COMMAND]
    parser.add_argument(
        "--only", nargs="*", choices=steps, default=steps, help="keep the others' last results"
    )
    for step in parser.parse_args().only:
        time_command() if step == COMMAND else run(step)
    write_docs()


if __name__ == "__main__":
    main()
