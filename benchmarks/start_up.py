"""`rollcast run` on one series: against an empty Prefect flow, and first against later runs."""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.harness import markdown, put_in_docs
from benchmarks.meter import measured
from benchmarks.workloads import sales, tidy
from rollcast.deployments.environment import DEFAULTS
from tests.processes import ROLLCAST

EMPTY_FLOW = """
from prefect import flow

@flow
def nothing():
    pass

nothing()
"""
REPEATS = 3


def empty_flow(folder: Path) -> float:
    """As Rollcast runs Prefect, without telemetry. Creating the store may take its server long."""
    variables = DEFAULTS | {
        "PREFECT_HOME": str(folder / "prefect"),
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300",
    }
    (folder / "empty.py").write_text(EMPTY_FLOW)
    return measured(folder, sys.executable, "empty.py", **variables).seconds


def caches(folder: Path) -> dict[str, str]:
    return {"NUMBA_CACHE_DIR": str(folder / "numba"), "MPLCONFIGDIR": str(folder / "matplotlib")}


def run(folder: Path) -> float:
    """Forced, or a later run would find nothing new, and neither train nor publish."""
    publications = folder / "forecasts" / "sales" / "publications"
    before = len(list(publications.glob("[0-9]*")))
    tidy(sales(1, 144)).to_csv(folder / "sales.csv", index=False)
    seconds = measured(folder, ROLLCAST, "run", "sales.csv", "--force", **caches(folder)).seconds
    if len(list(publications.glob("[0-9]*"))) != before + 1:
        sys.exit("The run published nothing.")
    return seconds


def main() -> None:
    with TemporaryDirectory() as one, TemporaryDirectory() as other:
        by_make, by_pip = Path(one), Path(other)
        compiling = measured(
            by_make, sys.executable, "-m", "rollcast.deployments.compiling", **caches(by_make)
        ).seconds
        first, uncompiled = run(by_make), run(by_pip)
        empty_flow(by_make)
        # In turns, so that a change in the machine's load falls on both.
        pairs = [(empty_flow(by_make), run(by_make)) for _ in range(REPEATS)]
    empty, warm = map(median, zip(*pairs, strict=True))
    rows = [
        ("an empty Prefect flow", empty, ""),
        ("a later run", warm, f"{warm / empty:.2f} times the empty flow"),
        ("the first run after `make install`", first, f"{first / warm:.2f} times a later run"),
        (
            "the first run after `pip install`",
            uncompiled,
            f"{uncompiled / warm:.2f} times a later run",
        ),
        ("compiling, in `make install`", compiling, ""),
    ]
    text = markdown(pd.DataFrame(rows, columns=["what is timed", "seconds", "ratio"]), digits=3)
    print(text)
    put_in_docs(start_up=text)


if __name__ == "__main__":
    main()
