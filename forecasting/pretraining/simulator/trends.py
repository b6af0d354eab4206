"""Growth, decline, and levels that wander."""

import numpy as np

from rollcast.forecasting.pretraining.simulator.draft import Draft, remembered


def growth(draft: Draft) -> None:
    """A lasting rate, more often up than down, and a rate that comes and goes over years."""
    rows = draft.some(0.85)
    pace = draft.scale(rows, 0.015, 0.13) * (draft.volatility[rows] / 0.05) ** 0.15
    lasting = draft.chance(rows, 0.75) * (0.45 + 0.6 * draft.normal(rows))
    passing = draft.wander(rows, draft.scale(rows, 0.3, 6) * draft.per_year, heavy_share=0.5)
    rate = pace * (lasting + draft.chance(rows, 0.8) * draft.scale(rows, 0.25, 1.5) * passing)
    draft.logs[rows] += rate.cumsum(axis=1) / draft.per_year


def random_walk(draft: Draft) -> None:
    rows = draft.some(0.75)
    size = draft.volatility[rows] * draft.scale(rows, 0.06, 2) * min(12 / draft.per_year, 1) ** 0.3
    size = np.minimum(size, draft.scale(rows, 0.08, 0.4) / np.sqrt(draft.per_year))
    # Less half its variance, or the expected value would rise.
    draft.logs[rows] += (size * draft.surprises(rows, heavy_share=0.5) - size**2 / 2).cumsum(axis=1)


def swings(draft: Draft) -> None:
    """Good and bad spells after which the level returns. Some are smooth, as weather is."""
    rows = draft.some(0.55)
    memory = draft.scale(rows, 1.5, 40)
    smoothness = np.exp(-1 / (memory * draft.between(rows, 0.05, 1))) * draft.chance(rows, 0.4)
    path = remembered(draft.wander(rows, memory, heavy_share=0.3), smoothness[:, 0])
    size = np.minimum(draft.volatility[rows] * draft.scale(rows, 0.3, 5), 0.35)
    draft.logs[rows] += size * path / (path.std(axis=1, keepdims=True) + 1e-6)


def cycles(draft: Draft) -> None:
    """Booms and slumps of uneven length, which no calendar explains."""
    rows = draft.some(0.12)
    length = draft.scale(rows, 2.5, 10) * min(draft.per_year, 12)
    speed = 1 + 0.4 * draft.wander(rows, length / 3)
    angle = 2 * np.pi * (draft.between(rows, 0, 1) + speed.cumsum(axis=1) / length)
    size = np.minimum(draft.volatility[rows] * draft.scale(rows, 0.7, 6), 0.3)
    draft.logs[rows] += size * np.sin(angle)


def explosions(draft: Draft) -> None:
    """Growth of many times over, which runs out at a moment that the past does not show."""
    rows = draft.some(0.02)
    length = draft.scale(rows, 2, max(draft.origin / 6, 3))
    until_peak = draft.origin + length * (2 * draft.normal(rows) - 1) - np.arange(draft.length)
    draft.logs[rows] -= np.minimum(np.logaddexp(0, until_peak / length), draft.between(rows, 2, 12))
