"""Time and memory of the defaults on generated daily sales with three drivers, at several sizes.

30,000 series is the size of the M5 competition.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import markdown, put_in_docs
from benchmarks.meter import measured

DAYS, HORIZON, STORES = 1_826, 28, 10
FORECAST = """
from rollcast.forecasting import forecast
forecast("sales.parquet", time="day", keys="store,item", value="units", drivers="price,promo,event")
"""


def _store(store: int, items: int) -> pa.Table:
    """Five years of counts, most of them sparse, and a plan for four weeks."""
    rng, days = np.random.default_rng(store), pd.date_range("2019-01-01", periods=DAYS + HORIZON)
    shape, weeks = (items, len(days)), np.arange(len(days)) // 7
    promo = (rng.random(shape) < 0.1)[:, weeks]
    cut = 1 - 0.2 * (rng.random(shape) < 0.1)[:, weeks]
    event = np.broadcast_to(rng.random(len(days)) < 0.05, shape)
    rate = rng.lognormal(0, 1, (items, 1)) * (1 + 0.3 * (days.day_of_week.to_numpy() >= 5))
    units = rng.poisson(rate * 1.5**promo * cut**-2 * 1.2**event).astype(np.float32)
    units[:, DAYS:] = np.nan
    columns = {
        "store": np.full(units.size, store, np.int8),
        "item": np.arange(items, dtype=np.int32).repeat(len(days)),
        "day": np.tile(days.to_numpy("M8[D]"), items),
        "units": pa.array(units.ravel(), from_pandas=True),
        "price": (rng.uniform(1, 10, (items, 1)) * cut).round(2).ravel(),
        "promo": promo.ravel(),
        "event": event.ravel(),
    }
    return pa.table(columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", type=int, nargs="*", default=[30_000])
    rows = []
    for series in parser.parse_args().series:
        with TemporaryDirectory() as folder:
            with pq.ParquetWriter(Path(folder, "sales.parquet"), _store(0, 1).schema) as file:
                for store in range(STORES):
                    file.write_table(_store(store, series // STORES))
            cost = measured(Path(folder), sys.executable, "-c", FORECAST)
        rows.append((f"{series:,}", *cost))
    print(table := markdown(pd.DataFrame(rows, columns=["series", "seconds", "GB"]), digits=3))
    put_in_docs(daily_scale=table)


if __name__ == "__main__":
    main()
