"""Fit one model at every cutoff, and on all of the data."""

import logging
import time
import traceback
from concurrent.futures import BrokenExecutor, CancelledError
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.evaluation.windows import Windows, sample_rows
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.models.drivers import knowing_drivers
from rollcast.forecasting.models.protocol import Fitted, Model
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import one_blas_thread
from rollcast.forecasting.series.columns import BOUNDS
from rollcast.forecasting.series.drivers import as_planned
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.settings.credentials import in_one_line, redacted

log = logging.getLogger(__name__)

MAX_FAILED_SHARE = 0.5
LEAD_IN_SERIES = 200
BACKTEST_LEVELS = tuple(sorted([0.5, *BOUNDS.values()]))
# A broken executor has lost its workers. Publishing without their model would hide that.
NOT_THE_MODELS_FAULT = (Refusal, MemoryError, BrokenExecutor, CancelledError)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A trained model with its forecasts. NaN rows are series that it could not forecast.

    Attributes:
        backtest: (windows, series, horizon). Quantiles are at BACKTEST_LEVELS in single precision,
            and parts are left out.
        lead_in: The same for the lead-in, which holds only the series in `lead_in_rows`.
        future: (series, horizon), from `fitted`, which saw all of the data.
    """

    name: str
    fitted: Fitted
    backtest: Forecast
    lead_in: Forecast
    lead_in_rows: Ints
    future: Forecast
    seconds: float

    def spilled(self) -> "Candidate":
        return replace(self, backtest=self.backtest.spilled(), future=self.future.spilled())

    def past(self, rows: Ints) -> Forecast:
        """The lead-in and then the windows, for these rising rows."""
        scored, early = self.backtest[:, rows], len(self.lead_in.mean)
        past = _unknown(early + len(scored.mean), *scored.mean.shape[1:])
        past = _holding(past, np.s_[early:], scored)
        sampled = self.lead_in[:, np.isin(self.lead_in_rows, rows)]
        return _holding(past, np.s_[:early, np.isin(rows, self.lead_in_rows)], sampled)


@dataclass(frozen=True)
class FailedModel:
    name: str
    reason: str

    @classmethod
    def of(cls, name: str, error: Exception) -> "FailedModel":
        return cls(name, redacted(str(error)) if isinstance(error, Failure) else in_one_line(error))

    def finding(self) -> Finding:
        said = "{model} failed: {why}."
        return Finding.of("failed_model", 1, said, model=self.name, why=self.reason)


@one_blas_thread()
def train(
    name: str, model: Model, panel: Panel, windows: Windows, *, seed: int
) -> Candidate | FailedModel:
    """Backtest and fit. A model's own errors cost that model, not the run."""
    model = knowing_drivers(model, panel)
    try:
        needed = int(model.min_history(panel))
    except Exception as error:
        return FailedModel.of(name, error)
    eligible = panel.live & (panel.counts >= needed)
    if not eligible.any():
        return FailedModel(name, f"it needs {needed} observations, and no series has as many")
    started, lead_ins = time.perf_counter(), len(windows.lead_in)
    stops = (*windows.with_lead_in.cutoffs, panel.length)
    rows = sample_rows(panel, LEAD_IN_SERIES)
    lead_in = _unknown(lead_ins, len(rows), windows.horizon)
    past = _unknown(len(windows.cutoffs), len(panel), windows.horizon)
    for first in range(lead_ins + 1):
        window = first
        try:
            for fitted in model.fit_rolling(
                panel.evened(), stops[first:], horizon=windows.horizon, seed=seed
            ):
                seen = as_planned(panel, stops[window])
                if window < lead_ins:
                    sampled = fitted.forecast(seen.take(rows), windows.horizon)
                    lead_in = _holding(lead_in, window, sampled)
                elif window < len(stops) - 1:
                    past = _holding(past, window - lead_ins, fitted.forecast(seen, windows.horizon))
                else:
                    future = fitted.forecast(seen, windows.horizon)
                window += 1
            break
        except NOT_THE_MODELS_FAULT:
            raise
        except Exception as error:
            log.debug("%s failed: %s", name, redacted(traceback.format_exc()))
            # The lead-in has less history than a scored window, so a model may do without it.
            if window >= lead_ins:
                return FailedModel.of(name, error)
    failed = np.isnan(future.mean[eligible, 0])
    if failed.mean() > MAX_FAILED_SHARE:
        return FailedModel(name, f"no finite forecast for {failed.sum()} of {len(failed)} series")
    if not len(past.mean) and future.quantiles is not None:
        past = future.at_levels(BACKTEST_LEVELS)[None][:0]
    seconds = time.perf_counter() - started
    return Candidate(name, fitted, past, lead_in, rows, future, seconds).spilled()


def _unknown(*shape: int) -> Forecast:
    return Forecast(np.full(shape, np.nan))


def _holding(past: Forecast, place: Any, forecast: Forecast) -> Forecast:
    """`past`, with a forecast written into it. Only a model that has quantiles pays for them."""
    past.mean[place] = forecast.mean
    if forecast.quantiles is None:
        return past
    quantiles = past.quantiles
    if quantiles is None:
        quantiles = np.full((*past.mean.shape, len(BACKTEST_LEVELS)), np.nan, np.float32)
    for number, given in enumerate(map(forecast.quantile, BACKTEST_LEVELS)):
        fits = np.abs(given) < np.finfo(np.float32).max
        quantiles[..., number][place] = np.where(fits, given, np.nan)
    return Forecast(past.mean, quantiles, BACKTEST_LEVELS)
