"""Calendar months, quarters and years, and the periods of a panel that lie in them."""

from typing import NamedTuple

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.timeline import MONTHS_IN, Timeline

MONTH, QUARTER, YEAR = 1, 3, 12


class Span(NamedTuple):
    """`shares` say how much of each column lies in it: less than all for a week at its edge."""

    columns: Ints
    shares: Floats

    def between(self, start: int, stop: int) -> "Span":
        kept = (self.columns >= start) & (self.columns < stop)
        return Span(self.columns[kept], self.shares[kept])


def span_of(timeline: Timeline, first: int, months: int) -> Span:
    """`months` months from the month `first`, counted from January 1970.

    With no months, the span is the single period in the column `first`.
    """
    if not months:
        return Span(np.array([first]), np.ones(1))
    start, stop = edges = np.array([first, first + months], "M8[M]").astype("M8[s]")
    low, high = timeline.columns(edges)
    columns = np.arange(low - 1, high + 2)
    if timeline.frequency == "weekly":
        begins, ends = timeline.days(columns)
        shares = (np.minimum(ends, stop) - np.maximum(begins, start)) / (ends - begins)
    else:
        middles = timeline.middles(columns).to_numpy()
        shares = ((middles >= start) & (middles < stop)).astype(float)
    return Span(columns[shares > 0], shares[shares > 0])


def span_name(first: int, months: int, year_start: int) -> str:
    """2025-03, 2025 Q1 or 2025. A year that starts in another month is FY2025/26."""
    if months == MONTH:
        return str(np.datetime64(first, "M"))
    year, month = divmod(first + 1970 * 12 - (year_start - 1), 12)
    name = str(year) if year_start == 1 else f"FY{year}/{(year + 1) % 100:02}"
    return name if months == YEAR else f"{name} Q{month // 3 + 1}"


def longer_spans(timeline: Timeline) -> list[int]:
    """The lengths, in months, of the spans that hold several periods."""
    if timeline.first is None:
        return []
    return [size for size in (MONTH, QUARTER, YEAR) if size > MONTHS_IN.get(timeline.frequency, 0)]


def spans_completed(
    timeline: Timeline, length: int, horizon: int, *, months: int, year_start: int
) -> dict[str, Span]:
    """By name, the spans of this length that have forecast periods, and lack none."""
    ends = timeline.labels(np.array([length - 1, length + horizon])).to_numpy()
    earliest, latest = ends.astype("M8[M]").astype(int).tolist()
    firsts = range(earliest - (earliest - year_start + 1) % months, latest + 1, months)
    spans = {span_name(f, months, year_start): span_of(timeline, f, months) for f in firsts}
    return {
        name: span
        for name, span in spans.items()
        if span.columns[0] >= 0 and length <= span.columns[-1] < length + horizon
    }
