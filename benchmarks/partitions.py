"""Time to read a partitioned Parquet folder, against pyarrow's own for the same columns.

python -m benchmarks.partitions [--rows 10000000] [--repeats 3]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from benchmarks.harness import markdown, put_in_docs
from benchmarks.reading import MONTHS, in_new_process, measure
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.ingest.sources import read_source
from rollcast.forecasting.settings.data import DataSettings

STORES = 100
NAMED = {"time": ["month"], "keys": ["store", "item"], "value": "sales"}


def write_folder(folder: Path, rows: int, partition: str) -> None:
    """A hundred files. The column `cost` is not needed."""
    items = rows // STORES // MONTHS
    store, item, month = np.indices((STORES, items, MONTHS)).reshape(3, -1)
    generator = np.random.default_rng(0)
    table = {
        "store": pa.array([f"Store {number}" for number in range(STORES)]).take(store),
        "item": pa.array([f"SKU-{number:07}" for number in range(items)]).take(item),
        "month": pa.array(pd.date_range("2015-01-01", periods=MONTHS, freq="MS").date).take(month),
        "sales": generator.gamma(4, 100, rows).round(2),
        "cost": generator.gamma(4, 60, rows).round(2),
    }
    pyarrow.parquet.write_to_dataset(
        pa.table(table), folder, [partition], min_rows_per_group=rows // STORES
    )


def with_pyarrow(folder: Path) -> int:
    return len(pyarrow.parquet.read_table(folder, columns=["store", "item", "month", "sales"]))


def to_table(folder: Path) -> int:
    return len(read_source(DataSettings(data=str(folder), **NAMED)))


def to_panel(folder: Path, **named: object) -> int:
    return int(ingest(DataSettings(data=str(folder), **named)).panel.counts.sum())


READERS = {
    "pyarrow, to a table": with_pyarrow,
    "Rollcast, to a table": to_table,
    "Rollcast, to a checked panel": partial(to_panel, **NAMED),
    "the same, given only --value": partial(to_panel, value="sales"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    rows, lines = options.rows // (STORES * MONTHS) * STORES * MONTHS, []
    for partition in ("month", "store"):
        with tempfile.TemporaryDirectory() as name:
            in_new_process(write_folder, Path(name), rows, partition)
            # Taking turns, and the best of each, keeps other load out of the ratio.
            turns = [
                [in_new_process(measure, read, Path(name), rows) for read in READERS.values()]
                for _ in range(options.repeats)
            ]
        best = np.min(turns, axis=0)
        for reader, (wall, cpu, _) in zip(READERS, best, strict=True):
            lines.append((partition, reader, wall, wall / best[0, 0], cpu / best[0, 1]))
    columns = ["partitioned by", "reader", "seconds", "ratio", "CPU ratio"]
    print(table := markdown(pd.DataFrame(lines, columns=columns), digits=3))
    put_in_docs(partitions=table)


if __name__ == "__main__":
    main()
