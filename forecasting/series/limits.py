"""What events allow a forecast to be: nothing before a launch or after an end, caps and floors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, Ints, ratio
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import find_rows
from rollcast.forecasting.series.events import PanelWithEvents, comings_and_goings
from rollcast.forecasting.series.forecast import Forecast

PLANNER = "planner"


def limits_of(panel: Panel, horizon: int, cutoff: int | None = None) -> tuple[Floats, Floats]:
    """The least and the most that events allow, each (series, horizon). A cap beats a floor."""
    if not isinstance(panel, PanelWithEvents):
        shape = len(panel), horizon
        return np.broadcast_to(-np.inf, shape), np.broadcast_to(np.inf, shape)
    events, hierarchy = panel.events, panel.hierarchy
    columns = (cutoff or panel.length) + np.arange(horizon)
    low, high = _tightest(events.limits, len(events.ends), columns)
    starts = np.zeros(len(low), int)
    starts[events.launches["row"]] = events.launches["start"]
    idle = (columns < starts[:, None]) | (columns >= events.ends[:, None])
    if cutoff is None:
        idle |= ~panel.live[hierarchy.bottom, None]
    low, high = np.where(idle, 0, np.minimum(low, high)), np.where(idle, 0, high)
    low, high = (np.vstack([hierarchy.sums @ side, side]) for side in (low, high))
    if len(events.joint_keys):
        rows = find_rows(panel, events.joint_keys)
        groups = events.joint_limits.drop_duplicates("group")
        groups = groups.assign(row=rows[groups["group"]]).query("row >= 0")
        least, most = _tightest(groups, len(panel), columns)
        low, high = np.minimum(least, most).clip(low, high), most.clip(low, high)
    return low, high


def _tightest(limits: pd.DataFrame, count: int, columns: Ints) -> tuple[Floats, Floats]:
    low, high = np.full((count, len(columns)), -np.inf), np.full((count, len(columns)), np.inf)
    holds = (columns >= limits[["start"]].to_numpy()) & (columns < limits[["stop"]].to_numpy())
    np.maximum.at(low, limits["row"].to_numpy(), np.where(holds, limits[["low"]], -np.inf))
    np.minimum.at(high, limits["row"].to_numpy(), np.where(holds, limits[["high"]], np.inf))
    return low, high


def member_within_limits(backtest: Floats, panel: Panel, cutoffs: Sequence[int]) -> Floats:
    """One model's (windows, series, horizon), whose levels need not add up."""
    if not isinstance(panel, PanelWithEvents):
        return backtest
    limited = backtest.copy()
    for window, cutoff in zip(limited, cutoffs, strict=True):
        window.clip(*limits_of(panel, backtest.shape[2], cutoff), out=window)
    return limited


def within_limits(forecast: Forecast, panel: Panel, *, fixed: Bools | None = None) -> Forecast:
    """With nothing before a launch or after an end, and between floors and caps. Totals follow.

    A limit on a sum moves the `fixed` cells only for what the others cannot give.
    """
    if not isinstance(panel, PanelWithEvents):
        return forecast
    hierarchy, live = panel.hierarchy, panel.live[:, None]
    low, high = limits_of(panel, forecast.mean.shape[1])
    bounds = low[hierarchy.bottom], high[hierarchy.bottom]
    before = np.where(live, forecast.mean, 0)[hierarchy.bottom]
    clipped = before.clip(*bounds)
    after = clipped.copy()
    if fixed is not None:
        least, most = (np.where(fixed[hierarchy.bottom], clipped, side) for side in bounds)
        _within_joint_limits(after, least, most, panel)
    _within_joint_limits(after, *bounds, panel)
    mean = np.where(live, hierarchy.add_up(after).clip(low, high), forecast.mean)
    moved = Forecast(forecast.mean, parts=forecast.parts).moved_to(mean, part=PLANNER)
    if forecast.quantiles is None:
        return moved
    # Its own limit cuts a series' range off. A limit at another level moves that range.
    held = ((mean == low) | (mean == high))[: hierarchy.totals]
    totals = np.where(held, hierarchy.sums @ (clipped - before), hierarchy.sums @ (after - before))
    quantiles = forecast.quantiles + np.vstack([totals, after - clipped])[..., None]
    least = np.maximum(low, np.minimum(panel.floor[:, None], mean))
    quantiles.clip(least[..., None], high[..., None], out=quantiles)
    _narrow_totals(quantiles, np.array(forecast.levels), panel)
    return replace(moved, quantiles=quantiles, levels=forecast.levels)


def _narrow_totals(quantiles: Floats, levels: Floats, panel: PanelWithEvents) -> None:
    """A launch or an end makes a total look erratic, but it is no less sure than if all of its
    series erred together. That does not hold for rare sales, whose quantiles are mostly zero."""
    hierarchy, (absent, moves) = panel.hierarchy, comings_and_goings(panel)
    live = panel.live[hierarchy.bottom]
    jumped = hierarchy.sums @ ((absent | (moves != 0)) * 1.0) > 0
    sparse = hierarchy.sums @ (panel.sparse[hierarchy.bottom] * live * 1.0) > 0
    if len(rows := np.flatnonzero(jumped & ~sparse)):
        series = np.where(live[:, None], quantiles[hierarchy.bottom].reshape(len(live), -1), 0)
        own = quantiles[rows]
        together = (hierarchy.sums[rows] @ series).reshape(own.shape)
        own = np.where(levels <= 0.5, np.maximum(own, together), own)
        quantiles[rows] = np.sort(np.where(levels >= 0.5, np.minimum(own, together), own))


def _within_joint_limits(mean: Floats, low: Floats, high: Floats, panel: PanelWithEvents) -> None:
    """A limit on a sum moves its series in proportion, as far as their own limits let them."""
    columns = panel.length + np.arange(mean.shape[1])
    low = np.maximum(low, np.minimum(panel.floor[panel.hierarchy.bottom, None], mean))
    for _, group in panel.events.joint_limits.groupby("group"):
        rows, limit = group["row"].to_numpy(), group.iloc[0]
        steps = np.flatnonzero((columns >= limit["start"]) & (columns < limit["stop"]))
        cells, owners = np.ix_(rows, steps), np.tile(np.arange(len(steps)), len(rows))
        sums = mean[cells].sum(axis=0)
        changes = sums.clip(limit["low"], limit["high"]) - sums
        flat = (values[cells].ravel() for values in (mean, low, high))
        mean[cells] = shared_out(changes, owners, *flat).reshape(len(rows), len(steps))


def shared_out(
    changes: Floats,
    owners: Ints,
    values: Floats,
    low: Floats,
    high: Floats,
    weights: Floats | float = 1.0,
) -> Floats:
    """`values`, moved in proportion so that each owner's weighted sum moves by its change.

    What a value cannot take within `low` and `high` goes to its owner's others.
    """
    values, left, free = values.copy(), changes.copy(), low < high
    while True:
        sizes = np.abs(values) * free
        sizes = np.where(np.bincount(owners, sizes, len(left))[owners] > 0, sizes, free)
        rates = np.nan_to_num(ratio(left, np.bincount(owners, sizes * weights, len(left))))
        wanted = values + rates[owners] * sizes
        moved = np.where(free, wanted.clip(low, high), values)
        left -= np.bincount(owners, (moved - values) * weights, len(left))
        values, stopped = moved, free & (moved != wanted)
        if not stopped.any():
            return values
        free &= ~stopped
