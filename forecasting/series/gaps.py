"""Gap filling for models that need unbroken history. It sees only the values it is given."""

import numpy as np

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.kernels import kernel


def fill_gaps(values: Floats, *, season: int) -> Floats:
    """Fill every NaN after a series' first value. (series, time) -> (series, time).

    A gap takes the shape of the season before it, moved to meet its neighbours.
    Without that season, it is a straight line. A gap at the end is not moved.
    """
    filled = np.array(values, dtype=np.float64, order="C")
    _fill(filled, season)
    return filled


@kernel
def _fill(values: Floats, season: int) -> None:
    for series in values:
        first = before = -1
        never_negative = True
        for value in series:
            never_negative &= not value < 0
        for after in range(len(series) + 1):
            if after < len(series) and np.isnan(series[after]):
                continue
            if before < 0:
                first = after
            elif after > before + 1:
                _fill_gap(series, before, after, season if before - season >= first else 1)
                if never_negative:
                    for t in range(before, after):
                        if series[t] < 0:
                            series[t] = 0.0
            before = after


@kernel
def _fill_gap(series: Floats, before: int, after: int, season: int) -> None:
    for t in range(before + 1, after):
        series[t] = series[t - season]
    if after < len(series):
        left = series[before] - series[before - season] if season > 1 else 0.0
        right = series[after] - series[after - season]
        for t in range(before + 1, after):
            series[t] += left + (right - left) * (t - before) / (after - before)
