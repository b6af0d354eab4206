"""What no one could forecast."""

import numpy as np

from rollcast.forecasting.pretraining.simulator.draft import Draft, remembered


def noise(draft: Draft) -> None:
    """With calm and restless spells. Smooth series, such as a count of staff, have next to none."""
    rows = draft.some(1.0)
    kept = draft.chance(rows, 0.5) * draft.between(rows, -0.25, 0.6)
    if draft.timeline.frequency == "hourly":
        kept = np.maximum(kept, draft.chance(rows, 0.7) * draft.between(rows, 0.5, 0.97))
    path = remembered(draft.surprises(rows, heavy_share=0.45), kept[:, 0])
    unrest = draft.between(rows, 0, 0.45) * draft.wander(rows, draft.scale(rows, 5, 100))
    smooth = draft.chance(rows, 0.5 if draft.per_year == 1 else 0.3) * (draft.volatility < 0.04)
    path *= draft.volatility * (1 - 0.9 * smooth) * np.exp(unrest)
    # From noise that multiplies, and so leans upward, to noise that adds.
    evenness = draft.between(rows, 0.05, 1.6).clip(max=1)
    kept = np.maximum(evenness * path, -0.6)
    draft.logs += np.log1p(kept) / evenness + (path - kept / evenness)
