"""Prediction intervals: a fixed prior, calibrated on backtest errors as far as they allow.

The expected size of an error is a log-linear function of the signs in `spread`. A bound lies
a quantile of error / expected size away from the forecast.
"""

from dataclasses import dataclass, replace

import numpy as np

from rollcast.forecasting.arrays import Floats, ratio
from rollcast.forecasting.evaluation.spread import spread_signs
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads
from rollcast.forecasting.series.forecast import Forecast

LEVELS = (0.1, 0.9, 0.025, 0.975)

# A row for all steps, one for how far into the first season, and one for how far beyond it.
# Fitted on the backtests of public panels, before the periods that the benchmarks report.
PRIOR_SLOPES = np.ravel(
    [
        [-0.09, -0.19, 0.05, 0.33, 0.23, -0.01, 0.96, 0.86, 0.36, -0.31],
        [0.18, -0.03, -0.12, 0.11, -0.08, -0.06, -0.06, 0.01, 0.14, -0.05],
        [0.50, -0.10, -0.16, 0.03, -0.08, -0.04, 0.17, 0.14, 0.29, -0.26],
    ]
)
# In the order of LEVELS, for regular series and for sparse ones.
PRIOR_QUANTILES = np.array([[-1.5, 1.6, -2.65, 2.85], [-1.2, 1.7, -1.7, 3.8]])
# The prior's pull on the intercept and on each slope: (however many errors there are, in errors).
INTERCEPT_PULL, SLOPE_PULL = (0.1, 10), (0.3, 60)
QUANTILE_PULL = 300
# The future is a little less like the backtest than the backtest is like itself.
MARGIN = 1.04
OUTLIER = 6
ROUNDS = 10
CHUNK_FORECASTS = 50_000


@dataclass(frozen=True, eq=False)
class Intervals:
    """Row 0 of each array is for regular series, and row 1 for sparse ones."""

    slopes: Floats
    quantiles: Floats

    @classmethod
    def learn(cls, backtest: Floats, windows: Windows, panel: Panel) -> "Intervals":
        """From (windows, series, horizon) forecasts, and the errors that `panel` holds."""
        rows = windows.sample(panel)
        sample, points = panel.take(rows), backtest[:, rows]
        errors = windows.actuals(sample) - points
        signs = np.zeros((*errors.shape, len(PRIOR_SLOPES)))
        for window, cutoff in enumerate(windows.cutoffs):
            if cutoff < panel.length:
                size, signs[window] = spread_signs(points[window], sample.until(cutoff))
                errors[window] = ratio(errors[window], size)
        groups = []
        for sparse in (False, True):
            known = np.isfinite(errors) & (sample.sparse == sparse)[:, None]
            # Errors of one forecast resemble each other, so they count as fewer.
            evidence = known.sum() / np.sqrt(windows.horizon)
            groups.append(_calibrated(errors[known], signs[known], evidence, sparse=sparse))
        return cls(*map(np.stack, zip(*groups, strict=True)))

    def around(self, forecast: Forecast, panel: Panel) -> Forecast:
        """A forecast made at the end of `panel`, with quantiles."""
        point = forecast.mean
        parts = chunks(len(panel), max(CHUNK_FORECASTS // point.shape[1], 1))
        bounds = map_threads(lambda rows: self._bounds(point[rows], panel.take(rows)), parts)
        rising = np.moveaxis(np.concatenate(bounds, axis=1)[np.argsort(LEVELS)], 0, -1)
        return replace(forecast, quantiles=rising, levels=tuple(sorted(LEVELS)))

    def _bounds(self, point: Floats, panel: Panel) -> Floats:
        group = panel.sparse.astype(int)
        size, signs = spread_signs(point, panel)
        spread = MARGIN * size * np.exp(np.einsum("shk,sk->sh", signs, self.slopes[group]))
        distance = self.quantiles[group].T[..., None] * spread
        # Errors are symmetric in the square root of a positive series, so they lean upward.
        room = 2 * (np.abs(point) + spread)
        leaning = np.maximum(distance, -room)
        leaning += np.nan_to_num(ratio(leaning**2, 2 * room))
        distance = np.where((panel.never_negative & ~panel.sparse)[:, None], leaning, distance)
        bounds = np.maximum(point + distance, panel.floor[:, None])
        # Well below its smallest demand, a sparse series can only be zero.
        smallest = np.where(panel.values > 0, panel.values, np.inf).min(axis=1, keepdims=True)
        return np.where(panel.sparse[:, None] & (distance < 0) & (2 * bounds < smallest), 0, bounds)


def _calibrated(
    errors: Floats, signs: Floats, evidence: float, *, sparse: bool
) -> tuple[Floats, Floats]:
    """Slopes by ridge-penalised gamma regression, then quantiles of what is left."""
    slopes, prior = PRIOR_SLOPES.copy(), PRIOR_QUANTILES[int(sparse)]
    if not len(errors):
        return slopes, prior
    pulls = np.array([INTERCEPT_PULL, *[SLOPE_PULL] * (len(slopes) - 1)]) @ (1, 1 / evidence)
    curvature = signs.T @ signs / len(errors) + np.diag(pulls)
    for _ in range(ROUNDS):
        surprise = np.minimum(np.abs(errors) * np.exp(-signs @ slopes), OUTLIER) - 1
        gradient = signs.T @ surprise / len(errors) - pulls * (slopes - PRIOR_SLOPES)
        slopes += np.linalg.solve(curvature, gradient) / max(1 + surprise.mean(), 1)
    seen = np.quantile(errors * np.exp(-signs @ slopes), LEVELS)
    trust = evidence / (evidence + QUANTILE_PULL)
    if not sparse:
        # Series share their good and bad years, so the backtest's lean may not last.
        seen, trust = (3 * seen - seen[[1, 0, 3, 2]]) / 4, trust / 2
    quantiles = trust * seen + (1 - trust) * prior
    return slopes, np.where(prior < 0, np.minimum(quantiles, 0), np.maximum(quantiles, 0))
