"""Single periods far from the usual: large orders, promotions and mistakes."""

import numpy as np

from rollcast.forecasting.pretraining.simulator.draft import Draft


def one_offs(draft: Draft) -> None:
    for share in (0.2, 0.06):
        rows = draft.some(share)
        size = draft.scale(rows, 0.2, 2.3) * np.where(draft.chance(rows, 0.75), 1, -0.7)
        draft.logs[rows] += size * (draft.since_event(rows) == 0)


def latest_orders(draft: Draft) -> None:
    """A large order in the last periods, where it is most easily taken for a new level."""
    rows = draft.some(0.035)
    age = np.floor(draft.scale(rows, 1, 3.5))
    draft.logs[rows] += draft.scale(rows, 0.4, 2) * (np.arange(draft.length) == draft.origin - age)


def promotions(draft: Draft) -> None:
    """They keep coming, unannounced, and may borrow sales from the period after."""
    rows = draft.some(0.15 if draft.timeline.frequency in ("daily", "weekly") else 0.05)
    running = draft.wander(rows, draft.scale(rows, 0.2, 3)) > draft.between(rows, 0.6, 2)
    size = np.minimum(draft.volatility[rows] * draft.scale(rows, 2, 10), 1.5)
    lift = running * size * np.exp(0.35 * draft.surprises(rows))
    lift[:, 1:] -= draft.between(rows, 0, 0.3) * lift[:, :-1] * ~running[:, 1:]
    draft.logs[rows] += lift
