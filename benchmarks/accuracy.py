"""Run Rollcast and its peers on the public panels, and rebuild the tables in docs/benchmarks.md."""

import argparse
import os
import subprocess
import sys

from benchmarks.accuracy_report import write_docs
from benchmarks.accuracy_scores import RESULTS, keep_scores
from benchmarks.harness import ONE_THREAD, ROOT, on_one_core, peers_python
from benchmarks.own import METHODS
from benchmarks.panels import CASES, NINE, SMALL

PANELS = {
    "seasonal_naive": NINE,
    "theta": NINE,
    "autoets": CASES,
    "autogluon": NINE,
    "chronos2": NINE | SMALL,
    "rollcast": CASES,
    "rollcast_ets": NINE,
    "rollcast_zero_shot": NINE,
}


def run(method: str) -> None:
    python, module = (sys.executable, "own") if method in METHODS else (peers_python(), "peers")
    command = [python, "-m", f"benchmarks.{module}", method, RESULTS, *PANELS[method]]
    with on_one_core():
        subprocess.run(command, cwd=ROOT, env=os.environ | ONE_THREAD, check=True)
    keep_scores(method, PANELS[method])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="*", choices=PANELS, default=PANELS, help="keep the others' last scores"
    )
    for method in parser.parse_args().only:
        run(method)
    write_docs()


if __name__ == "__main__":
    main()
