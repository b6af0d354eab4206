"""Time and peak memory of `rollcast run` at defaults, on ever more monthly series of 120 points."""

import argparse
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.harness import put_in_docs
from benchmarks.meter import measured
from rollcast.forecasting.ingest.tidy import tidy_table
from tests.deployments.projects import prefect_rows
from tests.panels import panel_of, seasonal_values
from tests.processes import ROLLCAST


def write_series(count: int, path: Path) -> None:
    sizes = np.random.default_rng(count).lognormal(0, 1, (count, 1))
    values = sizes * seasonal_values(series=count, length=120, noise=8.0)
    tidy_table(panel_of(values.round(2))).to_parquet(path, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[10_000, 100_000])
    sizes = parser.parse_args().sizes
    rows = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # The first run creates both stores and compiles the kernels, which a user pays once.
        for count in (20, *sizes):
            write_series(count, folder / f"s{count}.parquet")
            pa.default_memory_pool().release_unused()
            seconds, peak = measured(folder, ROLLCAST, "run", f"s{count}.parquet")
            tasks = prefect_rows(folder, "SELECT count(*) FROM task_run")[0][0]
            rows.append((count, seconds, peak, tasks))
    lines = ["| series | seconds | against the first | peak GB | Prefect tasks |", "|--:" * 5 + "|"]
    for before, (count, seconds, peak, tasks) in pairwise(rows):
        ratio = seconds / rows[1][1]
        lines.append(
            f"| {count:,} | {seconds:.0f} | {ratio:.1f} | {peak:.2f} | {tasks - before[3]} |"
        )
    print(table := "\n".join(lines))
    put_in_docs(scale=table)


if __name__ == "__main__":
    main()
