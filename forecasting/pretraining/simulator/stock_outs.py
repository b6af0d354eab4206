"""Spells without sales, after which demand is as it was."""

import numpy as np

from rollcast.forecasting.pretraining.simulator.draft import Draft


def stock_outs(draft: Draft) -> None:
    for share in (0.09, 0.02):
        rows = draft.some(share)
        since, longest = draft.since_event(rows), 4 * max(draft.per_year / 12, 1) ** 0.7
        out = (since >= 0) & (since < np.floor(draft.scale(rows, 1, longest + 1)))
        draft.values[rows] *= ~out
