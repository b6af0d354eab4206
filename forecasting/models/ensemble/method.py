"""From curves in [0, 1] to every member's forecast. The model and the studies both use this."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.complexity import MEASURES
from rollcast.forecasting.models.ensemble.design import Design
from rollcast.forecasting.models.ensemble.filters import MemberForecasts, complexity_gaps
from rollcast.forecasting.parallel import chunks

if TYPE_CHECKING:
    from rollcast.forecasting.models.ensemble.members import Members

# Networks see the curves centred. They learn faster so, and what they cannot see reads as average.
CENTRE = 0.5
# A forecast this many times the history's range from its centre has diverged.
DIVERGED = 5.0
MAX_PATH_VALUES = 5_000_000


def train_ensemble(
    design: Design, curves: Floats, *, season: int, density: int, seed: int
) -> "Members":
    """Train on scaled curves, (series, time), which have `density` points in each period."""
    from rollcast.forecasting.models.ensemble.members import train_members

    history = (int(np.isfinite(curves).sum(axis=1).max()) - 1) // density + 1
    windows = design.window_range(season=season, history=history)
    return train_members(design, curves - CENTRE, windows=windows, density=density, seed=seed)


def forecast_members(
    members: "Members", curves: Floats, *, points: int, density: int, measured: int
) -> Iterator[MemberForecasts]:
    """Continue each curve by `points`, and keep every `density`th, counting back from the last.

    Args:
        measured: How many of the first points have their complexity measured. It may be 0.
    """
    for rows in chunks(len(curves), max(MAX_PATH_VALUES // (len(members) * points), 1)):
        continued = members.continue_curves(curves[rows] - CENTRE, points)
        continued[~(np.abs(continued) < DIVERGED).all(axis=2)] = np.nan
        for curve, centred in zip(curves[rows], continued.swapaxes(0, 1), strict=True):
            paths = centred.astype(float) + CENTRE
            gaps = np.full((len(MEASURES), len(paths)), np.nan)
            if measured:
                gaps = complexity_gaps(curve, paths[:, :measured])
            yield MemberForecasts(paths[:, (points - 1) % density :: density], gaps)
