"""The few cases in which the network's own outputs are not taken as they are."""

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean
from rollcast.forecasting.models.pretrained.network import MIDDLE
from rollcast.forecasting.panel import MIN_MATURITY

# Of a series' average. Less than this, with a median of zero, is closed or discontinued.
NEGLIGIBLE = 0.1
# Times the best period so far. Explosive growth ends, and a forecast beyond this is a guess.
MOST_GROWTH = 8


def corrected(outputs: Floats, history: Floats, siblings: Floats) -> tuple[Floats, Floats]:
    """The mean and the quantiles, from outputs in the series' own units."""
    return _exact(*_without_boom(outputs[..., -1], outputs[..., :-1], history, siblings), history)


def _without_boom(
    mean: Floats, quantiles: Floats, history: Floats, siblings: Floats
) -> tuple[Floats, Floats]:
    """Simulated launches mostly ramp up, but a real first sale is as often a one-off.

    So a series that has only just begun to sell gets its median, and at most its best period,
    raised by its siblings' season. Any other gets at most MOST_GROWTH times that.
    """
    begun = np.logical_or.accumulate(np.nan_to_num(history) != 0, axis=1) & ~np.isnan(history)
    best = np.fmax.reduce(history, axis=1, keepdims=True)
    never_negative = (best > 0) & ~(history < 0).any(axis=1, keepdims=True)
    new = (begun.sum(axis=1, keepdims=True) < MIN_MATURITY) & never_negative
    season = siblings[:, np.arange(mean.shape[1]) % siblings.shape[1]] - siblings[:, -1:]
    best = best * np.exp(np.fmax(season, 0))
    median = quantiles[..., MIDDLE]
    most = np.where(new, best, MOST_GROWTH * best)
    over = (median > most) & never_negative
    factor = np.divide(most, median, out=np.ones_like(median), where=over)
    mean = np.where(new, median * factor, np.where(never_negative & (mean > most), most, mean))
    return mean, quantiles * factor[..., None]


def _exact(mean: Floats, quantiles: Floats, history: Floats) -> tuple[Floats, Floats]:
    """A network comes near to zero or to a constant, never onto it."""
    least, most = (f.reduce(history, axis=1, keepdims=True) for f in (np.fmin, np.fmax))
    # What is nearer to zero than to any sale ever made is zero.
    smallest = np.where(history > 0, history, np.inf).min(axis=1, keepdims=True)
    quantiles = np.where(
        (least == 0)[..., None] & (2 * quantiles < smallest[..., None]), 0, quantiles
    )
    negligible = mean < NEGLIGIBLE * observed_mean(history, axis=1)[:, None]
    mean = np.where(negligible & (quantiles[..., MIDDLE] == 0), 0, mean)
    return np.where(least == most, least, mean), quantiles
