"""Forecasts as Matplotlib figures, for notebooks and MLflow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import INTERVALS, series_names
from rollcast.forecasting.settings.validation import suggestion

DEFAULT_SERIES = 4
ACTUAL, FORECAST = "#26323f", "#1668b8"


def plot_forecasts(
    panel: Panel,
    numbers: dict[str, Floats],
    wanted: Sequence[str] | None,
    *,
    value_name: str,
    figure: Figure | None,
) -> Figure:
    """`numbers` are the forecast table's columns, each (series, horizon)."""
    names, horizon = series_names(panel.keys), numbers["forecast"].shape[1]
    if wanted:
        rows = [_row_named(name, names) for name in wanted]
    else:
        largest = np.argsort(-np.abs(numbers["forecast"]).sum(axis=1), kind="stable")
        rows = largest[: min(DEFAULT_SERIES, panel.live.sum())].tolist()
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    across = min(len(rows), 2)
    down = -(-len(rows) // across)
    figure.set_size_inches(11, 1.4 + 2.6 * down)
    figure.set_layout_engine("constrained")
    shown = slice(-max(5 * horizon, 2 * panel.season), None)
    future = panel.future(horizon)
    for position, row in enumerate(rows, start=1):
        axes = figure.add_subplot(down, across, position)
        dots: dict[str, Any] = {"marker": ".", "markersize": 3, "linewidth": 1.3}
        axes.plot(panel.periods[shown], panel.values[row, shown], ACTUAL, label="actual", **dots)
        axes.plot(future, numbers["forecast"][row], FORECAST, label="forecast", **dots)
        for (level, bounds), alpha in zip(INTERVALS.items(), (0.22, 0.12), strict=True):
            low, high = (numbers[name][row] for name in bounds)
            band: dict[str, Any] = {"color": FORECAST, "alpha": alpha, "linewidth": 0}
            axes.fill_between(future, low, high, label=f"{level}% interval", **band)
        axes.set_title(names.iloc[row], loc="left", parse_math=False)
        axes.set_ylabel(value_name, parse_math=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
        if isinstance(future, pd.DatetimeIndex):
            axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
            axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=4, frameon=False)
    return figure


def _row_named(name: str, names: pd.Series) -> int:
    if not (matches := names == name).any():
        known = names.tolist()
        remedy = suggestion(name, known) if len(known) <= 100 else f"One is {known[0]!r}."
        raise Refusal(f"There is no series {name!r}. {remedy}")
    return int(matches.argmax())
