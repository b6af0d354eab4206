"""Time and memory to read a tidy CSV, against pandas with the pyarrow engine plus date parsing.

python -m benchmarks.reading [--rows 10000000] [--repeats 3]
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import put_in_docs
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.settings.data import DataSettings

MONTHS = 100


def write_table(path: Path, rows: int) -> None:
    series = rows // MONTHS
    items = pa.array([f"SKU-{number:07}" for number in range(series)])
    months = pa.array(pd.date_range("2015-01-01", periods=MONTHS, freq="MS").strftime("%Y-%m-%d"))
    table = {
        "item": items.take(np.arange(series).repeat(MONTHS)),
        "month": months.take(np.tile(np.arange(MONTHS), series)),
        "sales": np.random.default_rng(0).gamma(4, 100, series * MONTHS).round(2),
    }
    pyarrow.csv.write_csv(
        pa.table(table), path, pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")
    )


def with_pandas(path: Path) -> int:
    table = pd.read_csv(path, engine="pyarrow")
    table["month"] = pd.to_datetime(table["month"])
    return len(table)


def with_rollcast(path: Path) -> int:
    return int(ingest(DataSettings(data=str(path))).panel.counts.sum())


def measure(read: Callable[[Path], int], path: Path, rows: int) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and the megabytes added to the process's peak."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    wall, cpu = time.perf_counter(), time.process_time()
    if read(path) != rows:
        raise SystemExit(f"{read.__name__} lost rows.")
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    return wall, cpu, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) / 1024


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    lines = [
        "| rows | Rollcast s | pandas s | ratio | CPU ratio | Rollcast MB | pandas MB |",
        "|--:" * 7 + "|",
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "sales.csv"
        for share in (4, 2, 1):
            rows = options.rows // share // MONTHS * MONTHS
            in_new_process(write_table, path, rows)
            # Taking turns, and the best of each, keeps other load out of the ratio.
            turns = [
                [in_new_process(measure, read, path, rows) for read in (with_rollcast, with_pandas)]
                for _ in range(options.repeats)
            ]
            ours, theirs = np.min(turns, axis=0)
            wall, cpu, _ = ours / theirs.clip(1e-9)
            lines.append(
                f"| {rows:,} | {ours[0]:.2f} | {theirs[0]:.2f} | {wall:.2f} | {cpu:.2f} "
                f"| {ours[2]:,.0f} | {theirs[2]:,.0f} |"
            )
    print(table := "\n".join(lines))
    put_in_docs(reading=table)


if __name__ == "__main__":
    main()
