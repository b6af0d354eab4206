"""A monthly run with every planning feature, against the same run with none.

python -m benchmarks.planning_cost [--series 100000] [--models ets,theta]

Each is a process of its own that reads Parquet, trains, and writes a publication after an earlier
one. Both have a promotion driver, without which there would be no parts to tell apart.
"""

import argparse
import json
import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import ROOT, markdown, put_in_docs
from benchmarks.meter import measured
from rollcast.forecasting import forecast
from rollcast.forecasting.publishing.contents import write_contents
from tests.panels import seasonal_values

HISTORY, HORIZON = 60, 12
MONTHS = pd.date_range("2020-01-01", periods=HISTORY + HORIZON, freq="MS")
PLAIN = {"keys": "item", "time": "month", "value": "sales", "drivers": "promotion"}


def write_project(folder: Path, series: int) -> dict[str, object]:
    """One series in a hundred has each kind of event, and each of two kinds of override."""
    rng, items = np.random.default_rng(0), np.array([f"item {n:06}" for n in range(series)])
    promotion, in_stock = rng.random((2, series, len(MONTHS))) < [[[0.15]], [[0.98]]]
    sales = seasonal_values(series, len(MONTHS), noise=8) * (1 + 0.3 * promotion) * in_stock
    sales[:, HISTORY:] = np.nan
    columns = {"sales": sales.round(), "promotion": promotion * 1, "in_stock": in_stock * 1}
    table = pd.DataFrame({"item": items.repeat(len(MONTHS)), "month": np.tile(MONTHS, series)})
    table.assign(**{k: v.ravel() for k, v in columns.items()}).to_parquet(folder / "sales.parquet")
    some = [items[start::100] for start in range(8)]
    files = {
        "events": [
            {"item": some[0], "kind": "exclude", "from": "2023-03", "to": "2023-05"},
            {"item": some[1] + " new", "kind": "launch", "from": "2025-03", "like": some[1]},
            {"item": some[2], "kind": "launch", "from": "2024-06", "like": some[1]},
            {"item": some[3] + " new", "kind": "replaces", "from": "2025-06", "like": some[3]},
            {"item": some[4], "kind": "end", "from": "2024-10"},
            {"item": some[5], "kind": "cap", "from": "2025-01", "value": 120},
        ],
        "overrides": [
            {"item": some[6], "period": "2025-02", "to": "2025-04", "change": "+10%"},
            {"item": some[7], "period": "2025 Q3", "value": 400},
        ],
        "budget": [{"item": items, "period": "2025", "value": 1500}],
    }
    for name, lines in files.items():
        pd.concat(map(pd.DataFrame, lines)).to_csv(folder / f"{name}.csv", index=False)
    paths = {name: str(folder / f"{name}.csv") for name in files}
    return paths | {"available": "in_stock", "quantiles": [0.5, 0.975], "lead_time": 3}


def publish(folder: Path, name: str, options: dict[str, object], *earlier: Path) -> None:
    (folder / name).mkdir()
    result = forecast(folder / "sales.parquet", **PLAIN | options)
    write_contents(folder / name, result, name=name, earlier=earlier)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=100_000)
    parser.add_argument("--models")
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.one:
        folder, name, options = arguments.one
        publish(Path(folder), name, json.loads(options), Path(folder, f"before {name}"))
        return
    with TemporaryDirectory() as scratch:
        runs, costs = {"plain": {}, "planned": write_project(Path(scratch), arguments.series)}, []
        for name, options in runs.items():
            before = options | {"models": "naive", "windows": 1, "as_of": "2024-11"}
            publish(Path(scratch), f"before {name}", before)
            given = json.dumps(options | {"models": arguments.models})
            used = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
            command = "-m", "benchmarks.planning_cost", "--one", scratch, name, given
            cost = measured(ROOT, sys.executable, *command)
            costs.append([*cost, resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - used])
    table = pd.DataFrame(costs, list(runs), ["seconds", "GB", "CPU seconds"])
    table.loc["ratio"] = table.loc["planned"] / table.loc["plain"]
    print(text := markdown(table.reset_index(names=f"{arguments.series:,} series"), 3))
    if not arguments.models:
        put_in_docs(everything_on=text)


if __name__ == "__main__":
    main()
