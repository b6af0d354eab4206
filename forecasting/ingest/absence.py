"""What a period without a row means: nothing was sold, or nothing is known."""

import numpy as np

from rollcast.forecasting.arrays import Bools, Floats, first_and_last
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.settings.data import Absent, Aggregate
from rollcast.forecasting.tables.wording import (
    counted,
    listed,
    listed_series,
    series_finding,
)
from rollcast.forecasting.timeline import Timeline


def infer_absent(values: Floats, blank: Bools, aggregate: Aggregate | None) -> Absent:
    """Zero for rows that are added up, and for slow sellers in a table that never writes a zero.

    `blank` marks the cells that have a row without a value.
    """
    if aggregate is not None:
        return "zero" if aggregate in ("sum", "count") else "unknown"
    if (values == 0).any():
        return "unknown"
    seen = ~np.isnan(values)
    first, _ = first_and_last(seen)
    absent = (~seen & ~blank & (np.arange(values.shape[1]) >= first[:, None])).sum(axis=1)
    rows = np.flatnonzero(absent)
    if not len(rows):
        return "unknown"
    series, times = np.nonzero(seen[rows])
    sizes, count = np.abs(values[rows[series], times]), np.bincount(series)
    starts = np.cumsum(count) - count
    whole = np.logical_and.reduceat(sizes == sizes.round(), starts)
    breaks = np.bincount(series[1:], (np.diff(times) > 1) & (np.diff(series) == 0), len(rows))
    # Counts that often fall to zero often stop at one.
    ones = np.bincount(series, sizes == 1)
    single_units = whole & (ones > 0) & (5 * ones >= breaks)
    changes = np.bincount(series[1:], np.abs(np.diff(sizes)) * (np.diff(series) == 0), len(rows))
    span = np.maximum.reduceat(times, starts) - first[rows] + 1
    # One long outage is not a habit of selling nothing.
    lumpy = (
        (count <= 0.8 * span) & (10 * breaks >= count) & (changes >= np.bincount(series, sizes) / 4)
    )
    # Silence after the last row says little: the series may simply have ended.
    votes = span - count - (blank[rows] & ~seen[rows]).sum(axis=1).clip(max=span - count)
    votes = votes if votes.any() else absent[rows] * (count > 2)
    return "zero" if 2 * votes[single_units | lumpy].sum() > votes.sum() else "unknown"


def barely_loaded(values: Floats, timeline: Timeline) -> Finding | None:
    """A last period in which few series have a row yet, so that zeros would sink the rest."""
    busy = np.count_nonzero(~np.isnan(values[:, -max(timeline.season, 12) - 1 :]), axis=0)
    if len(busy) < 4 or (usual := int(busy[:-1].min())) < 10 or busy[-1] >= usual / 4:
        return None
    return Finding.of(
        "partial_period",
        1,
        "Left out 1 partial period, {period}: it has rows for {series:,} series, "
        "where those before it have at least {usual:,}.",
        period=timeline.name(values.shape[1] - 1, iso=True),
        series=int(busy[-1]),
        usual=usual,
    )


def fill_zeros(
    values: Floats, blank: Bools, timeline: Timeline, grace: int | None
) -> list[Finding]:
    """Set absent periods to zero in place, from a series' first value and while it is live."""
    length = values.shape[1]
    seen, time = ~np.isnan(values), np.arange(length)
    first, last = first_and_last(seen)
    stop = np.full(len(values), length)
    if grace is not None:
        # Zeros within the final grace period would bring an ended series back to life.
        ended = last < length - grace
        stop[ended] = np.minimum(last[ended] + 1 + grace, length - grace)
    zeros = ~seen & ~blank & (time >= first[:, None]) & (time < stop[:, None])

    findings = []
    busy = seen.sum(axis=0)
    lost = np.flatnonzero(busy == 0)
    if len(lost) and timeline.frequency not in ("hourly", "daily") and np.median(busy) >= 10:
        zeros[:, lost] = False
        periods = [timeline.name(int(column), iso=True) for column in lost]
        message = (
            f"No series has a value in {counted(len(lost), 'period')}: {listed(periods)}. "
            "That is taken for missing data, not for zero."
        )
        findings.append(Finding("empty_periods", len(lost), message, {"periods": periods}))
    values[zeros] = 0.0
    if count := int(np.count_nonzero(zeros)):
        series = int(zeros.any(axis=1).sum())
        message = (
            f"Took {counted(count, 'absent period')} in {series:,} series for zero. "
            "If they are unknown, give --absent unknown."
        )
        findings.append(Finding("absent_zero", count, message, {"series": series}))
    return findings


def silences(panel: Panel, absent: Absent) -> list[Finding]:
    """The gaps that models will fill, and the series that get no forecast."""
    findings = []
    first, last = first_and_last(~np.isnan(panel.values))
    gaps = np.where(panel.live, panel.length, last + 1) - first - panel.counts
    if count := int(gaps.sum()):
        rows = np.flatnonzero(gaps)
        hint = " If absent rows mean zero, give --absent zero." if absent == "unknown" else ""
        which = "" if panel.keys.columns.empty else f" ({listed_series(panel.keys, rows)})"
        message = (
            f"Found {counted(count, 'period')} without a value in {counted(len(rows), 'series')}"
            f"{which}. Models fill these gaps.{hint}"
        )
        findings.append(series_finding("gaps", count, message, panel.keys, rows))
    if len(ended := np.flatnonzero(~panel.live)):
        message = (
            f"No forecast for {counted(len(ended), 'series')} with no value in the last "
            f"{counted(panel.grace or 0, 'period')}: {listed_series(panel.keys, ended)}."
        )
        findings.append(series_finding("ended_series", len(ended), message, panel.keys, ended))
    return findings
