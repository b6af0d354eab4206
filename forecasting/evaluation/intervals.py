"""Prediction intervals, calibrated on backtest errors."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation.metrics import seasonal_scale, window_scales
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel

BOUNDS = {"lo_80": 0.1, "hi_80": 0.9, "lo_95": 0.025, "hi_95": 0.975}


@dataclass(frozen=True, eq=False)
class Intervals:
    quantiles: Floats

    @classmethod
    def learn(cls, backtest: Floats, windows: Windows, panel: Panel) -> "Intervals":
        """From (windows, series, horizon) forecasts, and the errors that `panel` holds."""
        errors = np.abs(windows.actuals(panel) - backtest) / window_scales(panel, windows)
        errors = errors[np.isfinite(errors)]
        spread = errors.mean() if errors.size else 1.0
        return cls(1.25 * spread * ndtri(list(BOUNDS.values())))

    def bounds(self, point: Floats, panel: Panel) -> dict[str, Floats]:
        """Each of BOUNDS around the (series, horizon) forecasts made at the end of `panel`."""
        scale = np.nan_to_num(seasonal_scale(panel.values, season=panel.season))[:, None]
        floor = np.where(panel.never_negative, 0, -np.inf)[:, None]
        return {
            name: np.maximum(point + quantile * scale, floor)
            for name, quantile in zip(BOUNDS, self.quantiles, strict=True)
        }
