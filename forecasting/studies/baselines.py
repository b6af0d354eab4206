"""Single RNN, LSTM and GRU networks as Raubitzek and Neubauer (2021) built them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.tidy import tidy_settings, tidy_table
from rollcast.forecasting.library.calls import forecast
from rollcast.forecasting.models.ensemble.design import Design
from rollcast.forecasting.studies.holdout import (
    PROTOCOLS,
    Holdout,
    Protocol,
    check_seed,
    read_holdouts,
)

CELLS = ("lstm", "gru", "rnn")
MAX_SEEDS = 100
# The paper leaves these open. One setting serves every series and cell.
NETWORK = Design(
    widths=(16, 16), updates=(1000, 1000), steps=3, batch=8, learning_rate=0.01, decay=0.003
)


@dataclass(frozen=True, eq=False)
class Baseline:
    """One model's forecasts in the series' units, with a row for each seed.

    Attributes:
        train: One step ahead from true values, up to the end of the training part. None for a
            model that has no fitted values.
        test: The same, through the test part.
        step: Through the test part, with forecasts fed back.
    """

    model: str
    protocol: Protocol
    train: Floats | None
    test: Floats
    step: Floats


@dataclass(frozen=True, eq=False)
class BaselinesPlan:
    holdouts: list[Holdout]
    design: Design
    seed: int


def plan_study(
    files: Sequence[Path], *, seeds: int = 5, value: str | None = None, seed: int = 0
) -> BaselinesPlan:
    """Read the series, and refuse what the study cannot run."""
    if not 1 <= seeds <= MAX_SEEDS:
        raise Refusal(f"The study cannot use {seeds} seeds. Give from 1 to {MAX_SEEDS}.")
    design = NETWORK.model_copy(update={"members": seeds})
    return BaselinesPlan(read_holdouts(files, value=value), design, check_seed(seed))


def run_baselines(holdout: Holdout, design: Design, *, seed: int) -> list[Baseline]:
    """Each cell under each protocol, then the references. The design's members are the seeds."""
    return [
        _network(holdout, design.model_copy(update={"cell": cell}), protocol, seed)
        for protocol in PROTOCOLS
        for cell in CELLS
    ] + _references(holdout, seed)


def _network(holdout: Holdout, design: Design, protocol: Protocol, seed: int) -> Baseline:
    from rollcast.forecasting.models.ensemble.members import train_members

    cut = holdout.cut
    scaling = holdout.scaling(protocol, cut)
    scaled = scaling.apply(holdout.filled)
    window = min(max(holdout.panel.season, 4), cut // 2)
    networks = train_members(design, scaled[:, :cut], windows=(window, window), seed=seed)
    single = networks.continue_curves(sliding_window_view(scaled[0, :-1], window), 1)[..., 0]
    fed_back = networks.continue_curves(scaled[:, :cut], holdout.panel.length - cut)[:, 0]
    train, test = np.hsplit(scaling.undo(single, start=window), [cut - window])
    return Baseline(design.cell, protocol, train, test, scaling.undo(fed_back, start=cut))


def _references(holdout: Holdout, seed: int) -> list[Baseline]:
    """Seasonal naive, and Rollcast's default line-up trained once on the training part."""
    panel, cut = holdout.panel, holdout.cut
    horizon, first = panel.length - cut, min(panel.season, cut - 1)
    single = np.hstack([holdout.seasonal_naive(stop, 1) for stop in range(first, panel.length)])
    train, test = np.hsplit(single[None], [cut - first])
    step = holdout.seasonal_naive(cut, horizon)[None]

    past = panel.until(cut)
    result = forecast(tidy_table(past), **tidy_settings(past), horizon=horizon, seed=seed)
    later = [
        replace(result.panel, values=panel.values[:, :stop]) for stop in range(cut, panel.length)
    ]
    ahead = pd.concat(result.forecaster.predict(known, 1) for known in later)
    default = (table["forecast"].to_numpy()[None] for table in (ahead, result.table))
    return [
        Baseline("seasonal_naive", "no_peeking", train, test, step),
        Baseline("rollcast", "no_peeking", None, *default),
    ]


def score_baselines(holdout: Holdout, baselines: list[Baseline]) -> pd.DataFrame:
    """Train, test and step RMSE: the mean over seeds, and the standard deviation as `_sd`."""
    rows = []
    for baseline in baselines:
        row: dict[str, str | float] = {
            "series": holdout.name,
            "protocol": baseline.protocol,
            "model": baseline.model,
        }
        for part in ("train", "test", "step"):
            if (forecasts := getattr(baseline, part)) is not None:
                start = holdout.cut - forecasts.shape[1] if part == "train" else holdout.cut
                errors = pd.Series(holdout.rmse(forecasts, start=start))
                row |= {part: errors.mean(), f"{part}_sd": errors.std()}
        rows.append(row)
    return pd.DataFrame(rows)


def plot_baselines(holdout: Holdout, baselines: list[Baseline]) -> Figure:
    """Each model's forecast through the test part, as the mean over its seeds."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    periods = holdout.panel.periods
    for axes, protocol in zip(figure.subplots(2, sharex=True), PROTOCOLS, strict=True):
        axes.plot(periods, holdout.panel.values[0], color="0.7", linewidth=2.5, label="actual")
        for baseline in baselines:
            if baseline.protocol == protocol:
                path = baseline.step.mean(axis=0)
                axes.plot(periods[holdout.cut :], path, linewidth=1, label=baseline.model)
        axes.set_title(f"protocol: {protocol}")
        axes.legend(loc="upper left", ncols=3)
    figure.suptitle(holdout.name, parse_math=False)
    return figure
