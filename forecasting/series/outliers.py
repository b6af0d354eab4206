"""The one rule for a value that stands out. It informs people, and changes no data."""

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.parallel import in_blocks

OUTLIER_SPREADS = 6
MIN_CHANGES = 10
_NORMAL_UPPER_QUARTILE = 1.15


def departures(values: Floats, *, season: int, last: int) -> Floats:
    """How far each outlier lies from what was usual, in the `last` periods. Zero for other values.

    An outlier is far from both the period before and the season before, on the same side.
    """

    def of_block(rows: slice) -> Floats:
        step, seasonal = (_far_changes(values[rows], lag)[:, -last:] for lag in (1, season))
        return np.where(np.sign(step) == np.sign(seasonal), seasonal, 0)

    return np.vstack(in_blocks(of_block, len(values)))


def _far_changes(values: Floats, lag: int) -> Floats:
    change = np.full(values.shape, np.nan)
    change[:, lag:] = values[:, lag:] - values[:, :-lag]
    change -= _quantile(change, 0.5)
    # The upper quartile, since a slow seller's median change is zero.
    spread = _quantile(np.abs(change), 0.75) / _NORMAL_UPPER_QUARTILE
    return np.where((np.abs(change) > OUTLIER_SPREADS * spread) & (spread > 0), change, 0)


def _quantile(values: Floats, share: float) -> Floats:
    """Of each row's known values, (series, 1). `nanquantile` would loop over the rows."""
    counts = (~np.isnan(values)).sum(axis=1, keepdims=True)
    found = np.take_along_axis(np.sort(values, axis=1), (share * counts).astype(int), axis=1)
    return np.where(counts >= MIN_CHANGES, found, np.nan)
