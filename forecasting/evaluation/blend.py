"""Weights for the models, from their backtests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.evaluation.metrics import of_means, score, window_scales
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import Forecast

# After four windows, 2% more error about halves a weight. Fitting weights outright did worse.
SHARPNESS = 64
# Few errors say little, and so do few windows, as series share their good and bad years.
# Each of these halves the sharpness.
FEW_ERRORS, FEW_WINDOWS = 100, 4
# A surprise that every model missed is scaled down to this, or it would drown their differences.
SHARED_MISS_LIMIT = 5
OUTGROWN_RELEVANCE = 0.1


@dataclass(frozen=True, eq=False)
class Blend:
    """Regular and sparse series each have (models,) weights that sum to one.

    Until there are errors to learn from, and for a young series, the models' median stands in.
    """

    regular: Floats
    sparse: Floats

    @classmethod
    def learn(cls, backtests: Sequence[Floats], windows: Windows, sample: Panel) -> "Blend":
        """From each model's (windows, series, horizon) forecasts, and the errors in `sample`."""
        if len(backtests) == 1:
            return cls(np.ones(1), np.ones(1))
        forecasts = np.stack(backtests)
        actuals, scales = windows.actuals(sample), window_scales(sample, windows)
        if windows.metric:
            weights = _weights_by(of_means(windows.metric), forecasts, actuals, scales)
            return cls(weights, weights)
        errors = (forecasts - actuals) / scales
        relevance, sparse = _relevance(sample, windows), sample.sparse
        # Absolute error would reward a forecast of zero for a sparse series.
        return cls(
            _weights(errors[:, :, ~sparse], relevance[:, ~sparse], power=1),
            _weights(errors[:, :, sparse], relevance[:, sparse], power=2),
        )

    def weights(self, panel: Panel) -> Floats:
        """(models, series)."""
        weights = np.where(panel.sparse, self.sparse[:, None], self.regular[:, None])
        return np.where(panel.counts < panel.maturity, np.nan, weights)

    def combine(self, forecasts: Sequence[Forecast], panel: Panel) -> Forecast:
        """Each model's (series, horizon) into one. NaN where no model has a forecast."""
        means = [forecast.mean for forecast in forecasts]
        usable = ~np.isnan([mean[:, 0] for mean in means])
        weights = self.weights(panel) * usable
        shares = ratio(weights, weights.sum(axis=0))[..., None]
        blended = np.zeros_like(means[0])
        for share, mean in zip(shares, means, strict=True):
            blended += share * np.nan_to_num(mean)
        unweighted = np.isnan(blended[:, 0]) & usable.any(axis=0)
        blended[unweighted] = np.nanmedian([mean[unweighted] for mean in means], axis=0)
        return Forecast(blended)


def _relevance(panel: Panel, windows: Windows) -> Floats:
    """(windows, series). Errors made before a season could be learnt say little once it can."""
    counts = np.reshape([panel.until(c).counts for c in windows.cutoffs], (-1, len(panel)))
    outgrown = (counts < 2 * panel.season) & (panel.counts >= 2 * panel.season)
    return np.where(outgrown, OUTGROWN_RELEVANCE, 1.0)


def _weights(errors: Floats, relevance: Floats, *, power: int) -> Floats:
    """From scaled errors, (models, windows, series, horizon)."""
    count = (~np.isnan(errors)).any(axis=0).sum()
    if not count:
        return np.full(len(errors), np.nan)
    sizes = np.abs(errors)
    sizes /= np.maximum(np.fmin.reduce(sizes, axis=0) / SHARED_MISS_LIMIT, 1)
    losses = observed_mean(sizes**power, axis=3) ** (1 / power)
    scored = (~np.isnan(losses)).any(axis=0)
    losses = losses[:, scored]
    # Where a model has no forecast it counts as typical, so that it gains nothing by abstaining.
    losses = np.where(np.isnan(losses), np.nanmedian(losses, axis=0), losses)
    return _sharpened(losses @ relevance[scored] + 1e-9, count, scored.any(axis=1).sum())


def _weights_by(metric: str, forecasts: Floats, actuals: Floats, scales: Floats) -> Floats:
    """By the leaderboard's own score, from (models, windows, series, horizon) forecasts."""
    scored = np.asarray(~np.isnan(forecasts - actuals).all(axis=0))
    if not scored.any():
        return np.full(len(forecasts), np.nan)
    made, scales = forecasts[:, scored], np.broadcast_to(scales, scored.shape)[scored]
    # Where a model has no forecast it counts as typical, so that it gains nothing by abstaining.
    misses = np.abs(made - actuals[scored])
    made = np.where(np.isnan(made), actuals[scored] + np.nanmedian(misses, axis=0), made)
    losses = score(made, np.broadcast_to(actuals[scored], made.shape), scales, axis=-1)[metric]
    return _sharpened(losses + np.finfo(float).tiny, scored.sum(), scored.any(axis=(1, 2)).sum())


def _sharpened(losses: Floats, errors: int, windows: int) -> Floats:
    """The more errors and windows there are, the more a small lead counts."""
    evidence = errors / (errors + FEW_ERRORS) * windows / (windows + FEW_WINDOWS)
    weights = (losses.min() / losses) ** (SHARPNESS * evidence)
    return weights / weights.sum()
