"""Time and peak memory of a default forecast of each workload, through each interface."""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.meter import SIZES, Cost, measured, print_heading, print_row, watched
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


def served_run(server: Served, project: Path) -> Cost:
    """From the request to the flow's end, with the memory of `serve` and both of its servers."""
    wanted = {"flows": "retrain", "deployments": project.parent.name}
    filters = {kind: {"name": {"any_": [name]}} for kind, name in wanted.items()}
    (deployment,) = server.post("deployments/filter", **filters)
    run = server.post(
        f"deployments/{deployment['id']}/create_flow_run", parameters={"force": True}
    )["id"]
    with ThreadPoolExecutor() as pool:
        ending = pool.submit(server.ending, run)
        cost = watched(psutil.Process(server.process.pid), lambda: not ending.done())
    if ending.result()["name"] != "Published":
        sys.exit(f"{project} was not published: {ending.result()['message']}")
    return cost


def main() -> None:
    workloads = {workload.__name__: workload for workload in WORKLOADS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(workloads))
    chosen = [workloads[name] for name in parser.parse_args().names]
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        variables = {DATABASE_VARIABLE: f"sqlite:///{root / DATABASE}"}
        variables["ROLLCAST_WORKSPACE"] = str(root / "forecasts")
        # The first run creates both stores and compiles the kernels, which a user pays once.
        measured(root, ROLLCAST, "run", long_hourly(root, 1)["data"], **variables)
        projects, costs = [], {}
        for workload in chosen:
            for times in SIZES:
                (folder := root / f"{workload.__name__}_{times}").mkdir()
                projects.append(file := write_project(folder, workload(folder, times)))
                costs[workload, times] = [
                    measured(root, *command, str(file), **variables)
                    for command in ((sys.executable, "-c", _PYTHON), (ROLLCAST, "run"))
                ]
        ways = ("Python", "command", "served")
        print_heading("usual size", *(f"{way}, {unit}" for way in ways for unit in ("s", "GB")))
        with served(root, *projects, **variables) as server:
            for sizes, project in zip(costs.values(), projects, strict=True):
                sizes.append(served_run(server, project))
    for workload in chosen:
        print_row(str(workload.__doc__), *zip(*(costs[workload, t] for t in SIZES), strict=True))


if __name__ == "__main__":
    main()
