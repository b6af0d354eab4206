"""Fit one model at every cutoff, and on all of the data."""

import logging
import time
from concurrent.futures import BrokenExecutor, CancelledError
from dataclasses import dataclass

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.evaluation.windows import Windows, sample_rows
from rollcast.forecasting.models.drivers import knowing_drivers
from rollcast.forecasting.models.protocol import Fitted, Model
from rollcast.forecasting.panel import Panel

log = logging.getLogger(__name__)

MAX_FAILED_SHARE = 0.5
LEAD_IN_SERIES = 200
# A broken executor has lost its workers. Publishing without their model would hide that.
_NOT_THE_MODELS_FAULT = (Refusal, MemoryError, BrokenExecutor, CancelledError)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A trained model with its forecasts. NaN rows are series that it could not forecast.

    Attributes:
        past: (lead-in and windows, series, horizon). The lead-in holds a sample of the series.
        future: (series, horizon), from `fitted`, which saw all of the data.
    """

    name: str
    fitted: Fitted
    past: Floats
    lead_ins: int
    future: Floats
    seconds: float

    @property
    def backtest(self) -> Floats:
        return self.past[self.lead_ins :]


@dataclass(frozen=True)
class FailedModel:
    name: str
    reason: str


def train(
    name: str, model: Model, panel: Panel, windows: Windows, *, seed: int
) -> Candidate | FailedModel:
    """Backtest and fit. A model's own errors cost that model, not the run."""
    model = knowing_drivers(model, panel)
    needed = model.min_history(panel)
    eligible = panel.live & (panel.counts >= needed)
    if not eligible.any():
        return FailedModel(name, f"it needs {needed} observations, and no series has as many")
    started, lead_ins = time.perf_counter(), len(windows.lead_in)
    stops = (*windows.with_lead_in.cutoffs, panel.length)
    forecasts = np.full((len(stops), len(panel), windows.horizon), np.nan)
    for first in range(lead_ins + 1):
        window = first
        try:
            for fitted in model.fit_rolling(
                panel, stops[first:], horizon=windows.horizon, seed=seed
            ):
                seen = panel.until(stops[window])
                if window < lead_ins:
                    rows = sample_rows(panel, LEAD_IN_SERIES)
                    forecasts[window, rows] = fitted.predict(seen.take(rows), windows.horizon)
                else:
                    forecasts[window] = fitted.predict(seen, windows.horizon)
                window += 1
            break
        except _NOT_THE_MODELS_FAULT:
            raise
        except Exception as error:
            log.debug("%s failed", name, exc_info=True)
            # The lead-in has less history than a scored window, so a model may do without it.
            if window >= lead_ins:
                return FailedModel(name, f"{type(error).__name__}: {error}")
    failed = np.isnan(forecasts[-1, eligible, 0])
    if failed.mean() > MAX_FAILED_SHARE:
        return FailedModel(name, f"no finite forecast for {failed.sum()} of {len(failed)} series")
    seconds = time.perf_counter() - started
    return Candidate(name, fitted, forecasts[:-1], lead_ins, forecasts[-1], seconds)
