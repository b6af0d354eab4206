"""Forecast benchmark panels with Rollcast, backtest and intervals included."""

from functools import partial
from typing import Any

import pandas as pd

from benchmarks.panels import Case
from benchmarks.peers import Peer, main
from rollcast.forecasting import forecast


def _rollcast(history: pd.DataFrame, case: Case, **options: Any) -> pd.DataFrame:
    table = forecast(history, horizon=case.horizon, **options).table
    return table.rename(columns={"period": "ds"}).assign(
        # A key that never changes is no key, so a lone series comes back without it.
        unique_id=table.get("unique_id", history["unique_id"].iloc[0])
    )


METHODS: dict[str, Peer] = {
    "rollcast": _rollcast,
    "rollcast_ets": partial(_rollcast, models="ets"),
    "rollcast_zero_shot": partial(_rollcast, models=[{"name": "pretrained", "fine_tune": False}]),
}

if __name__ == "__main__":
    main(METHODS)
