"""RMSSE on the last 12 months of the car parts, against statsforecast's intermittent models."""

import argparse

import numpy as np
import pandas as pd

from benchmarks.harness import ask_peer, markdown, put_in_docs
from benchmarks.panels import CASES
from rollcast.forecasting import forecast

OURS = {"default": None, "imapa": ["imapa"], "tsb": ["tsb"], "croston": ["croston"]}


def wide(table: pd.DataFrame) -> np.ndarray:
    """The first three columns are series, period and value."""
    series, period, value = table.columns[:3]
    return table.pivot(index=series, columns=period, values=value).to_numpy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--origin", type=int, default=0, help="Whole years before the last.")
    case = CASES["carparts"]
    history, future = case.split(origin := parser.parse_args().origin)
    past, actuals = wide(history), wide(future)
    columns = {"keys": "unique_id", "time": "ds", "value": "y"}
    forecasts = {
        f"Rollcast {name}": wide(forecast(history, horizon=case.horizon, models=m, **columns).table)
        for name, m in OURS.items()
    }
    for name, rates in ask_peer("benchmarks.intermittent_peer", past.tolist()).items():
        forecasts[f"statsforecast {name}"] = np.array(rates)[:, None]
    scale = np.mean(np.diff(past) ** 2, axis=1)
    rows = []
    for name, predicted in forecasts.items():
        errors = predicted - actuals
        squared = np.mean(errors**2, axis=1)
        rmsse = np.sqrt(squared[scale > 0] / scale[scale > 0]).mean()
        rows.append((name, rmsse, np.sqrt(squared.mean()), f"{errors.sum() / actuals.sum():+.1%}"))
    table = pd.DataFrame(rows, columns=["model", "RMSSE", "RMSE", "bias"])
    print(text := markdown(table.sort_values("RMSSE")))
    if not origin:
        put_in_docs(intermittent=text)


if __name__ == "__main__":
    main()
