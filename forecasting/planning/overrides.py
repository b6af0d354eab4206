"""Planners' own numbers in place of the models'."""

from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.second_table import SideTable
from rollcast.forecasting.ingest.sources import NoRows
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import find_rows, series_names
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.hierarchy import Hierarchy, hierarchy_of

FOLLOWS = "follows an override at another level"


def read_overrides(path: str | PathLike[str], panel: Panel) -> pd.DataFrame:
    """Columns: the keys, period, override and override_reason. Saved, it can be read again."""
    try:
        file = SideTable(path, panel)
    except NoRows:
        none = {"period": panel.future(0), "override": np.empty(0), "override_reason": ""}
        return panel.keys.head(0).assign(**none)
    keys = file.keys()
    dated = [] if file.find("period") else ["date", "day", "week", "month", "quarter", "year", "ds"]
    columns = file.periods(file.require(*dated, "period"))
    given = file.require("override", "value")
    relative = np.asarray(given.texts().str.contains(r"%|^\+"))
    file.refuse_any(relative, "is a percentage or a change. Give the new forecast itself.")
    values = file.numbers(given)
    reasons = file.require("override_reason", "reason").texts()
    rows = file.rows(keys, needed=columns >= panel.length)
    file.refuse_any(np.isnan(values), "has no value. Give one, or remove the row.")
    repeated = keys.assign(period=columns).duplicated().to_numpy()
    file.refuse_any(repeated, "repeats a series and period. Keep one override for each.")
    file.refuse_any(
        (values < 0) & (rows >= 0) & panel.never_negative[rows] & (columns >= panel.length),
        "is negative, and its series never has been. Give the new forecast, not the change.",
    )
    periods = panel.timeline.labels(columns)
    return keys.assign(period=periods, override=values, override_reason=reasons)


def apply_overrides(
    forecast: Forecast, overrides: pd.DataFrame, panel: Panel
) -> tuple[Forecast, pd.DataFrame, tuple[Finding, ...]]:
    """The planners' forecast, the columns that it adds to the table, and what was noticed."""
    live, horizon = np.flatnonzero(panel.live), forecast.mean.shape[1]
    rows = find_rows(panel, overrides)
    steps = panel.timeline.columns(pd.Index(overrides["period"])) - panel.length
    due = (steps >= 0) & (steps < horizon)
    applied = due & panel.live[rows]
    findings = tuple(
        _finding(kind, what, overrides[chosen], panel)
        for kind, chosen, what in (
            ("overrides", applied, "Overridden"),
            ("expired_overrides", steps < 0, "Overrides for past periods have expired"),
            ("waiting_overrides", steps >= horizon, "Overrides past the horizon are waiting"),
            ("unused_overrides", due & ~applied, "Overrides for ended series are unused"),
        )
        if chosen.any()
    )
    overrides, rows, steps = overrides[applied], rows[applied], steps[applied]

    model = np.where(panel.live[:, None], forecast.mean, np.nan)
    final = _overridden(model, overrides, rows, steps, panel)
    reasons = np.full(model.shape, None)
    reasons[panel.live[:, None] & (final != model)] = FOLLOWS
    reasons[rows, steps] = overrides["override_reason"].fillna("").replace("", "no reason given")
    columns = {
        "model_forecast": model[live].ravel(),
        "override_reason": pd.array(reasons[live].ravel(), dtype="str"),
    }
    return _moved(forecast, final, panel), pd.DataFrame(columns), findings


def _moved(forecast: Forecast, final: Floats, panel: Panel) -> Forecast:
    """Intervals move with the forecast."""
    moved = forecast.moved_to(final, part="planner")
    moved = moved.at_least(np.minimum(panel.floor[:, None], final))
    # Rounding must not carry a bound across the forecast.
    sides = [np.minimum if level < 0.5 else np.maximum for level in moved.levels]
    bounds = [side(moved.quantile(q), final) for side, q in zip(sides, moved.levels, strict=True)]
    return replace(moved, quantiles=np.stack(bounds, axis=-1))


def _overridden(
    model: Floats, overrides: pd.DataFrame, rows: Ints, steps: Ints, panel: Panel
) -> Floats:
    """Single series are set first. Then each total, the narrowest first, is spread over those
    of its series that no override has fixed yet, in proportion to their forecasts."""
    hierarchy = hierarchy_of(panel)
    values = overrides["override"].to_numpy()
    final, fixed = model.copy(), np.isnan(model)
    single = rows >= hierarchy.totals
    final[rows[single], steps[single]], fixed[rows[single], steps[single]] = values[single], True
    totals: list[int] = np.flatnonzero(~single).tolist()
    breadth = np.diff(hierarchy.sums.indptr)
    for index in sorted(totals, key=lambda i: (breadth[rows[i]], -rows[i])):
        members, step = _members(hierarchy, rows[index]), steps[index]
        free = members[~fixed[members, step]]
        change = values[index] - np.nansum(final[members, step])
        sizes = np.abs(final[free, step])
        final[free, step] += change * (
            sizes / sizes.sum() if sizes.any() else 1 / max(len(free), 1)
        )
        fixed[free, step] = True
        floored = free[panel.never_negative[free]]
        final[floored, step] = np.maximum(final[floored, step], 0)
        if not np.isclose(np.nansum(final[members, step]), values[index], rtol=1e-9, atol=1e-6):
            series, period = _first(overrides.iloc[[index]], panel)
            raise Refusal(
                f"The override of {series} in {period} cannot be met: "
                "other overrides fix too much of that total. Change or remove one."
            )
    changed = hierarchy.add_up(((final != model) & ~np.isnan(model))[hierarchy.bottom] * 1.0) > 0
    final = np.where(changed, hierarchy.add_up(final[hierarchy.bottom]), model)
    # A total is published as it was typed, not as rounding has summed it.
    final[rows, steps] = values
    return final


def _members(hierarchy: Hierarchy, total: int) -> Ints:
    sums = hierarchy.sums
    return hierarchy.totals + sums.indices[sums.indptr[total] : sums.indptr[total + 1]]


def _finding(kind: str, what: str, overrides: pd.DataFrame, panel: Panel) -> Finding:
    series, period = _first(overrides, panel)
    several = "{count:,} in all, such as " * (len(overrides) > 1)
    wording = what + ": " + several + "{series} in {period}."
    return Finding.of(kind, len(overrides), wording, series=series, period=period)


def _first(overrides: pd.DataFrame, panel: Panel) -> tuple[str, str]:
    """The names of the first override's series and period."""
    first = overrides.iloc[:1]
    period = panel.timeline.names(pd.Index(first["period"]))[0]
    return series_names(first[panel.keys.columns]).iloc[0], period
