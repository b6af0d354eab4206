"""Remove the season, train an LSTM on what is left, put the season back, and evaluate.

Run: python examples/drug_sales.py FILE [--out drug_sales.png]
FILE holds one monthly series. docs/models.md says where to get the anti-diabetic drug sales.
"""

import argparse

import numpy as np
from matplotlib.figure import Figure

from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.models.catalog import build
from rollcast.forecasting.settings.data import DataSettings

HELD_OUT = 24


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--out", default="drug_sales.png")
    options = parser.parse_args()
    whole = ingest(DataSettings(data=options.file)).panel
    history, actual = whole.until(whole.length - HELD_OUT), whole.values[0, -HELD_OUT:]

    # The stages that this model runs, one at a time. Without guides, the LSTM works alone.
    model = build({"name": "multiplicative+lstm", "guides": []})
    adjusted, factor, term = model.adjust(history, HELD_OUT)
    fitted = model.inner.fit(adjusted, horizon=HELD_OUT)
    unseasonal = fitted.predict(adjusted, HELD_OUT)
    forecasts = {
        "LSTM": factor * unseasonal + term,
        "seasonal naive": build("seasonal_naive").fit(history).predict(history, HELD_OUT),
    }

    figure = Figure(figsize=(10, 10), layout="constrained")
    data, season, rest, result = figure.subplots(4)
    past, future = history.periods, history.future(HELD_OUT)
    data.plot(past, history.values[0])
    data.set_title("History")
    season.plot(past, history.values[0] / adjusted.values[0])
    season.set_title("Seasonal factors")
    rest.plot(past, adjusted.values[0], future, unseasonal[0])
    rest.set_title("Trend and remainder, continued by the LSTM")
    result.plot(future, actual, color="black", label="actual")
    for name, forecast in forecasts.items():
        rmse = np.sqrt(np.nanmean((forecast - actual) ** 2))
        result.plot(future, forecast[0], label=name)
        print(f"{name} RMSE: {rmse:.2f}")
    result.set_title(f"The season put back, over the {HELD_OUT} months held out")
    result.legend()
    figure.savefig(options.out)
    print(f"Plots: {options.out}")


if __name__ == "__main__":
    main()
