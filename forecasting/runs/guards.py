"""Does this month's data look like last month's, carried on?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, ratio
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import series_names

MANY_SHARE, MANY_COUNT = 0.1, 3
MIN_HISTORY_KEPT = 0.9
RESCALED = 1.5
MIN_TOTAL, MAX_TOTAL = 0.6, 5.0
MIN_REPORTING = 0.75
# A fall or leap must also pass the worst that the history holds, by this factor.
BEYOND_PRECEDENT = 1.25
PRECEDENT_CYCLES = 3


@dataclass(frozen=True)
class Comparison:
    """Any of the `faults` holds a run. `changes` are ordinary, and are only reported."""

    faults: tuple[str, ...]
    changes: tuple[Finding, ...] = ()


def compare(old: Panel, new: Panel) -> Comparison:
    if old.timeline.frequency != new.timeline.frequency:
        was, now = old.timeline.frequency, new.timeline.frequency
        return Comparison((f"The data was {was} and is now {now}.",))
    if list(old.keys) != list(new.keys):
        names = [", ".join(panel.keys) or "none" for panel in (old, new)]
        return Comparison((f"The key columns were {names[0]} and are now {names[1]}.",))
    rows = old.rows_in(new.ids)
    present = (rows >= 0) & (new.counts[rows] > 0)
    before, shared = old.take(present), new.take(rows[present])
    start = int(new.timeline.columns(old.periods[:1])[0])
    overlap = slice(max(-start, 0), max(min(old.length, new.length - start), -start, 0))
    earlier = before.values[:, overlap]
    later = shared.values[:, overlap.start + start :][:, : earlier.shape[1]]
    added = new.length - start - old.length
    gone = old.live & ~present

    faults = [
        _many(gone, old.live.sum())
        and f"{gone.sum():,} of {old.live.sum():,} series are gone, such as {_example(old, gone)}.",
        added < 0 and f"The data ends at {last_period(new)}, and last time at {last_period(old)}.",
        _shortened(before, shared),
        _rescaled(earlier, later, before),
    ]
    if not any(faults):
        faults += [_thinned(before, shared, added) or _collapsed(before, shared, added)]
    restated = ~np.isclose(earlier, later, rtol=1e-9, atol=0, equal_nan=True) & ~np.isnan(earlier)
    changes = [
        _counted("series_gone", old, gone, "are no longer in the data"),
        _counted("series_ended", before, before.live & ~shared.live, "have ended"),
        _counted("series_new", new, new.rows_in(old.ids) < 0, "are new"),
        _counted("series_restated", before, restated.any(axis=1), "have restated history"),
    ]
    return Comparison(tuple(fault for fault in faults if fault), tuple(filter(None, changes)))


def last_period(panel: Panel) -> str:
    """As ISO text, or as a row number where the data has no dates."""
    label = panel.timeline.labels(np.array([panel.length - 1]))[0]
    return (
        label.isoformat().removesuffix("T00:00:00")
        if isinstance(label, pd.Timestamp)
        else str(label)
    )


def _many(affected: Bools, total: int) -> bool:
    """More than a few. In a panel of a handful, half."""
    count = int(affected.sum())
    return count > MANY_SHARE * total and count >= min(MANY_COUNT, total / 2)


def _example(panel: Panel, affected: Bools) -> str:
    return str(series_names(panel.keys.iloc[[int(affected.argmax())]]).iloc[0])


def _counted(kind: str, panel: Panel, affected: Bools, change: str) -> Finding | None:
    if not (count := int(affected.sum())):
        return None
    message = f"Since the last publication, series that {change}: {count:,}"
    example = f", such as {_example(panel, affected)}" if len(panel.keys.columns) else ""
    return Finding(kind, count, f"{message}{example}.")


def _shortened(old: Panel, new: Panel) -> str | None:
    # By count, so that an export of the last 36 months passes as its window moves on.
    had, has = old.counts.sum(), new.counts.sum()
    if has >= MIN_HISTORY_KEPT * had:
        return None
    return f"The history is shorter: the same series had {had:,} observations and now have {has:,}."


def _rescaled(earlier: Floats, later: Floats, panel: Panel) -> str | None:
    both = ~np.isnan(earlier + later)
    factors = ratio(np.abs(later).sum(axis=1, where=both), np.abs(earlier).sum(axis=1, where=both))
    moved = (factors > RESCALED) | (factors < 1 / RESCALED)
    if not _many(moved, np.isfinite(factors).sum()):
        return None
    return (
        f"The units seem to have changed: in {moved.sum():,} series, such as "
        f"{_example(panel, moved)}, past values are {np.median(factors[moved]):.3g} times "
        "what they were."
    )


def _thinned(old: Panel, new: Panel, added: int) -> str | None:
    reporting = int((~np.isnan(new.values[:, -1])).sum())
    usual, floor = _usual((~np.isnan(old.values)).sum(axis=0), old, added, np.minimum)
    if reporting >= usual * min(MIN_REPORTING, floor.min(initial=1) / BEYOND_PRECEDENT):
        return None
    if usual - reporting < min(MANY_COUNT, usual / 2):
        return None
    return f"{last_period(new)} has values for {reporting:,} series, where {usual:,.0f} are usual."


def _collapsed(old: Panel, new: Panel, added: int) -> str | None:
    reporting = ~np.isnan(new.values[:, -1])
    total = np.abs(new.values[reporting, -1]).sum()
    totals = np.nansum(np.abs(old.values[reporting]), axis=0)
    low, falls = _usual(totals, old, added, np.minimum)
    high, leaps = _usual(totals, old, added, np.maximum)
    found = f"{last_period(new)} totals {total:,.6g}"
    if total < low * min(MIN_TOTAL, falls.min(initial=1) / BEYOND_PRECEDENT):
        return f"The last period collapsed: {found}, where at least {low:,.6g} is usual."
    if high > 0 and total > high * max(MAX_TOTAL, leaps.max(initial=1) * BEYOND_PRECEDENT):
        return f"The units seem to have changed: {found}, where up to {high:,.6g} is usual."
    return None


def _usual(figures: Floats, old: Panel, added: int, pick: np.ufunc) -> tuple[float, Floats]:
    """A yardstick for the newest period, and how recent periods compared with their own.

    It is the lower, or higher, of the last known period and the same point in the season.
    """
    season = old.season if old.length > old.season else 1
    usual = pick(figures[-1], figures[-1 - (-added % season)])
    span = PRECEDENT_CYCLES * round(max(old.timeline.cycles, default=10))
    past = ratio(figures[season:], pick(figures[season - 1 : -1], figures[:-season]))[-span:]
    return float(usual), past[np.isfinite(past)]
