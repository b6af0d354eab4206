"""Weights for the models, from their backtests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.evaluation.metrics import window_scales
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel

# A model with 3% more error gets half the weight. Fitting the weights outright did worse.
SHARPNESS = 24
# Errors at which half of that sharpness is reached: a few say little.
HALF_EVIDENCE = 50
# No one series decides: where the typical scaled error is above this, all are scaled down to it.
ERROR_LIMIT = 10


@dataclass(frozen=True, eq=False)
class Blend:
    """Regular and sparse series each have (models,) weights that sum to one.

    They are NaN until there are errors to learn from. The forecast is then the models' median.
    """

    regular: Floats
    sparse: Floats

    @classmethod
    def learn(cls, backtests: Sequence[Floats], windows: Windows, panel: Panel) -> "Blend":
        """From each model's (windows, series, horizon) forecasts, and the errors in `panel`."""
        if len(backtests) == 1:
            return cls(np.ones(1), np.ones(1))
        rows = windows.sample(panel)
        sample = panel.take(rows)
        forecasts = np.stack([backtest[:, rows] for backtest in backtests])
        errors = (forecasts - windows.actuals(sample)) / window_scales(sample, windows)
        # Absolute error would reward a forecast of zero for a sparse series.
        regular = _weights(errors[:, :, ~sample.sparse], power=1)
        sparse = _weights(errors[:, :, sample.sparse], power=2)
        return cls(regular, sparse)

    def weights(self, panel: Panel) -> Floats:
        """(models, series)."""
        return np.where(panel.sparse, self.sparse[:, None], self.regular[:, None])

    def combine(self, forecasts: Sequence[Floats], panel: Panel) -> Floats:
        """Each model's (series, horizon) into one. NaN where no model has a forecast."""
        usable = ~np.isnan([forecast[:, 0] for forecast in forecasts])
        weights = self.weights(panel) * usable
        shares = ratio(weights, weights.sum(axis=0))[..., None]
        blended = np.zeros_like(forecasts[0])
        for share, forecast in zip(shares, forecasts, strict=True):
            blended += share * np.nan_to_num(forecast)
        unweighted = np.isnan(blended[:, 0]) & usable.any(axis=0)
        blended[unweighted] = np.nanmedian([forecast[unweighted] for forecast in forecasts], axis=0)
        return blended


def _weights(errors: Floats, *, power: int) -> Floats:
    """From scaled errors, (models, windows, series, horizon)."""
    count = (~np.isnan(errors)).any(axis=0).sum()
    if not count:
        return np.full(len(errors), np.nan)
    losses = observed_mean(np.abs(errors) ** power, axis=3) ** (1 / power)
    losses = losses[:, (~np.isnan(losses)).any(axis=0)]
    # Where a model has no forecast it counts as typical, so that it gains nothing by abstaining.
    typical = np.nanmedian(losses, axis=0)
    losses = np.where(np.isnan(losses), typical, losses)
    losses *= np.minimum(1, ERROR_LIMIT / (typical + 1e-12))
    mean = losses.mean(axis=1) + 1e-9
    weights = (mean.min() / mean) ** (SHARPNESS * count / (count + HALF_EVIDENCE))
    return weights / weights.sum()
