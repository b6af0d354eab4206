"""Keep the members whose forecasts are nearest in complexity to the history."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.stats import rankdata

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.complexity import MEASURES, complexity, embedding_delay

UNFILTERED = "none"
FILTERS = (UNFILTERED, *MEASURES, *("+".join(pair) for pair in combinations(MEASURES, 2)))
KEPT_SHARE = 0.01

# The Lyapunov exponent compares every pair of points.
MAX_MEASURED_POINTS = 2_000


def complexity_gaps(history: Floats, paths: Floats) -> Floats:
    """How far each path is from the history in each measure, (measures, members).

    Args:
        history: (time,), NaN before it starts.
        paths: (members, time), at the history's resolution.
    """
    reference = history[np.isfinite(history)][-MAX_MEASURED_POINTS:]
    paths = paths[:, :MAX_MEASURED_POINTS]
    # The embedding must leave most of a path to measure.
    delay = embedding_delay(reference, longest=min(paths.shape[1], len(reference)) // 6)
    return np.abs(complexity(paths, delay=delay) - complexity(reference[None], delay=delay))


@dataclass(frozen=True)
class MemberForecasts:
    """One series' forecasts by every member.

    Attributes:
        paths: (members, horizon). A member that diverged has NaN.
        gaps: (measures, members), from `complexity_gaps`.
    """

    paths: Floats
    gaps: Floats

    @property
    def survivors(self) -> Ints:
        return np.flatnonzero(np.isfinite(self.paths).all(axis=1))

    @property
    def diverged(self) -> int:
        return len(self.paths) - len(self.survivors)

    def kept(self, name: str, *, share: float = KEPT_SHARE) -> Ints:
        """The members that a filter keeps. A pair of measures adds their ranks."""
        survivors = self.survivors
        if name == UNFILTERED:
            return survivors
        gaps = self.gaps[[MEASURES.index(measure) for measure in name.split("+")]][:, survivors]
        if np.isnan(gaps).all():
            return survivors
        ranks = rankdata(np.nan_to_num(gaps, nan=np.inf), axis=1).sum(axis=0)
        return survivors[np.argsort(ranks, kind="stable")[: self.quota(share)]]

    def quota(self, share: float = KEPT_SHARE) -> int:
        return max(round(share * len(self.paths)), 1)

    def mean(self, members: Ints) -> Floats:
        """The forecast of these members together, (horizon,). NaN if there are none."""
        return self.paths[members].sum(axis=0) / (len(members) or np.nan)

    def spread(self, members: Ints) -> Floats:
        """Their standard deviation, (horizon,)."""
        squares = (self.paths[members] - self.mean(members)) ** 2
        return np.sqrt(squares.sum(axis=0) / (len(members) or np.nan))
