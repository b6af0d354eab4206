"""The few cases in which the network's own outputs are not taken as they are."""

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean
from rollcast.forecasting.models.pretrained.network import MIDDLE
from rollcast.forecasting.panel import MIN_MATURITY

# Of a series' average. Less than this, with a median of zero, is closed or discontinued.
NEGLIGIBLE = 0.1


def corrected(outputs: Floats, history: Floats) -> tuple[Floats, Floats]:
    """The mean and the quantiles, from outputs in the series' own units."""
    return _exact(*_without_ramp(outputs[..., -1], outputs[..., :-1], history), history)


def _without_ramp(mean: Floats, quantiles: Floats, history: Floats) -> tuple[Floats, Floats]:
    """Simulated launches mostly ramp up, but a real first sale is as often a one-off.

    So a series that has only just begun to sell gets its median, and at most its best period.
    """
    begun = np.logical_or.accumulate(np.nan_to_num(history) != 0, axis=1) & ~np.isnan(history)
    best = np.fmax.reduce(history, axis=1, keepdims=True)
    new = (begun.sum(axis=1, keepdims=True) < MIN_MATURITY) & (best > 0)
    median = quantiles[..., MIDDLE]
    factor = np.divide(best, median, out=np.ones_like(median), where=new & (median > best))
    return np.where(new, median * factor, mean), quantiles * factor[..., None]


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
