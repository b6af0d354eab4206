"""The first screen: how much, against last year, the last forecast and the budget, and how sure.

Changes and errors are fractions, NaN where there is nothing to go by.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, ratio
from rollcast.forecasting.planning.budget import chance_of_reaching
from rollcast.forecasting.planning.spans import SO_FAR
from rollcast.forecasting.planning.sums import so_far
from rollcast.forecasting.publishing.earlier import to_compare_with
from rollcast.forecasting.publishing.report.changes import NOW, THEN, changes
from rollcast.forecasting.publishing.report.listings import Listing, budget_lines, linked
from rollcast.forecasting.publishing.report.views import Views
from rollcast.forecasting.series.columns import BOUNDS, NARROW, find_rows
from rollcast.forecasting.series.forecast import interval_levels
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.spans import span_of

LATE_NAMED = 8


@dataclass(frozen=True)
class Headline:
    """The figures of the view that stands for everything.

    Attributes:
        planner: What overrides add to `amount`.
        before: The figure of a year ago, of which `estimated` stands in for missing actuals.
        correction: Against a publication from the same periods, which this one replaces.
        error: The backtest's WAPE.
    """

    amount: float
    low: float
    high: float
    planner: float
    before: float
    estimated: float
    growth: float
    revision: float
    causes: dict[str, float]
    correction: float
    error: float


@dataclass(frozen=True)
class Budget:
    """`series` counts the series that have a line, where those are not all."""

    span: str
    amount: float
    gap: float
    share: float
    chance: float
    series: int | None


def headline(views: Views) -> Headline | None:
    if views.top is None:
        return None
    result, rows, span = views.result, np.array([views.top]), views.horizon
    outlook = views.ahead(span, rows, interval_levels(NARROW))
    forecast, planner = views.pick(result.wide(), rows)[0], 0.0
    if "model_forecast" in result.table:
        added = views.pick(result.wide() - result.wide("model_forecast"), rows)[0]
        planner = added[span.columns - result.panel.length] @ span.shares
    before, ago = views.before(rows)[0], views.year_ago
    moved = {name: float(amounts[0]) for name, amounts in changes(views, rows).items()}
    then, now = moved.pop(THEN, np.nan), moved.pop(NOW, np.nan)
    errors = views.summary.backtest.of_series(result.panel, np.array([0]))[0]
    low, high = outlook.interval(NARROW)
    return Headline(
        amount=outlook.mean[0],
        low=low[0],
        high=high[0],
        planner=planner,
        before=before,
        estimated=views.history(rows)[1][0, ago.columns] @ ago.shares if ago else 0,
        growth=_change(before, outlook.mean[0]),
        revision=_change(then, now),
        causes={name: step for name, step in moved.items() if step},
        correction=_correction(views, forecast),
        error=views.total.wape if views.total else errors.get("wape", [np.nan])[0],
    )


def _correction(views: Views, forecast: Floats) -> float:
    panel = views.result.panel
    if not (replaced := views.earlier[len(to_compare_with(views.earlier, panel)) :]):
        return np.nan
    old = replaced[-1].still_ahead(replaced[-1].total, panel, len(forecast))
    return _change(old.sum(), forecast[: len(old)].sum())


def _change(old: float, new: float) -> float:
    return float(ratio(new - old, abs(old)))


def against_budget(views: Views) -> Budget | None:
    """The longest span that is still open, at the coarsest level that has lines for it."""
    result, hierarchy = views.result, hierarchy_of(views.result.panel)
    if views.top is None or result.budget.empty:
        return None
    given = result.workings.tables["budget"]
    given = given[find_rows(result.panel, given) >= 0].reset_index(drop=True)
    lines = budget_lines(result).join(given[["budget_first", "budget_months"]])
    lines = lines.dropna(subset="forecast")
    if lines.empty:
        return None
    order = {
        "over": np.isclose(lines["forecast"], lines[list(SO_FAR)].sum(axis=1)),
        "shortness": -lines["budget_months"],
        "first": lines["budget_first"],
        "depth": hierarchy.levels.codes[lines["row"]],
    }
    best = lines.assign(**order).sort_values(list(order)).iloc[0]
    lines = lines[(lines["span"] == best["span"]) & (order["depth"] == best["depth"])]
    goal, gap = lines["budget"].sum(), lines["gap"].sum()
    marked = np.isin(np.arange(len(result.panel)), lines["row"])
    covered = marked[hierarchy.bottom] | (marked[: hierarchy.totals] @ hierarchy.sums > 0)
    whole, chance = covered[result.panel.live[hierarchy.bottom]].all(), np.nan
    if len(lines) == 1:
        chance = best["chance"]
    elif whole:
        span = span_of(result.panel.timeline, best["budget_first"], best["budget_months"])
        known = np.add(*so_far(result.panel, span))[lines["row"]].sum()
        total = views.ahead(span, np.array([views.top]), list(BOUNDS.values())) + known
        chance = chance_of_reaching(np.array([goal]), total)[0]
    series = None if whole else int(covered.sum())
    return Budget(best["span"], goal, gap, _change(goal, goal + gap), chance, series)


def late_series(views: Views) -> Listing:
    """Those that have no actual for the last period and have not ended, the largest first."""
    missing = views.missing
    latest = pd.Series(np.abs(missing.data), missing.row)[missing.col == missing.shape[1] - 1]
    rows = latest.nlargest(LATE_NAMED).index.to_numpy() + hierarchy_of(views.result.panel).totals
    return Listing(linked(views.result, rows), len(latest))
