"""The few cases in which the network's own outputs are not taken as they are."""

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, observed_mean, ratio
from rollcast.forecasting.models.pretrained.network import MIDDLE
from rollcast.forecasting.panel import MIN_MATURITY

# Of a series' average. Less than this, with a median of zero, is closed or discontinued.
NEGLIGIBLE = 0.1
# Times the best period so far. Explosive growth ends, and a forecast beyond this is a guess.
MOST_GROWTH = 8
# Periods that were always zero are closed if they hold this many zeros, and chance explains few.
FEWEST_CLOSED_ZEROS, CHANCE_SHARE = 12, 0.05
# Of a usual sale. Where the network expects more, it knows better, as of a holiday that moves.
CLOSED_SHARE = 0.5


def corrected(outputs: Floats, history: Floats, siblings: Floats) -> tuple[Floats, Floats]:
    """The mean and the quantiles, from outputs in the series' own units."""
    mean, quantiles = _without_boom(outputs[..., -1], outputs[..., :-1], history, siblings)
    closed = _closed(mean, history, cycle=siblings.shape[1])
    return _exact(np.where(closed, 0, mean), np.where(closed[..., None], 0, quantiles), history)


def _closed(mean: Floats, history: Floats, *, cycle: int) -> Bools:
    """The steps that were zero in every cycle. After two or three, the network still doubts."""
    closed, rows = np.zeros(mean.shape, bool), np.flatnonzero((history == 0).any(axis=1))
    padding = -history.shape[1] % cycle
    past = np.pad(history[rows], ((0, 0), (padding, 0)), constant_values=np.nan)
    past = past.reshape(len(rows), past.shape[1] // cycle, cycle)
    seen, zeros = (~np.isnan(past)).sum(axis=1), (past == 0).sum(axis=1)
    always = (zeros == seen) & (seen > 1)
    chance = ratio((zeros * ~always).sum(axis=1), (seen * ~always).sum(axis=1))[:, None] ** seen
    always &= chance < CHANCE_SHARE * always.mean(axis=1, keepdims=True)
    always &= (zeros * always).sum(axis=1, keepdims=True) >= FEWEST_CLOSED_ZEROS
    sale = observed_mean(np.where(past > 0, past, np.nan), axis=(1, 2))[:, None]
    closed[rows] = always[:, np.arange(mean.shape[1]) % cycle] & (mean[rows] < CLOSED_SHARE * sale)
    return closed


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
