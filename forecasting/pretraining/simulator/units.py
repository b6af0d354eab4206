"""From logarithms to what a business records: amounts, balances and counts."""

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.pretraining.simulator.draft import Draft


def amounts(draft: Draft) -> None:
    """Most effects multiply. In some series they add, and a few of those can be negative."""
    logs = draft.logs - draft.logs[:, max(draft.origin - 24, 0) : draft.origin].mean(1)[:, None]
    draft.values = np.exp(logs.clip(-15, 15))
    rows = draft.some(0.4)
    lowest = logs[rows].min(axis=1, keepdims=True)
    draft.values[rows] = logs[rows] + np.maximum(1, draft.between(rows, 0.05, 0.5) - lowest)
    rows = draft.some(0.04)
    draft.values[rows] = logs[rows] + logs[rows].std(axis=1, keepdims=True) * draft.normal(rows)


def counts(draft: Draft) -> None:
    """Whole units, down to spare parts that sell in few periods, and then in lumps."""
    rows = draft.some(0.26)
    rate = np.nan_to_num(draft.values[rows]).clip(0, 1e4) * draft.scale(rows, 0.08, 300)
    slow = rate[:, : draft.origin].mean(axis=1) < 3
    rate[slow] *= _spells(draft, rows[slow])
    lumpy = draft.chance(rows, 0.35)
    sold = draft.rng.poisson(rate).astype(np.float32)
    lumps = draft.scale(rows, 1, 30) * np.exp(0.7 * draft.surprises(rows) / np.sqrt(sold + 0.5))
    sold = np.where(
        lumpy, np.ceil(sold * lumps) * draft.scale(rows, 1, 9) ** draft.chance(rows, 0.3), sold
    )
    draft.values[rows] = np.where(np.isnan(draft.values[rows]), np.nan, sold)
    # Rounding alone says nothing of the noise.
    rows = np.setdiff1d(draft.some(0.2), rows)
    draft.values[rows] = np.rint(draft.values[rows] * draft.scale(rows, 20, 20_000))


def _spells(draft: Draft, rows: Ints) -> Floats:
    """Slow sellers have busy and quiet spells, and many are on their way out."""
    size = draft.chance(rows, 0.65) * draft.between(rows, 0.2, 1.2)
    spells = size * draft.wander(rows, draft.scale(rows, 1, 20)) - size**2 / 2
    years = (np.arange(draft.length) - draft.origin) / max(draft.per_year, 4)
    fading = draft.chance(rows, 0.5) * draft.scale(rows, 0.05, 0.5) * years
    return np.exp(spells - fading.clip(min=-1.5))
