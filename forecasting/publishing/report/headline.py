"""What the report leads with: the total, and how it has moved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, ratio
from rollcast.forecasting.columns import NUMBERS, period_names
from rollcast.forecasting.planning.attention import revision
from rollcast.forecasting.planning.earlier import Earlier
from rollcast.forecasting.planning.hierarchy import TOTAL, bridged_history, hierarchy_of
from rollcast.forecasting.result import Result

UNITS = {
    "hourly": "hour",
    "daily": "day",
    "weekly": "week",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
    "undated": "period",
}
_SPANS_SHOWN = 12


@dataclass(frozen=True, eq=False)
class Headline:
    """Changes are fractions, NaN where there is nothing to compare with.

    Attributes:
        growth: Against the same periods in the latest seasons that are all actual.
        revision: Against the last publication, over the `shared` periods that both cover.
    """

    unit: str
    cutoff: str
    first: str
    last: str
    series: int
    growth: float
    revision: float
    shared: int
    previous: str | None
    has_intervals: bool
    spans: pd.DataFrame
    chart: dict[str, Any]


def headline(result: Result, earlier: Sequence[Earlier]) -> Headline:
    panel, horizon = result.panel, result.horizon
    hierarchy = hierarchy_of(panel)
    bottom = hierarchy.bottom
    history = _summed(bridged_history(panel.take(bottom)))
    forecast = _summed(result.wide()[bottom])
    shown = min(panel.length, max(4 * horizon, 3 * panel.season))
    chart = {
        "past": axis(panel.periods[-shown:]),
        "future": axis(panel.future(horizon)),
        "history": _numbers(history[-shown:]),
        "forecast": _numbers(forecast),
        "frequency": panel.timeline.frequency,
    }
    spans = result.quarters_and_years
    each = len(spans) // int(panel.live.sum())
    # Bounds do not add up: a total has intervals only if it was forecast as a series.
    if has_intervals := len(panel) == 1 or hierarchy.levels[0] == TOTAL:
        chart |= {name: _numbers(result.wide(name)[0]) for name in NUMBERS}
        spans = spans.head(each)
    else:
        spans = spans.iloc[each * int(panel.live[: hierarchy.totals].sum()) :]
        spans = spans.groupby("span", sort=False)[["actual_so_far", "forecast"]].sum().reset_index()
    now = before = np.empty((0, 0))
    if earlier:
        now, before = (part[bottom] for part in revision(result, earlier[-1]))
        chart["before"] = _numbers(_summed(before))
    back = -(-horizon // panel.season) * panel.season
    comparable = history[-back:][:horizon].sum() if back <= panel.length else np.nan
    cutoff, first, last = period_names(
        panel.timeline.labels(panel.length + np.array([-1, 0, horizon - 1])),
        panel.timeline.frequency,
    )
    return Headline(
        unit=UNITS[panel.timeline.frequency],
        cutoff=cutoff,
        first=first,
        last=last,
        series=int(panel.live[bottom].sum()),
        growth=float(ratio(forecast.sum() - comparable, abs(comparable))),
        revision=float(ratio(np.nansum(now) - np.nansum(before), abs(np.nansum(before)))),
        shared=now.shape[1],
        previous=earlier[-1].cutoff if earlier else None,
        has_intervals=has_intervals,
        spans=spans.head(_SPANS_SHOWN),
        chart=chart,
    )


def axis(periods: pd.Index) -> list[Any]:
    """Periods as Plotly takes them."""
    return (periods.astype(str) if isinstance(periods, pd.DatetimeIndex) else periods).tolist()


def _summed(values: Floats) -> Floats:
    return np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(values, axis=0))


def _numbers(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]
