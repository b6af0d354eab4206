"""Examples from the user's own panel, for fine-tuning."""

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, Ints, ratio
from rollcast.forecasting.models.pretrained.examples import (
    Examples,
    drawn_steps,
    examples_at,
    joined,
)
from rollcast.forecasting.models.pretrained.jolts import jolts, largest_usual
from rollcast.forecasting.models.pretrained.lags import memory, reach
from rollcast.forecasting.models.pretrained.network import LEVELS, Weights, decode, encode
from rollcast.forecasting.models.pretrained.siblings import sibling_seasons
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks

MOST_ORIGINS, MOST_SERIES = 48, 1_024
HORIZONS_BACK = 4
BATCH = 256
# A surprise that all series share is a shock if it is this many widths of the 80% interval.
SHOCK = 0.8


def example_count(panel: Panel, horizon: int) -> int:
    """How many the panel could give."""
    return int(_usable(_sample(panel), _origins(panel, horizon)).sum())


def own_examples(
    panel: Panel,
    weights: Weights,
    siblings: State,
    *,
    horizon: int,
    count: int,
    rng: np.random.Generator,
) -> tuple[Examples, float]:
    """About `count` of them, and the largest jolt that their histories may hold.

    The encoder's summary stands in the place of each window.
    """
    panel = _sample(panel)
    origins = _origins(panel, horizon)
    usable = _usable(panel, origins)
    jolted = np.transpose([jolts(panel.values[:, :origin], panel.season) for origin in origins])
    limit = largest_usual(jolted[usable])
    usable &= jolted <= limit
    chosen = usable & (rng.random(usable.shape) < count / usable.sum())
    seasons, parts = sibling_seasons(siblings, panel), []
    for origin, rows in zip(origins, chosen.T, strict=True):
        steps = drawn_steps(rng, min(horizon, reach(panel.timeline), panel.length - origin))
        shared = np.roll(seasons[rows], panel.length - origin, axis=1)
        parts.append(examples_at(panel.values[rows], origin, panel.timeline, steps, shared))
    examples = joined(parts)
    batches = [examples.take(rows) for rows in chunks(len(examples.known), BATCH)]
    batches = [b._replace(window=encode(weights, b.window, b.traits)) for b in batches]
    outputs = np.concatenate([decode(weights, b.window, b.moves, b.cues) for b in batches])
    origin_of, row_of = np.nonzero(chosen.T)
    return _without_luck(joined(batches), outputs, origin_of, panel.sparse[row_of], rng), limit


def _without_luck(
    examples: Examples, outputs: Floats, origin_of: Ints, sparse: Bools, rng: np.random.Generator
) -> Examples:
    """What surprised all series at once was a good or a bad year, and is no lesson for the next.

    Half of an origin's targets get the opposite luck, which cancels it but keeps their spread.
    Where it was a shock, they are all left out.
    """
    low, middle, high = (outputs[..., LEVELS.index(level)] for level in (0.1, 0.5, 0.9))
    surprises = pd.DataFrame(ratio(examples.targets - middle, high - low)).clip(-2, 2)
    surprises = surprises.where((examples.known > 0) & ~sparse[:, None])
    shared = surprises.groupby(origin_of).transform("mean").fillna(0).to_numpy()
    mirrored = ~sparse & (rng.random(len(sparse)) < 0.5)
    luck = shared * (high - low) * mirrored[:, None]
    return examples._replace(
        targets=(examples.targets - 2 * luck).astype(np.float32),
        known=examples.known * (np.abs(shared) < SHOCK),
    )


def _sample(panel: Panel) -> Panel:
    live = np.random.default_rng(panel.length).permutation(np.flatnonzero(panel.live))
    return panel.take(live[:MOST_SERIES])


def _origins(panel: Panel, horizon: int) -> Ints:
    span = min(max(HORIZONS_BACK * horizon, memory(panel.timeline) // 3), panel.length - 1)
    ages = np.random.default_rng(panel.length).permutation(span)[:MOST_ORIGINS]
    return panel.length - 1 - ages


def _usable(panel: Panel, origins: Ints) -> Bools:
    """(series, origins). A series is known at the origin, and at least a season before it."""
    known = ~np.isnan(panel.values)
    return known[:, origins - 1] & (known.argmax(axis=1)[:, None] <= origins - panel.season)
