"""Forecast benchmark panels with a peer. Runs in the peers' own environment, on one thread."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.panels import CASES, SEASONS, Case

CHRONOS = "amazon/chronos-2"
BOUNDS = {"lo_95": 0.025, "lo_80": 0.1, "hi_80": 0.9, "hi_95": 0.975}
QUANTILES = sorted([0.5, *BOUNDS.values()])
Peer = Callable[[pd.DataFrame, Case], pd.DataFrame]


def _statsforecast(model: str, history: pd.DataFrame, case: Case) -> pd.DataFrame:
    from statsforecast import StatsForecast, models

    peer = getattr(models, model)(season_length=SEASONS[case.step], alias="forecast")
    runner = StatsForecast([peer], freq=case.step, fallback_model=models.Naive())
    table = runner.forecast(df=history, h=case.horizon, level=[80, 95])
    return table.rename(columns=lambda c: c.removeprefix("forecast-").replace("-", "_"))


@cache
def _chronos_pipeline() -> Any:
    from chronos import Chronos2Pipeline

    return Chronos2Pipeline.from_pretrained(CHRONOS, device_map="cpu")


def _with_our_names(table: pd.DataFrame, point: str) -> pd.DataFrame:
    return table.rename(columns={point: "forecast"} | {str(q): k for k, q in BOUNDS.items()})


def _chronos(history: pd.DataFrame, case: Case) -> pd.DataFrame:
    table = _chronos_pipeline().predict_df(
        history,
        prediction_length=case.horizon,
        quantile_levels=QUANTILES,
        id_column="unique_id",
        timestamp_column="ds",
        target="y",
    )
    return _with_our_names(table, "predictions")


def _autogluon(history: pd.DataFrame, case: Case) -> pd.DataFrame:
    from autogluon.timeseries import TimeSeriesDataFrame, TimeSeriesPredictor

    data = TimeSeriesDataFrame.from_data_frame(history, "unique_id", "ds")
    members: dict[str, dict[str, Any]] = {
        **{name: {"n_jobs": 1} for name in ("SeasonalNaive", "ETS", "Theta")},
        **{name: {} for name in ("RecursiveTabular", "DirectTabular")},
        "Chronos2": {"model_path": CHRONOS},
    }
    with tempfile.TemporaryDirectory() as folder:
        predictor = TimeSeriesPredictor(
            target="y",
            prediction_length=case.horizon,
            eval_metric="MASE",
            quantile_levels=QUANTILES,
            path=folder,
            verbosity=0,
        ).fit(data, hyperparameters=members)
        # AutoGluon skips a member that fails, which would flatter us.
        if failed := set(members) - set(predictor.model_names()):
            raise RuntimeError(f"AutoGluon could not train {sorted(failed)}")
        table = pd.DataFrame(predictor.predict(data))
    return _with_our_names(table.rename_axis(["unique_id", "ds"]).reset_index(), "mean")


PEERS: dict[str, Peer] = {
    "seasonal_naive": partial(_statsforecast, "SeasonalNaive"),
    "autoets": partial(_statsforecast, "AutoETS"),
    "theta": partial(_statsforecast, "DynamicOptimizedTheta"),
    "chronos2": _chronos,
    "autogluon": _autogluon,
}


def record(method: Peer, name: str, path: Path) -> None:
    """Forecast one panel, and keep the table with the seconds that it took."""
    history, _ = CASES[name].split()
    wall, cpu = time.perf_counter(), time.process_time()
    table = method(history, CASES[name])
    seconds = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
    path.parent.mkdir(parents=True, exist_ok=True)
    table[["unique_id", "ds", "forecast", *BOUNDS]].assign(**seconds).to_parquet(path)
    print(path.parent.name, path.stem, f"{seconds['seconds']:.1f} s", flush=True)


def warm_up(method: Peer) -> None:
    """Imports, compilation and loading weights are not part of anyone's time."""
    for name in ("page_views_daily", "aus_retail"):
        method(CASES[name].split(origin=1)[0], CASES[name])


def main(methods: dict[str, Peer]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=methods)
    parser.add_argument("folder", type=Path)
    parser.add_argument("panels", nargs="+", choices=CASES)
    options = parser.parse_args()
    warm_up(methods[options.peer])
    for name in options.panels:
        path = options.folder / options.peer / f"{name}.parquet"
        record(methods[options.peer], name, path)


if __name__ == "__main__":
    main(PEERS)
