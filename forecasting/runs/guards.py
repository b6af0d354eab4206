"""Does this month's data look like last month's, carried on?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, ratio
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import in_blocks
from rollcast.forecasting.runs.surprise import (
    MARGINS,
    Expectation,
    Margins,
    delivery_width,
    surprises,
)
from rollcast.forecasting.series.columns import series_names

MANY_SHARE, MANY_COUNT = 0.1, 3
MOST_VOLUME_GONE = 0.05
MIN_HISTORY_KEPT = 0.9
RESCALED = 1.5


@dataclass(frozen=True)
class Comparison:
    """Any of the `faults` holds a run. `changes` are ordinary, and are only reported."""

    faults: tuple[str, ...]
    changes: tuple[Finding, ...] = ()


def compare(
    old: Panel,
    new: Panel,
    expected: Expectation,
    *,
    absent_is_zero: bool = False,
    excused: Bools | None = None,
    margins: Margins = MARGINS,
) -> Comparison:
    """`old` is the data of the last publication, at the same frequency.

    Nothing is expected of the latest periods of `excused` series: the planner has explained them.
    """
    if list(old.keys) != list(new.keys):
        names = [", ".join(panel.keys) or "none" for panel in (old, new)]
        return Comparison((f"The key columns were {names[0]} and are now {names[1]}.",))
    rows = old.rows_in(new.ids)
    present = (rows >= 0) & (new.counts[rows] > 0)
    start = int(new.timeline.columns(old.periods[:1])[0])
    overlap = slice(max(start, 0), max(min(start + old.length, new.length), start, 0))
    seen = np.full(new.values.shape, np.nan)
    seen[rows[present], overlap] = old.values[present, overlap.start - start : overlap.stop - start]
    gone = old.live & ~present

    # The last delivery is judged by what was expected of it, so that it can be corrected.
    settled = max(expected.start - delivery_width(new, expected), 0)
    if np.isnan(seen[:, :settled]).all():
        settled = new.length
    faults = [
        _gone(old, gone),
        start + old.length > new.length
        and f"The data ends at {last_period(new)}, and last time at {last_period(old)}.",
        _shortened(old.counts[present].sum(), new.counts[rows[present]].sum()),
        _rescaled(seen[:, :settled], new.values[:, :settled], new),
    ]
    judged = np.flatnonzero(~excused) if excused is not None and excused.any() else slice(None)
    if not any(faults) and len(latest := new.take(judged)):
        given = latest, expected.take(judged), seen[judged]
        faults += [surprises(*given, absent_is_zero=absent_is_zero, margins=margins)]
    changes = [
        _counted("series_gone", old, gone, "are no longer in the data"),
        _counted("series_ended", old, present & old.live & ~new.live[rows], "have ended"),
        _counted("series_new", new, new.rows_in(old.ids) < 0, "are new"),
        _counted("series_restated", new, _restated(seen, new.values), "have restated history"),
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


def _gone(old: Panel, gone: Bools) -> str | None:
    volumes = np.nansum(np.abs(old.values[:, -max(old.season, 3) :]), axis=1)
    share = np.nan_to_num(ratio(volumes[gone].sum(), volumes.sum()))
    if share <= MOST_VOLUME_GONE and not _many(gone, old.live.sum()):
        return None
    largest = gone & (volumes == volumes[gone].max())
    which = "is gone:" if gone.sum() == 1 else "are gone, such as"
    return (
        f"{gone.sum():,} of {old.live.sum():,} series {which} {_example(old, largest)}, "
        f"with {share:.0%} of the volume."
    )


def _shortened(had: int, has: int) -> str | None:
    # By count, so that an export of the last 36 months passes as its window moves on.
    if has >= MIN_HISTORY_KEPT * had:
        return None
    return f"The history is shorter: the same series had {had:,} observations and now have {has:,}."


def _restated(earlier: Floats, later: Floats) -> Bools:
    def of_block(rows: slice) -> Bools:
        same = np.isclose(earlier[rows], later[rows], rtol=1e-9, atol=0) | np.isnan(earlier[rows])
        return np.asarray(~same.all(axis=1))

    return np.concatenate(in_blocks(of_block, len(later)))


def _rescaled(earlier: Floats, later: Floats, panel: Panel) -> str | None:
    def of_block(rows: slice) -> Floats:
        both = ~np.isnan(earlier[rows] + later[rows])
        return ratio(*(np.abs(values[rows]).sum(axis=1, where=both) for values in (later, earlier)))

    factors = np.concatenate(in_blocks(of_block, len(later)))
    moved = (factors > RESCALED) | (factors < 1 / RESCALED)
    if not _many(moved, np.isfinite(factors).sum()):
        return None
    return (
        f"The units seem to have changed: in {moved.sum():,} series, such as "
        f"{_example(panel, moved)}, past values are {np.median(factors[moved]):.3g} times "
        "what they were."
    )
