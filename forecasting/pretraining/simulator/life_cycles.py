"""Products that begin and end."""

import numpy as np

from rollcast.forecasting.pretraining.simulator.draft import Draft


def launches(draft: Draft) -> None:
    """Sales ramp up, or open with a rush. Before that an export has zeros, or no rows."""
    rows = draft.some(0.06)
    since = draft.since_event(rows)
    unit = max(draft.per_year / 12, 1) ** 0.7
    early = np.exp(-(np.maximum(since, 0) + 0.5) / (draft.scale(rows, 0.3, 8) * unit))
    ramp = 1 + np.where(draft.chance(rows, 0.8), -1, draft.between(rows, 0, 2)) * early
    before = np.where(draft.chance(rows, 0.5), 0, np.nan)
    draft.values[rows] = np.where(since >= 0, draft.values[rows] * ramp, before)


def phase_outs(draft: Draft) -> None:
    """Sales stop at once, or run down to nothing."""
    rows = draft.some(0.055)
    since = np.maximum(draft.since_event(rows) + 1, 0)
    unit = max(draft.per_year / 12, 1) ** 0.7
    length = np.where(draft.chance(rows, 0.65), 1e-3, draft.scale(rows, 1, 12) * unit)
    left = np.exp(-np.minimum(since / length, 20))
    draft.values[rows] *= np.where(left < 0.03, 0, left)
