"""Weights for the models, from their backtests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.evaluation.metrics import window_scales
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel


@dataclass(frozen=True, eq=False)
class Blend:
    """`weights` is (models,) and sums to one."""

    weights: Floats

    @classmethod
    def learn(cls, backtests: Sequence[Floats], windows: Windows, panel: Panel) -> "Blend":
        """From each model's (windows, series, horizon) forecasts, and the errors in `panel`."""
        actuals, scales = windows.actuals(panel), window_scales(panel, windows)
        errors = np.array([observed_mean(np.abs(b - actuals) / scales) for b in backtests])
        weights = (np.nan_to_num(errors, nan=1.0) + 1e-6) ** -4
        return cls(weights / weights.sum())

    def combine(self, forecasts: Sequence[Floats], panel: Panel) -> Floats:
        """Each model's (series, horizon) into one. NaN where no model has a forecast."""
        stacked = np.stack(forecasts)
        weights = self.weights[:, None, None] * ~np.isnan(stacked)
        return ratio((weights * np.nan_to_num(stacked)).sum(axis=0), weights.sum(axis=0))
