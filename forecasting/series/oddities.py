"""Parts of a history that say nothing about its future. Models look past them; the data stays."""

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, Ints
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.kernels import kernel
from rollcast.forecasting.panel import Panel, sparse_and_prelaunch
from rollcast.forecasting.parallel import chunks

# A one-off is this many times any other move. What has happened twice may happen again.
ONE_OFF = 4.0
MIN_HISTORY, MIN_SINCE_BREAK = 20, 3
CHUNK_SERIES = 1_024


def since_launch(values: Floats) -> Floats:
    """A copy in which zeros before a launch are unknown. Arithmetic on them would hide it."""
    return np.ascontiguousarray(np.where(sparse_and_prelaunch(values)[1], np.nan, values))


def mended(values: Floats, *, season: int) -> Floats:
    """A copy of (series, time) as a smoother should see it.

    Zeros before a launch, a partial first period and a lone spike become unknown. What came
    before a lone jump in level is moved to the new level. Sparse series are left as they are.
    """
    return _mended(values, max(2 * season + 1, MIN_HISTORY))


def with_a_clean_start(values: Floats) -> Floats:
    """A copy in which only the zeros before a launch and a partial first period are unknown."""
    return _mended(values, values.shape[1] + 1)


def _mended(values: Floats, long_enough: int) -> Floats:
    sparse, prelaunch = sparse_and_prelaunch(values)
    copy = np.ascontiguousarray(np.where(prelaunch, np.nan, values))
    _mend(copy, sparse, long_enough, np.empty(copy.shape[1], np.int64), np.empty(copy.shape[1]))
    return copy


def oddity_findings(panel: Panel) -> tuple[Finding, ...]:
    """The series that models read otherwise than written, other than before their launch."""
    count = 0
    for rows in chunks(len(panel), CHUNK_SERIES):
        values = since_launch(panel.values[rows])
        differs = (mended(values, season=panel.season) != values) & ~np.isnan(values)
        count += int((differs.any(axis=1) & panel.live[rows]).sum())
    message = (
        f"Series with a lone spike, jump or odd first period: {count:,}. "
        "Smoothing looks past it; the data is unchanged."
    )
    return (Finding("one_off", count, message),) if count else ()


@kernel
def _mend(values: Floats, sparse: Bools, long_enough: int, times: Ints, moves: Floats) -> None:
    """`times` and `moves` are room for a series' observed periods, and the changes between them."""
    for row in range(len(values)):
        series, count = values[row], 0
        for t in range(len(series)):
            if not np.isnan(series[t]):
                times[count] = t
                count += 1
        if sparse[row] or count <= MIN_SINCE_BREAK + 1:
            continue
        for k in range(count - 1):
            moves[k] = series[times[k + 1]] - series[times[k]]
        if _stands_out(series, times[0], times[1], _largest(moves[1 : count - 1])[1]):
            series[times[0]] = np.nan
        elif count >= long_enough:
            _mend_one_off(series, times[:count], moves[: count - 1])


@kernel
def _largest(moves: Floats) -> tuple[int, float]:
    """Its place and its size."""
    place, size = 0, 0.0
    for k in range(len(moves)):
        if abs(moves[k]) > size:
            place, size = k, abs(moves[k])
    return place, size


@kernel
def _stands_out(series: Floats, start: int, stop: int, usual: float) -> bool:
    """Across a gap, a move must also beat what trend and season do in as many periods."""
    size, span = abs(series[stop] - series[start]), stop - start
    if span > 1 and size > ONE_OFF * usual:
        elsewhere = -1.0
        for t in range(len(series) - span):
            change = abs(series[t + span] - series[t])
            if change > elsewhere and (t + span <= start or t >= stop):
                elsewhere = change
        usual = span * usual if elsewhere < 0 else elsewhere
    return size > ONE_OFF * usual


@kernel
def _mend_one_off(series: Floats, times: Ints, moves: Floats) -> None:
    first, size = _largest(moves)
    last, sign = first, np.sign(moves[first])
    # A spike is a move and its undoing.
    if first + 1 < len(moves) and moves[first + 1] * sign < -0.5 * size:
        last += 1
    elif first > 0 and moves[first - 1] * sign < -0.5 * size:
        first -= 1
    size = min(abs(moves[first]), abs(moves[last]))
    moves[first] = moves[last] = 0
    usual = _largest(moves)[1]
    if size <= ONE_OFF * usual:
        return
    if last > first:
        series[times[last]] = np.nan
        return
    start, stop = times[first], times[first + 1]
    if len(moves) - first >= MIN_SINCE_BREAK and _stands_out(series, start, stop, usual):
        before, after = series[start], series[stop]
        # In proportion only when scaling down, so that old noise is never magnified. To nothing
        # only if sales have not come back, as the season would be lost.
        gone = _largest(series[stop:])[1] == 0
        factor = after / before if 0 < after < before or gone else 1.0
        for t in range(stop):
            series[t] = (series[t] - before) * factor + after
