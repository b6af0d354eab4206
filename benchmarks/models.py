"""Every model's accuracy and CPU time at its defaults, on the same few monthly series."""

import argparse
import os
import time
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd
from joblib import parallel_config
from threadpoolctl import threadpool_limits

from benchmarks.harness import markdown, put_in_docs
from benchmarks.panels import CASES
from rollcast.forecasting.evaluation.metrics import score, seasonal_scale
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.models.catalog import MODELS, WRAPPERS, build
from rollcast.forecasting.settings.data import DataSettings

SERIES = ("airline", "antidiabetic_drugs", "champagne", "nottingham_temperature", "quebec_cars")
HORIZON = 12
# Left to choose these for itself, TBATS takes minutes.
OPTIONS = {"tbats": {"box_cox": True, "trend": True, "damped": False, "arma": False}}


def cpu_seconds() -> float:
    """With finished child processes, because Prophet fits in one."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*")
    chosen = parser.parse_args().models
    installed = [
        name for name, model in MODELS.items() if not model.extra or find_spec(model.extra)
    ]
    table = pd.concat(CASES[name].load() for name in SERIES)
    whole = ingest(DataSettings(keys=["unique_id"], time=["ds"], value="y"), table).panel
    panel, actuals = whole.until(whole.length - HORIZON), whole.values[:, -HORIZON:]
    scales = seasonal_scale(panel.values, season=panel.season)[:, None]
    # Loading TensorFlow would make the first network pass for a slow one, which runs only once.
    import_module("rollcast.forecasting.models.recurrent.backend")
    rows = []
    for name in chosen or [*installed, *(f"{wrapper}+ets" for wrapper in WRAPPERS)]:
        model, seconds = build({"name": name, **OPTIONS.get(name, {})}), np.inf
        with parallel_config(backend="sequential"), threadpool_limits(1):
            # A quick model runs twice, so that imports and compilation do not count.
            for _ in range(2):
                # A panel remembers the work that models share, so each run gets a new one.
                fresh, started = replace(panel), cpu_seconds()
                forecasts = model.fit(fresh, horizon=HORIZON).predict(fresh, HORIZON)
                if (seconds := cpu_seconds() - started) > 15:
                    break
        scores = score(forecasts, actuals, scales)
        rows.append(
            (f"`{name}`", float(scores["mase"]), f"{scores['smape']:.1%}", f"{seconds:.3f}")
        )
    print(
        text := markdown(pd.DataFrame(rows, columns=["model", "MASE", "sMAPE", "CPU seconds"]), 3)
    )
    if not chosen:
        put_in_docs(models=text)


if __name__ == "__main__":
    main()
