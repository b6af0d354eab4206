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
    _mend(copy, sparse, long_enough)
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
def _mend(values: Floats, sparse: Bools, long_enough: int) -> None:
    for row, series in enumerate(values):
        times = np.flatnonzero(~np.isnan(series))
        if sparse[row] or len(times) <= MIN_SINCE_BREAK + 1:
            continue
        moves = np.diff(series[times])
        if _stands_out(series, times[0], times[1], np.abs(moves[1:]).max()):
            series[times[0]] = np.nan
        elif len(times) >= long_enough:
            _mend_one_off(series, times, moves)


@kernel
def _stands_out(series: Floats, start: int, stop: int, usual: float) -> bool:
    """Across a gap, a move must also beat what trend and season do in as many periods."""
    size, span = abs(series[stop] - series[start]), stop - start
    if span > 1 and size > ONE_OFF * usual:
        changes = np.abs(series[span:] - series[:-span])
        changes[max(start - span + 1, 0) : stop] = np.nan
        usual = span * usual if np.isnan(changes).all() else np.nanmax(changes)
    return bool(size > ONE_OFF * usual)


@kernel
def _mend_one_off(series: Floats, times: Ints, moves: Floats) -> None:
    sizes = np.abs(moves)
    first = last = sizes.argmax()
    # A spike is a move and its undoing.
    if first + 1 < len(moves) and moves[first + 1] * np.sign(moves[first]) < -0.5 * sizes[first]:
        last += 1
    elif first > 0 and moves[first - 1] * np.sign(moves[first]) < -0.5 * sizes[first]:
        first -= 1
    size = sizes[first : last + 1].min()
    sizes[first : last + 1] = 0
    if size <= ONE_OFF * sizes.max():
        return
    if last > first:
        series[times[last]] = np.nan
        return
    before, since = series[times[first]], series[times[first + 1 :]]
    if len(since) >= MIN_SINCE_BREAK and _stands_out(
        series, times[first], times[first + 1], sizes.max()
    ):
        # In proportion only when scaling down, so that old noise is never magnified. To nothing
        # only if sales have not come back, as the season would be lost.
        factor = since[0] / before if 0 < since[0] < before or not since.any() else 1.0
        for t in times[: first + 1]:
            series[t] = (series[t] - before) * factor + since[0]
