"""Score values of one constant, on periods before those that the benchmarks report."""

import argparse
from ast import literal_eval
from importlib import import_module

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks.accuracy_scores import scores_of
from benchmarks.harness import markdown
from benchmarks.own import METHODS
from benchmarks.panels import NINE

ORIGINS = (1, 2)
# How many months before the end, and the factor on each.
DISTURBANCES = {"large order": {1: 2.5}, "lockdown": {11: 0.3, 10: 0.5, 9: 0.7, 8: 0.9}}


def scores() -> dict[str, float]:
    def scored(name: str, history: pd.DataFrame, actuals: pd.DataFrame) -> dict[str, float]:
        return scores_of(METHODS["rollcast"](history, NINE[name]), history, actuals, NINE[name])

    clean = pd.DataFrame(scored(n, *NINE[n].split(origin)) for n in NINE for origin in ORIGINS)
    found = {
        "MASE": gmean(clean["mase"]),
        "quantile loss": gmean(clean["quantile"]),
        "distance from 80%": np.abs(clean["coverage_80"] - 0.8).mean(),
    }
    history, actuals = NINE["aus_retail"].split(origin=3)
    ages = history.groupby("unique_id").cumcount(ascending=False) + 1
    for kind, factors in DISTURBANCES.items():
        disturbed = history.assign(y=history["y"] * ages.map(factors).fillna(1))
        found[f"MASE after a {kind}"] = scored("aus_retail", disturbed, actuals)["mase"]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "constant", help="inside rollcast.forecasting, as in evaluation.blend.SHARPNESS"
    )
    parser.add_argument("values", nargs="+", type=literal_eval)
    options = parser.parse_args()
    path, _, name = options.constant.rpartition(".")
    module, rows = import_module(f"rollcast.forecasting.{path}"), []
    if not hasattr(module, name):
        parser.error(f"{path} has no {name}")
    for value in options.values:
        setattr(module, name, value)
        rows.append({name: value} | scores())
    print(markdown(pd.DataFrame(rows)))


if __name__ == "__main__":
    main()
