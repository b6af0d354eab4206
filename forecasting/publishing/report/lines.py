"""The numbers of each view."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints, first_and_last, ratio
from rollcast.forecasting.decomposition import Decomposition
from rollcast.forecasting.evaluation.reconcile import RECONCILIATION
from rollcast.forecasting.planning.parts import HOLIDAYS, SEASON
from rollcast.forecasting.planning.sums import so_far
from rollcast.forecasting.publishing.earlier import to_compare_with
from rollcast.forecasting.publishing.report.changes import changes
from rollcast.forecasting.publishing.report.views import Views
from rollcast.forecasting.series.columns import BOUNDS, NARROW
from rollcast.forecasting.series.forecast import BASE, interval_levels
from rollcast.forecasting.series.limits import PLANNER
from rollcast.forecasting.series.spans import QUARTER, YEAR, Span, longer_spans, spans_completed

EARLIER_SHOWN = 3
SPANS_SHOWN = 12
DRIVERS_SHOWN = 8
_PARTS = {
    BASE: "Base",
    SEASON: "Season",
    HOLIDAYS: "Holidays",
    RECONCILIATION: "To agree with totals",
    PLANNER: "Planner",
}


class Line(NamedTuple):
    """`values` has a row for each view. They run over time from the column `start`, if any."""

    kind: str
    values: Floats
    start: int | None = None
    label: str = ""


def lines(
    views: Views, decomposition: Decomposition | None, rows: Ints, origin: int
) -> Iterator[Line]:
    """What lies before the column `origin` will be cut off."""
    yield from _history(views, rows, origin)
    yield from _forecast(views, rows)
    yield from _figures(views, rows)
    yield from _past_forecasts(views, rows, origin)
    yield from _explanations(views, decomposition, rows)


def _history(views: Views, rows: Ints, origin: int) -> Iterator[Line]:
    """A series that has ended is moved along by `shift`, so that its last periods are kept."""
    panel = views.result.panel
    actuals, estimates = views.history(rows)
    last, live = first_and_last(~np.isnan(actuals))[1], np.append(panel.live, True)[rows]
    shift = np.where(live, 0, panel.length - 1 - last).clip(max=origin)[:, None]
    columns = np.arange(origin, panel.length) - shift
    yield Line("shift", shift * 1.0)
    yield Line("history", np.take_along_axis(actuals, columns, axis=1), origin)
    if estimates.any():
        yield Line("estimated", np.take_along_axis(estimates, columns, axis=1), origin)


def _forecast(views: Views, rows: Ints) -> Iterator[Line]:
    result, start = views.result, views.result.panel.length
    for name in ("forecast", *result.table.columns.intersection(["model_forecast"])):
        yield Line(name, views.pick(result.wide(name), rows), start)
    for name, level in BOUNDS.items():
        total = views.total.sums.forecast.quantile(level) if views.total else None
        yield Line(name, views.pick(result.wide(name), rows, total), start)


def _figures(views: Views, rows: Ints) -> Iterator[Line]:
    levels = interval_levels(NARROW)

    def ahead(span: Span) -> Floats:
        forecast = views.ahead(span, rows, levels)
        return np.column_stack([forecast.mean, *forecast.interval(NARROW)])

    outlook, before = ahead(views.horizon), views.before(rows)
    growth = 100 * ratio(outlook[:, 0] - before, np.abs(before))
    yield Line("outlook", np.column_stack([outlook, before, growth]))
    for name, span in list(_quarters_and_years(views).items())[:SPANS_SHOWN]:
        known = views.pick(np.column_stack(so_far(views.result.panel, span)), rows)
        figures = np.hstack([known, ahead(span) + known.sum(axis=1, keepdims=True)])
        yield Line("span", figures, label=name)
    for name, amounts in changes(views, rows).items():
        yield Line("change", amounts[:, None], label=name)


def _quarters_and_years(views: Views) -> dict[str, Span]:
    result, spans = views.result, dict[str, Span]()
    timeline, year_start = result.panel.timeline, result.workings.settings.fiscal_year_start
    for months in (YEAR, QUARTER):
        if views.aggregate == "sum" and months in longer_spans(timeline):
            spans |= spans_completed(
                timeline, result.panel.length, result.horizon, months=months, year_start=year_start
            )
    return spans


def _past_forecasts(views: Views, rows: Ints, origin: int) -> Iterator[Line]:
    panel, horizon = views.result.panel, views.result.horizon
    visible = [e for e in to_compare_with(views.earlier, panel) if e.start + e.horizon > origin]
    # The last publication, and others spread over one horizon before it.
    for old in visible[:: -max(horizon // 2, 1)][:EARLIER_SHOWN]:
        yield Line(
            "earlier", views.pick(old.read("forecast"), rows, old.total), old.start, old.cutoff
        )
    errors, windows = views.summary.backtest.of_series(panel, np.arange(len(panel)))
    for start, forecasts in windows.items():
        yield Line("backtest", views.pick(forecasts, rows), start)
    if errors:
        total = np.array([views.total.wape if views.total else np.nan, np.nan])
        yield Line("error", 100 * views.pick(np.column_stack([*errors.values()]), rows, total))


def _explanations(views: Views, decomposition: Decomposition | None, rows: Ints) -> Iterator[Line]:
    result, panel = views.result, views.result.panel
    for name, part in result.wide_parts.items():
        if part[panel.live].any():
            live = np.where(panel.live[:, None], part, np.nan)
            yield Line("part", views.pick(live, rows), panel.length, _PARTS.get(name, name))
    for name, driver in list(panel.drivers.items())[:DRIVERS_SHOWN]:
        each = np.broadcast_to(driver, (len(panel), driver.shape[1]))
        total = driver if len(driver) == 1 else np.nan
        yield Line("driver", views.pick(each, rows, total), 0, name)
    if decomposition:
        own = rows.clip(max=len(panel) - 1)
        trend, season = decomposition.parts(own)
        trend = np.where((rows == own)[:, None], trend, np.nan)
        figures = decomposition.figures.iloc[own]
        multiplies = (figures[["kind"]] == "multiplicative").to_numpy()
        effect = np.where(multiplies, trend * (season - 1), season + 0 * trend)
        yield Line("trend", trend, 0)
        yield Line("season", np.where(figures[["season"]] > 1, effect, np.nan), 0)
