"""The origins that a network learns from: a sample that grows with each cutoff."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.models.recurrent.views import Viewer, Views, joined, stretch
from rollcast.forecasting.panel import Panel

# The sample is bounded, and so is the time to train, however large the panel.
MOST_EXAMPLES = 20_000
MOST_VALUES = 5_000_000
LATER_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Examples:
    """A view depends on nothing after its origin, so later cutoffs reuse it."""

    rows: Ints
    origins: Ints
    views: Views

    def __len__(self) -> int:
        return len(self.rows)

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(
            np.concatenate([self.rows, other.rows]),
            np.concatenate([self.origins, other.origins]),
            joined([self.views, other.views]),
        )

    def targets(self, panel: Panel) -> Floats:
        """What followed each origin as far as `panel` goes, scaled like the views."""
        actuals = stretch(panel.values, self.rows, self.origins, self.views.anchor.shape[1])
        scale = np.where(self.views.scale > 0, self.views.scale, np.nan)
        return (actuals - self.views.centre[:, None]) / scale[:, None]


def reach_of(panel: Panel, viewer: Viewer) -> int:
    """How many periods before the first cutoff are worth learning from."""
    return max(
        int(3 * max(panel.timeline.cycles, default=1)), 12 * panel.season, 4 * viewer.block, 60
    )


def rolling_examples(
    panel: Panel, cutoffs: Sequence[int], viewer: Viewer, *, seed: int
) -> Iterator[Examples]:
    """For each rising cutoff, the examples so far and a sample of the origins since the last."""
    start = cutoffs[0] - reach_of(panel, viewer)
    most = min(MOST_EXAMPLES, MOST_VALUES // min(viewer.memory(panel), cutoffs[0]))
    examples = None
    for cutoff in cutoffs:
        past = panel.until(cutoff)
        options = (viewer, start, most if examples is None else int(LATER_SHARE * most), seed)
        new = past.once(options, partial(_sample, past, *options))
        yield (examples := new if examples is None else examples + new)
        start = cutoff


def _sample(panel: Panel, viewer: Viewer, start: int, most: int, seed: int) -> Examples:
    """Origins from `start` on, each with a known value on either side."""
    rng = np.random.default_rng([seed, panel.length])

    def at_most(indices: Ints) -> Ints:
        return np.sort(rng.choice(indices, min(most, len(indices)), replace=False))

    rows = at_most(np.flatnonzero(panel.counts > panel.maturity))
    known = ~np.isnan(panel.values[rows])
    usable = np.zeros_like(known)
    usable[:, 1:] = (known & (known.cumsum(axis=1, dtype=np.int32) >= panel.maturity))[:, :-1]
    usable[:, : max(start, 0)] = False
    which, origins = np.divmod(at_most(np.flatnonzero(usable & known)), panel.length)
    return Examples(rows[which], origins, viewer.at(panel, rows[which], origins))
