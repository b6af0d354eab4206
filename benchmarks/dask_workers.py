"""ARIMA on a real Dask scheduler, with one one-thread worker and with two."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import markdown, put_in_docs
from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation.backtest import Candidate
from rollcast.forecasting.evaluation.windows import plan_windows
from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.panel import Panel
from rollcast.tasks.cluster import cluster, train_on_cluster
from tests.dask_scheduler import dask_scheduler
from tests.panels import panel_of, seasonal_values


def arima(panel: Panel) -> Floats:
    windows = plan_windows(panel, horizon=4, count=1)
    trained = train_on_cluster("arima", build("arima"), panel, windows, seed=0)
    assert isinstance(trained, Candidate), trained
    return trained.future.mean


def timed(panel: Panel, workers: int) -> tuple[float, Floats]:
    with (
        tempfile.TemporaryDirectory() as folder,
        dask_scheduler(Path(folder), workers=workers) as address,
        cluster(address),
    ):
        # Workers import their libraries on first use.
        arima(panel.take(slice(6)))
        started = time.perf_counter()
        forecasts = arima(panel)
        return time.perf_counter() - started, forecasts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=500)
    series = parser.parse_args().series
    panel = panel_of(seasonal_values(series=series, length=32, season=4), "quarterly")
    (alone, expected), (paired, forecasts) = timed(panel, 1), timed(panel, 2)
    row = {
        "series": series,
        "one worker, s": alone,
        "two workers, s": paired,
        "speed-up": alone / paired,
        "equal forecasts": "yes" if np.array_equal(expected, forecasts, equal_nan=True) else "NO",
    }
    print(table := markdown(pd.DataFrame([row]), digits=3))
    put_in_docs(dask_workers=table)


if __name__ == "__main__":
    main()
