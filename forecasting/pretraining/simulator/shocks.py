"""Sudden changes of level, with and without recovery."""

import numpy as np

from rollcast.forecasting.pretraining.simulator.draft import Draft


def steps(draft: Draft) -> None:
    """A customer is won or lost for good."""
    for share in (0.2, 0.05):
        rows = draft.some(share)
        size = np.where(draft.chance(rows, 0.5), 0.35, np.minimum(5 * draft.volatility[rows], 0.6))
        size = size * draft.normal(rows)
        draft.logs[rows] += np.minimum(size, 0.9 * size) * (draft.since_event(rows) >= 0)


def recoveries(draft: Draft) -> None:
    """A lockdown, a strike or a rush. The level comes back, though not always all the way."""
    rows = draft.some(0.13)
    since, unit = draft.since_event(rows), max(draft.per_year / 12, 1) ** 0.7
    depth = draft.scale(rows, 0.1, 2.2) * np.where(draft.chance(rows, 0.85), -1, 0.5)
    held = draft.chance(rows, 0.5) * draft.scale(rows, 0.5, 4) * unit
    gone = np.maximum(since - held, 0) / (draft.scale(rows, 1, 9) * unit)
    left = np.where(draft.chance(rows, 0.5), np.exp(-2 * gone), np.maximum(1 - gone, 0))
    lasting = draft.chance(rows, 0.4) * draft.normal(rows) * np.minimum(np.abs(depth) / 4, 0.12)
    draft.logs[rows] += (since >= 0) * (np.log1p(np.expm1(depth) * left) + lasting * (1 - left))
