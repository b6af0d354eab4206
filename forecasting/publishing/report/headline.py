"""What the report leads with: the total, and how it has moved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, ratio
from rollcast.forecasting.planning.spans import SO_FAR
from rollcast.forecasting.publishing.earlier import Earlier, to_compare_with
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import ALL, NUMBERS
from rollcast.forecasting.series.hierarchy import bridged_history, hierarchy_of

_SPANS_SHOWN = 12


@dataclass(frozen=True, eq=False)
class Headline:
    """Changes are fractions, NaN where there is nothing to compare with.

    Attributes:
        growth: Against `compared`, the latest actual periods at the same point of the season.
        revision: Against the last publication, over the `shared` periods that both cover.
        correction: Against a later one still, made from the same periods as this.
    """

    unit: str
    cutoff: str
    first: str
    last: str
    series: int
    growth: float
    compared: str
    revision: float
    correction: float
    shared: int
    previous: str | None
    has_intervals: bool
    has_gaps: bool
    spans: pd.DataFrame
    chart: dict[str, Any]


def headline(result: Result, earlier: Sequence[Earlier]) -> Headline:
    panel, horizon = result.panel, result.horizon
    hierarchy = hierarchy_of(panel)
    bottom = hierarchy.bottom
    bridged = bridged_history(panel.take(bottom))
    history = _summed(bridged)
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
    if has_intervals := len(panel) == 1 or bool(
        hierarchy.totals and (panel.keys.iloc[0] == ALL).all()
    ):
        chart |= {name: _numbers(result.wide(name)[0]) for name in NUMBERS}
        spans = spans.head(each)
    else:
        spans = spans.iloc[each * int(panel.live[: hierarchy.totals].sum()) :]
        spans = spans.groupby("span", sort=False)[[*SO_FAR, "forecast"]].sum().reset_index()
    older = to_compare_with(earlier, panel)
    before, replaced = (
        some[-1].still_ahead(some[-1].total, panel, horizon) if some else np.empty(0)
        for some in (older, earlier[len(older) :])
    )
    chart["before"] = before.tolist()
    back = -(-horizon // panel.season) * panel.season
    comparable = history[-back:][:horizon].sum() if back <= panel.length else np.nan
    cutoff, first, last, *compared = (
        panel.timeline.name(panel.length + step)
        for step in (-1, 0, horizon - 1, -back, horizon - 1 - back)
    )
    return Headline(
        unit=panel.timeline.unit,
        cutoff=cutoff,
        first=first,
        last=last,
        series=int(panel.live[bottom].sum()),
        growth=float(ratio(forecast.sum() - comparable, abs(comparable))),
        revision=_change(forecast, before),
        correction=_change(forecast, replaced),
        compared=" to ".join(dict.fromkeys(compared)),
        shared=len(before),
        previous=older[-1].cutoff if older else None,
        has_intervals=has_intervals,
        has_gaps=bool((np.isnan(panel.values[bottom]) & ~np.isnan(bridged))[:, -shown:].any()),
        spans=spans.head(_SPANS_SHOWN),
        chart=chart,
    )


def axis(periods: pd.Index) -> list[Any]:
    """Periods as Plotly takes them."""
    return (periods.astype(str) if isinstance(periods, pd.DatetimeIndex) else periods).tolist()


def _change(forecast: Floats, before: Floats) -> float:
    return float(ratio((forecast[: len(before)] - before).sum(), abs(before.sum())))


def _summed(values: Floats) -> Floats:
    return np.where(np.isnan(values).all(axis=0), np.nan, np.nansum(values, axis=0))


def _numbers(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]
