"""A panel as the planners' events make it, at any cutoff."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, Ints, observed_mean, ratio
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.hierarchy import PanelWithTotals, hierarchy_of

NEVER = np.iinfo(np.int32).max
# A launch stands alone once it has two of the longest cycles, which is what a season takes.
MIN_OWN_HISTORY = 8


@dataclass(frozen=True, eq=False)
class Events:
    """Rows are those of the bottom level. An event holds from column `start` to before `stop`.

    Attributes:
        excluded: row, start and stop.
        launches: row, like, start, value, learns (whether its own sales revise `value`) and
            generation, which is higher than that of the series that it is like.
        ends: Each series' first column without sales; NEVER for most.
        limits: row, start, stop, low and high, for single series.
        joint_limits: The same for sums of series: the rows of one `group` are limited together.
        joint_keys: The keys of each group's total.
        table: The planners' lines. Saved, they can be read again.
    """

    excluded: pd.DataFrame
    launches: pd.DataFrame
    ends: Ints
    limits: pd.DataFrame
    joint_limits: pd.DataFrame
    joint_keys: pd.DataFrame
    table: pd.DataFrame
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class PanelWithEvents(PanelWithTotals):
    """`values` are what models learn from: demand, with a borrowed history before a launch.

    Attributes:
        sold: The bottom level as it was observed.
        demand: Every level, NaN where sales say nothing about demand, and zero after an end.
        owed: The series that get a forecast, which a long stock-out does not end.
    """

    events: Events
    sold: Panel
    demand: Panel
    owed: Bools

    @property
    def live(self) -> Bools:
        return self.owed

    def _cut(self, stop: int) -> "PanelWithEvents":
        return with_events(self.demand._cut(stop), self.sold._cut(stop), self.events)

    def forget(self) -> None:
        super().forget()
        self.demand.forget()


def demand_in(sold: Panel, events: Events, out_of_stock: Bools | None) -> Panel:
    """`out_of_stock` is (series, time), without rows for launches that are not in the data."""
    values, columns = sold.values.copy(), np.arange(sold.length)
    if out_of_stock is not None:
        values[: len(out_of_stock)][out_of_stock] = np.nan
    for _, same in events.excluded.groupby(["start", "stop"]):
        values[same["row"], slice(*same[["start", "stop"]].iloc[0].clip(0))] = np.nan
    ended = np.flatnonzero(events.ends < sold.length)
    values[ended] = np.where(columns >= events.ends[ended, None], 0, values[ended])
    rows, starts = events.launches["row"], events.launches[["start"]].to_numpy()
    values[rows] = np.where(columns < starts, np.nan, values[rows])
    return sold.holding(values)


def with_events(demand: Panel, sold: Panel, events: Events) -> PanelWithEvents:
    """Nothing in it depends on a later period than the last of `demand`."""
    hierarchy = hierarchy_of(demand)
    values, borrowed = demand.values, np.zeros(len(demand), int)
    ended = np.flatnonzero(events.ends < demand.length)
    if len(ended) or len(events.launches):
        values, columns = values.copy(), np.arange(demand.length)
        bottom = values[hierarchy.bottom]
        bottom[ended] = np.where(columns < events.ends[ended, None], bottom[ended], np.nan)
        for _, launches in events.launches.groupby("generation"):
            borrowed[hierarchy.totals + launches["row"]] = _borrow(bottom, launches, demand)
        # A total of nothing but launches has no history either.
        own = _first_known(values[: hierarchy.totals])
        new = np.flatnonzero(own * (hierarchy.sums @ borrowed[hierarchy.bottom]))
        if len(new):
            lent = hierarchy.sums[new] @ np.nan_to_num(bottom)
            known = hierarchy.sums[new] @ ~np.isnan(bottom) > 0
            values[new] = np.where(known & (columns < own[new, None]), lent, values[new])
            borrowed[new] = own[new]
    owed = sold.live | (borrowed[hierarchy.bottom] == demand.length)
    owed &= ~np.isnan(values[hierarchy.bottom]).all(axis=1)
    return PanelWithEvents(
        values,
        demand.keys,
        demand.timeline,
        demand.grace,
        demand.drivers,
        borrowed,
        hierarchy=hierarchy,
        events=events,
        sold=sold,
        demand=demand,
        owed=hierarchy.add_up(owed[:, None] * 1.0)[:, 0] > 0,
    )


def _first_known(values: Floats) -> Ints:
    known = ~np.isnan(values)
    return np.where(known.any(axis=1), known.argmax(axis=1), values.shape[1])


def _borrow(values: Floats, launches: pd.DataFrame, panel: Panel) -> Ints:
    """Write the history of its like before each series' own. Returns how long that is.

    The planner's factor counts as one period of sales, so the series' own soon outweigh it.
    """
    rows, planned = launches["row"].to_numpy(), launches["value"].to_numpy()
    own, like = values[rows], values[launches["like"]]
    both = ~np.isnan(own + like)
    usual = observed_mean(np.abs(like), axis=1)
    seen = ratio(
        planned * usual + np.where(both, own, 0).sum(axis=1),
        usual + np.where(both, like, 0).sum(axis=1),
    )
    factor = np.where(launches["learns"] & (seen > 0), seen, planned)
    enough = max(2 * panel.timeline.whole_cycles[-1], MIN_OWN_HISTORY)
    grown = launches["learns"] & ((~np.isnan(own)).sum(axis=1) >= enough)
    count = np.where(grown, 0, _first_known(own))
    values[rows] = np.where(np.arange(panel.length) < count[:, None], factor[:, None] * like, own)
    return count


def demand_of(panel: Panel) -> Floats:
    """The values that forecasts are scored against."""
    return panel.demand.values if isinstance(panel, PanelWithEvents) else panel.values


def observed(panel: Panel) -> Panel:
    """The bottom level as it was sold. After its end, a series sold nothing unless it says so."""
    if not isinstance(panel, PanelWithEvents):
        return panel.take(hierarchy_of(panel).bottom)
    values, ended = panel.sold.values, np.arange(panel.length) >= panel.events.ends[:, None]
    return panel.sold.holding(
        np.where(ended & np.isnan(values), 0, values) if ended.any() else values
    )


def as_sold(panel: Panel) -> Panel:
    """The panel for people to read: nothing is hidden, and nothing borrowed."""
    if not isinstance(panel, PanelWithEvents):
        return panel
    values = panel.sold.values
    if panel.hierarchy.totals:
        values = np.vstack([panel.hierarchy.history_of_totals(observed(panel)), values])
    return replace(panel, values=values)


def explained_since(panel: Panel, start: int) -> Bools:
    """The bottom series that have ended, or were excluded or out of stock since that column."""
    if not isinstance(panel, PanelWithEvents):
        return np.zeros(len(panel) - hierarchy_of(panel).totals, bool)
    sold, demand = panel.sold.values[:, start:], panel.demand.values[panel.hierarchy.bottom, start:]
    explained = (np.isnan(demand) & ~np.isnan(sold)).any(axis=1) | (
        panel.events.ends < panel.length
    )
    excluded = panel.events.excluded
    explained[excluded["row"][(excluded["stop"] > start) & (excluded["start"] < panel.length)]] = (
        True
    )
    return np.asarray(explained)


def comings_and_goings(panel: Panel) -> tuple[Bools, Floats]:
    """Of the bottom level: the series that are not on sale at the cutoff, and 1 or -1 for those
    whose launch or end lies in the recent history of their totals."""
    count = len(panel) - hierarchy_of(panel).totals
    if not isinstance(panel, PanelWithEvents):
        return np.zeros(count, bool), np.zeros(count)
    assert panel.borrowed is not None
    starts, ends = panel.borrowed[panel.hierarchy.bottom], panel.events.ends
    recent = max(panel.length - 2 * int(panel.timeline.whole_cycles[-1]), 0)
    came, went = ((recent < column) & (column < panel.length) for column in (starts, ends))
    return (starts == panel.length) | (ends < panel.length), came * 1.0 - went
