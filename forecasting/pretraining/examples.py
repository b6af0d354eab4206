"""Simulated histories as the network's inputs, each with a few of the steps that followed."""

import numpy as np

from rollcast.forecasting.models.pretrained.examples import (
    Examples,
    drawn_steps,
    examples_at,
    joined,
)
from rollcast.forecasting.models.pretrained.lags import reach
from rollcast.forecasting.pretraining.simulator import random_timeline, simulate
from rollcast.forecasting.pretraining.simulator.siblings import sibling_season
from rollcast.forecasting.settings.data import Frequency

# Batches of each frequency in a round.
MIX: dict[Frequency, int] = {
    "monthly": 42,
    "quarterly": 16,
    "weekly": 12,
    "daily": 11,
    "hourly": 10,
    "yearly": 4,
    "undated": 5,
}
SERIES = 256
# Long histories take longer to simulate than to learn from, so they are cut at more origins.
_ORIGINS = {"hourly": 3, "daily": 3, "weekly": 2}


def simulated_examples(rng: np.random.Generator, series: int) -> Examples:
    """One round's examples."""
    parts = []
    for frequency, batches in MIX.items():
        origins = _ORIGINS.get(frequency, 1)
        for _ in range(-(-batches // origins)):
            timeline = random_timeline(rng, frequency)
            usual = min(2 * timeline.default_horizon, reach(timeline))
            furthest = reach(timeline) if rng.random() < 0.25 else usual
            later = np.append(0, rng.integers(1, 4 * origins, origins - 1))
            draft = simulate(rng, timeline, series=series, future=furthest + later.max())
            for origin in draft.origin + later:
                steps, siblings = drawn_steps(rng, furthest), sibling_season(draft, origin)
                parts.append(examples_at(draft.values, origin, timeline, steps, siblings))
    return joined(parts)
