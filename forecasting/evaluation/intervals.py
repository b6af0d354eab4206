"""Quantiles around any forecast: those of the pre-trained network, calibrated on the backtest.

The network is the guide. It knows how uncertain a history like this one is, and how skewed.
"""

from dataclasses import dataclass, replace

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads
from rollcast.forecasting.series.columns import NARROW
from rollcast.forecasting.series.forecast import Forecast, interval_levels, normal_scores

# One window can ask for at most this much more width. A shock is over, and says little of the next.
MOST_WIDENING = 1.2
# Each of these halves the trust in the backtest.
FEW_ERRORS, FEW_WINDOWS = 80, 1
CHUNK_FORECASTS = 20_000


@dataclass(frozen=True, eq=False)
class Intervals:
    """`stretch` multiplies distances from the median: for regular series, and for sparse ones."""

    stretch: Floats

    @classmethod
    def learn(cls, means: Floats, guides: Forecast, windows: Windows, panel: Panel) -> "Intervals":
        """From (windows, series, horizon) forecasts, and the errors that `panel` holds."""
        rows = windows.sample(panel)
        sample = panel.take(rows)
        actuals, asked = windows.actuals(sample), []
        for window, cutoff in enumerate(windows.cutoffs):
            if cutoff < panel.length:
                past = sample.until(cutoff)
                median, distances = _shape(means[window, rows], guides[window][rows], past)
                errors = actuals[window] - median
                asked.append(
                    [
                        _best_stretch(errors[kind], distances[kind], guides.levels)
                        for kind in (~sample.sparse, sample.sparse)
                    ]
                )
        logs, evidence = np.reshape(asked, (-1, 2, 2)).transpose(2, 0, 1)
        trust = evidence / (evidence + FEW_ERRORS)
        logs = np.minimum(logs, np.log(MOST_WIDENING))
        return cls(np.exp((trust * logs).sum(axis=0) / (trust.sum(axis=0) + FEW_WINDOWS)))

    def around(self, forecast: Forecast, guide: Forecast | None, panel: Panel) -> Forecast:
        """A forecast made at the end of `panel`, with quantiles at the guide's levels."""
        assert guide is not None
        levels, (low, high) = np.array(guide.levels), interval_levels(NARROW)
        quantiles = np.empty((*forecast.mean.shape, len(levels)))

        def fill(rows: slice) -> None:
            mean, part = forecast.mean[rows], panel.take(rows)
            median, distances = _shape(mean, guide[rows], part)
            stretch = self.stretch[part.sparse.astype(int), None, None]
            # A quantile of zero stays there.
            stretch = np.where(median[..., None] + distances == 0, 1, stretch)
            values = np.maximum(median[..., None] + stretch * distances, part.floor[:, None, None])
            # A rare sale can lift the mean past the 90% quantile. Planners expect it inside.
            least = np.where(levels >= high, mean[..., None], -np.inf)
            quantiles[rows] = values.clip(least, np.where(levels <= low, mean[..., None], np.inf))

        map_threads(fill, chunks(len(panel), max(CHUNK_FORECASTS // forecast.mean.shape[1], 1)))
        return replace(forecast, quantiles=quantiles, levels=guide.levels)


def _shape(mean: Floats, guide: Forecast, panel: Panel) -> tuple[Floats, Floats]:
    """The median that goes with this mean, and how far each quantile lies from it.

    The further the mean is from the guide's, the less sure it is. A sparse series keeps its zeros.
    """
    assert guide.quantiles is not None
    median, gap = guide.quantile(0.5), mean - guide.mean
    distances = guide.quantiles - median[..., None]
    scores = normal_scores(guide.levels)
    widened = np.sign(scores) * np.hypot(distances, scores * gap[..., None])
    factor = np.nan_to_num(ratio(mean, guide.mean), nan=1)
    scaled = panel.sparse[:, None] & (factor < 2)
    return (
        np.where(scaled, median * factor, median + gap),
        np.where(scaled[..., None], distances * np.maximum(factor, 0)[..., None], widened),
    )


def _best_stretch(
    errors: Floats, distances: Floats, levels: tuple[float, ...]
) -> tuple[float, float]:
    """The logarithm of the stretch with the least quantile loss, and the evidence for it.

    That stretch is a weighted quantile of error / distance. Each series counts alike.
    """
    sizes = np.abs(distances)
    weights = ratio(sizes, observed_mean(sizes, axis=(1, 2))[:, None, None])
    ratios = ratio(errors[..., None], distances)
    known = np.isfinite(ratios) & (weights > 0)
    if not known.any():
        return 0, 0
    inside = np.broadcast_to(np.maximum(levels, np.subtract(1, levels)), known.shape)[known]
    share = np.average(inside, weights=weights[known])
    best = np.quantile(ratios[known], share, weights=weights[known], method="inverted_cdf")
    # Errors of one forecast resemble each other, so they count as fewer.
    return np.log(max(best, 1e-3)), known.any(axis=2).sum() / np.sqrt(errors.shape[1])
