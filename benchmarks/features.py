"""Time and peak memory of a default forecast of each workload, through each interface."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.meter import SIZES, Cost, measured, record, watched
from benchmarks.workloads import DATABASE, DATABASE_VARIABLE, WORKLOADS, long_hourly, write_project
from tests.deployments.served import Served, served
from tests.processes import ROLLCAST

_PYTHON = """
import sys, tomllib
from rollcast.forecasting import forecast
options = tomllib.load(open(sys.argv[1], "rb"))
options.pop("publish_env", None)
forecast(options.pop("data", None), **options).leaderboard
"""


def served_run(server: Served, name: str, flow: str = "retrain") -> Cost:
    """From the request to the flow's end, with the memory of `serve` and both of its servers."""
    wanted = {"flows": flow, "deployments": name}
    filters = {kind: {"name": {"any_": [title]}} for kind, title in wanted.items()}
    (deployment,) = server.post("deployments/filter", **filters)
    run = server.post(f"deployments/{deployment['id']}/create_flow_run")["id"]
    with ThreadPoolExecutor() as pool:
        ending = pool.submit(server.ending, run)
        cost = watched(psutil.Process(server.process.pid), lambda: not ending.done())
    if ending.result()["name"] not in ("Published", "Evaluated", "Restored"):
        sys.exit(f"{flow} of {name}: {ending.result()['message']}")
    return cost


def main() -> None:
    workloads = {workload.__name__: workload for workload in WORKLOADS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(workloads))
    names = parser.parse_args().names
    ways = ("Python", "command", "served")
    headings = ["usual size", *(f"{way}, {unit}" for way in ways for unit in ("s", "GB"))]
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        variables = {DATABASE_VARIABLE: f"sqlite:///{root / DATABASE}"}
        variables["ROLLCAST_WORKSPACE"] = str(root / "forecasts")
        # The first run creates both stores and compiles the kernels, which a user pays once.
        measured(root, ROLLCAST, "run", long_hourly(root, 1)["data"], **variables)
        for name in names:
            python, command, files = [], [], {}
            for times in SIZES:
                (folder := root / f"{name}_{times}").mkdir()
                file = str(write_project(folder, workloads[name](folder, times)))
                python.append(measured(root, sys.executable, "-c", _PYTHON, file, **variables))
                # Under another name, so that the served run is a first publication too.
                other = f"--name={folder.name}_command"
                command.append(measured(root, ROLLCAST, "run", file, other, **variables))
                files[folder.name] = file
            with served(root, *files.values(), **variables) as server:
                flows = [served_run(server, project) for project in files]
            record("features", headings, str(workloads[name].__doc__), python, command, flows)


if __name__ == "__main__":
    main()
