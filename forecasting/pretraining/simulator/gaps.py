"""What is missing from a history: its early years, stray periods, or its latest ones."""

import numpy as np

from rollcast.forecasting.pretraining.simulator.draft import Draft


def short_histories(draft: Draft) -> None:
    rows = draft.some(0.55)
    kept = np.where(
        draft.chance(rows, 0.3),
        draft.scale(rows, 1, draft.origin),
        draft.between(rows, min(draft.timeline.season, draft.origin), draft.origin),
    )
    early = np.arange(draft.length) < draft.origin - np.ceil(kept)
    draft.values[rows] = np.where(early, np.nan, draft.values[rows])


def gaps(draft: Draft) -> None:
    rows = draft.some(0.07)
    stray = draft.rng.random((len(rows), draft.length)) < draft.scale(rows, 0.01, 0.4)
    draft.values[rows] = np.where(stray, np.nan, draft.values[rows])
    rows = draft.some(0.06)
    since = draft.since_event(rows)
    lost = (since >= 0) & (since < draft.scale(rows, 1, max(draft.origin / 5, 2)))
    lost[:, draft.origin :] = False
    draft.values[rows] = np.where(lost, np.nan, draft.values[rows])
