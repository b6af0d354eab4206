"""Seasons of every cycle of the calendar, whose shape and size drift."""

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.pretraining.simulator.draft import Draft, remembered, smoothed

MOST_WAVES = 26
# With less noise than this, a season too changes only smoothly.
CALM = 0.004


def seasons(draft: Draft) -> None:
    hourly = draft.timeline.frequency == "hourly"
    for rank, cycle in enumerate(draft.timeline.cycles):
        rows = draft.some(0.97 if hourly and not rank else 0.6 if rank or cycle > 50 else 0.82)
        size = np.where(
            draft.chance(rows, 0.6),
            draft.volatility[rows] * draft.scale(rows, 0.3, 3 if rank else 8),
            draft.scale(rows, 0.02, 0.25 if rank else 0.5),
        )
        if hourly:
            size = size / 2 if rank else np.maximum(2 * size, draft.scale(rows, 0.03, 0.5))
        calm = draft.volatility[rows] < CALM
        size = np.where(calm & (rank > 0), draft.volatility[rows], size)
        strength = draft.wander(rows, draft.scale(rows, 1, 30) * cycle)
        strength = smoothed(strength, calm[:, 0] * 4 * cycle)
        strength = np.exp(draft.scale(rows, 0.03, 0.4) * strength)
        season = np.minimum(size, 0.9) * strength * pattern(draft, rows, cycle)
        draft.logs[rows] += season
        draft.seasonal[rows] += season


def weekends(draft: Draft) -> None:
    """Hourly data whose day has another shape on one or two days of the week."""
    if draft.timeline.frequency != "hourly":
        return
    rows = draft.some(0.7)
    rows = rows[draft.volatility[rows, 0] >= CALM]
    day = (np.arange(draft.length) + np.floor(draft.between(rows, 0, 168))) // 24 % 7
    other = pattern(draft, rows, 24) - draft.between(rows, 0, 1.5)
    size = draft.seasonal[rows].std(axis=1, keepdims=True) * draft.scale(rows, 0.1, 1)
    change = (day < 1 + draft.chance(rows, 0.85)) * size * other
    draft.logs[rows] += change
    draft.seasonal[rows] += change


def pattern(draft: Draft, rows: Ints, cycle: float) -> Floats:
    """Waves and sometimes a sharp peak, of about unit size, (rows, time)."""
    period, count = round(cycle), int(draft.length / cycle) + 2
    waves = np.arange(1, min(period // 2, MOST_WAVES) + 1, dtype=np.float32)
    angles = np.outer(waves, np.arange(period) * 2 * np.pi / period).astype(np.float32)
    basis = np.vstack([np.cos(angles), np.sin(angles)])
    spectrum = np.tile(waves ** -draft.between(rows, 0.6 * (period > 13), 2.2), 2)
    spectrum /= np.sqrt((spectrum**2).sum(axis=1, keepdims=True) / 2)
    shape = (spectrum * draft.normal(rows, len(basis))) @ basis
    away = (np.arange(period) - np.floor(draft.between(rows, 0, period))) % period
    width = draft.scale(rows, 0.2, 0.4 + period / 25)
    peak = np.exp(-away / width) + np.exp((away - period) / (width * draft.between(rows, 0.3, 2)))
    height = (
        draft.chance(rows, 0.35) * draft.between(rows, 1, 5) * (1 - 2 * draft.chance(rows, 0.3))
    )
    shape += height * (peak - peak.mean(axis=1, keepdims=True))
    shape /= shape.std(axis=1, keepdims=True) + 0.1
    # Each wave's weight follows its own path from cycle to cycle.
    memory = draft.scale(rows, 3, 40)
    paths = draft.normal(rows, len(basis) * count).reshape(-1, count)
    paths = remembered(paths, np.exp(-1 / memory[:, 0]).repeat(len(basis)))
    calm = draft.volatility[rows, 0] < CALM
    paths = smoothed(paths, (6 * calm).repeat(len(basis)))
    weights = paths.reshape(len(rows), len(basis), count) * spectrum[..., None]
    drift = draft.chance(rows, 0.85) * draft.scale(rows, 0.1, 0.9) * (1 - 0.7 * calm[:, None])
    table = shape[:, None] + drift[..., None] * (weights.transpose(0, 2, 1) @ basis)
    columns = (np.arange(draft.length) * period / cycle + draft.rng.random() * period).astype(int)
    return table.reshape(len(rows), count * period)[:, columns] / np.sqrt(1 + drift**2)
