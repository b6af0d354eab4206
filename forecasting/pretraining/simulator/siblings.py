"""The season of similar series: anything from the series' own to an unrelated one."""

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.pretraining.simulator.draft import Draft


def sibling_season(draft: Draft, origin: int) -> Floats:
    """The coming cycle, (series, cycle), as the last one was. NaN for a series without siblings."""
    cycle = int(max(c for c in [1, *draft.timeline.whole_cycles] if c < origin or c == 1))
    own = draft.seasonal[:, origin - cycle : origin]
    own = own - own.mean(axis=1, keepdims=True)
    rows = np.arange(len(own))
    other = own[draft.rng.permutation(len(own))]
    size = own.std(axis=1, keepdims=True)
    stranger = other / (other.std(axis=1, keepdims=True) + 1e-3) * (size + 0.02 * (size == 0))
    season = own * np.exp(0.35 * draft.normal(rows) - 0.2) + stranger * draft.scale(rows, 0.15, 1.2)
    season = np.where(draft.chance(rows, 0.3), other * draft.scale(rows, 0.1, 1), season)
    season += draft.volatility * draft.scale(rows, 0.03, 0.4) * draft.normal(rows, cycle)
    return np.where(draft.chance(rows, 0.65) * (cycle > 1), season, np.nan)
