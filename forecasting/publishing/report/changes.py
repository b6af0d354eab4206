"""How each view has moved since the last publication, and why."""

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.publishing.earlier import Earlier, to_compare_with
from rollcast.forecasting.publishing.report.views import Views
from rollcast.forecasting.series.spans import Span

THEN, NOW = "Last forecast", "This forecast"
_CAUSES = ("New actuals", "Drivers", "Planner")
_GONE = "Series no longer in the data"


def last_publication(views: Views) -> Earlier | None:
    compared = to_compare_with(views.earlier, views.result.panel)
    return compared[-1] if compared else None


def shared_periods(views: Views) -> Span | None:
    """Those that this forecast and the last both cover."""
    panel, last = views.result.panel, last_publication(views)
    count = len(last.still_ahead(last.total, panel, views.result.horizon)) if last else 0
    return Span(panel.length + np.arange(count), np.ones(count)) if count else None


def changes(views: Views, rows: Ints) -> dict[str, Floats]:
    """THEN, each cause and NOW. They are sums, or averages of what does not add up over time."""
    last, shared = last_publication(views), shared_periods(views)
    if last is None or shared is None or views.summary.changes.empty:
        return {}
    then, now, _, *causes = views.pick(views.spread(views.summary.changes), rows).T
    whole = last.still_ahead(last.total, views.result.panel, views.result.horizon).sum()
    gone = np.where(rows == views.top, whole - then, 0 * then)
    steps = dict(zip((*_CAUSES, _GONE), (*causes, gone), strict=True))
    # Sums of the same numbers in another order differ in their last digits.
    least = 1e-9 * np.maximum(np.abs(then), np.abs(now))
    steps = {name: np.where(np.abs(step) <= least, 0, step) for name, step in steps.items()}
    periods = 1 if views.aggregate == "sum" else len(shared.columns)
    return {k: v / periods for k, v in {THEN: then + gone, **steps, NOW: now}.items()}
