"""Which series had a recent shock. Fine-tuning leaves those to the shipped weights.

A panel holds too few shocks to learn from, and what it teaches of usual times is wrong after one.
"""

import numpy as np

from rollcast.forecasting.arrays import Floats, observed_mean, ratio

# Of the jolt of a calm series in the same panel.
SHOCK_MULTIPLE, CALM_SHARE = 2.2, 0.3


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
