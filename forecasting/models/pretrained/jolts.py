"""Recent shocks. Fine-tuning leaves a series that had one to the shipped weights.

A panel holds too few shocks to learn from, and what it teaches of usual times is wrong after one.
"""

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio
from rollcast.forecasting.panel import MIN_MATURITY
from rollcast.forecasting.timeline import Timeline

# Of the jolt of a calm series in the same panel.
SHOCK_MULTIPLE, CALM_SHARE = 2.2, 0.3
# Of the mean change. A smaller fall to zero is noise, or the end of a decline.
COLLAPSE_MULTIPLE = 3


def jolts(values: Floats, season: int) -> Floats:
    """Each series' largest recent surprise over a typical one. 0 where there was none."""
    span = max(season, 12)
    recent = values[:, -(3 * span + season + 1) :]
    sizes = np.abs(np.diff(recent[:, season:] - recent[:, :-season], axis=1))
    typical = observed_mean(np.sqrt(np.where(sizes > 0, sizes, np.nan)), axis=1) ** 2
    return np.nan_to_num(ratio(np.fmax.reduce(sizes[:, -2 * span :], axis=1, initial=0), typical))


def largest_usual(sizes: Floats) -> float:
    moved = sizes[sizes > 0]
    return SHOCK_MULTIPLE * float(np.quantile(moved, CALM_SHARE)) if moved.size else 0.0


def without_a_last_collapse(values: Floats, timeline: Timeline) -> Floats:
    """A copy in which a sudden last zero or negative, the first in a whole cycle, is unknown.

    The network would take a stock-out or a month of returns for the likely end of the series.
    """
    before, last = values[:, -max(timeline.whole_cycles[-1], 12) - 2 : -1], values[:, -1]
    if before.shape[1] < MIN_MATURITY:
        return values
    first = np.sign(last) < np.sign(np.fmin.reduce(before, axis=1)).clip(min=0)
    first &= (before > 0).sum(axis=1) >= MIN_MATURITY
    usual = observed_mean(np.abs(np.diff(before, axis=1)), axis=1)
    level = np.fmin(before[:, -1], observed_mean(before, axis=1))
    sudden = level - last > COLLAPSE_MULTIPLE * usual
    return np.column_stack([values[:, :-1], np.where(first & sudden, np.nan, last)])
