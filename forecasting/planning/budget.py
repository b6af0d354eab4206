"""Each line of the budget beside the actuals so far plus the forecast."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from rollcast.forecasting.arrays import Floats, ratio
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.second_table import SideTable
from rollcast.forecasting.ingest.sources import NoRows
from rollcast.forecasting.ingest.spans import read_spans
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.spans import SO_FAR
from rollcast.forecasting.planning.sums import Sums, so_far
from rollcast.forecasting.series.columns import ALL, INTERVALS, NARROW, find_rows
from rollcast.forecasting.series.forecast import Forecast, interval_levels
from rollcast.forecasting.series.spans import span_name, span_of
from rollcast.forecasting.series.table import series_table

_LEVELS = (0.005, 0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975, 0.995)


def read_budget(
    source: str, panel: Panel, year_start: int = 1, *, adds_over_time: bool = True
) -> pd.DataFrame:
    """The keys, period, budget, and the span's budget_first and budget_months.

    Saved, it can be read again.
    """
    try:
        file = SideTable(source, panel)
    except NoRows:
        none = np.empty(0, int)
        columns = {"period": "", "budget": none * 1.0, "budget_first": none, "budget_months": none}
        return panel.keys.head(0).assign(**columns)
    keys = file.keys().replace("", ALL)
    spans = read_spans(file, file.period_column(), year_start)
    given = file.require("budget", "value")
    values = file.numbers(given)
    file.refuse_any(spans["text"] == "", "has no period that can be read. Give one.")
    file.refuse_any(np.isnan(values), "has no value. Give one, or remove the row.")
    file.refuse_any(given.texts().str.contains("%"), "is a percentage. Give the amount itself.")
    file.refuse_any(
        (spans["stop"] - spans["start"] > 1) & (not adds_over_time),
        "covers several periods, and averages or stock levels do not add up. Give a line for each.",
    )
    file.rows(keys, needed=(spans["stop"] > 0).to_numpy())
    budget = keys.assign(period=spans["text"])
    file.refuse_any(budget.duplicated(), "repeats a series and period. Keep one line for each.")
    return budget.assign(budget=values, budget_first=spans["first"], budget_months=spans["months"])


def against_budget(budget: pd.DataFrame, sums: Sums, *, year_start: int) -> pd.DataFrame:
    """A row for each line. One that starts before the data or ends after the horizon has no
    forecast, gap or chance."""
    panel, horizon = sums.panel, sums.forecast.mean.shape[1]
    rows = find_rows(panel, budget)
    budget, rows = budget[rows >= 0].reset_index(drop=True), rows[rows >= 0]
    names = (*SO_FAR, "forecast", *INTERVALS[NARROW], "gap", "chance")
    figures, spans = np.full((len(names), len(budget)), np.nan), np.empty(len(budget), object)
    for _, lines in budget.groupby(["budget_first", "budget_months"]):
        first, months = lines[["budget_first", "budget_months"]].iloc[0].tolist()
        span, own = span_of(panel.timeline, first, months), rows[lines.index]
        name = (
            span_name(first, months, year_start) if months else panel.timeline.name(first, iso=True)
        )
        spans[lines.index], known = name, [past[own] for past in so_far(panel, span)]
        figures[: len(SO_FAR), lines.index] = known
        if span.columns[0] >= 0 and span.columns[-1] < panel.length + horizon:
            total, goal = (
                sums.ahead(span, own, _LEVELS) + np.add(*known),
                lines["budget"].to_numpy(),
            )
            bounds = map(total.quantile, interval_levels(NARROW))
            outlook = total.mean, *bounds, total.mean - goal, chance_of_reaching(goal, total)
            figures[len(SO_FAR) :, lines.index] = outlook
    columns = {"span": pd.array(spans, dtype="str"), "budget": budget["budget"].to_numpy()}
    return series_table(panel, rows, columns | dict(zip(names, figures, strict=True)))


def chance_of_reaching(goal: Floats, total: Forecast) -> Floats:
    """Between and beyond its quantiles, the total is taken to run as a normal one would."""
    assert total.quantiles is not None
    quantiles, scores = total.quantiles, ndtri(total.levels)
    short = (quantiles < goal[:, None]) & ~np.isclose(quantiles, goal[:, None], 1e-12, 0)
    above = short.sum(axis=1).clip(1, len(scores) - 1)
    low, high = (quantiles[np.arange(len(goal)), side] for side in (above - 1, above))
    score = scores[above - 1] + np.diff(scores)[above - 1] * ratio(goal - low, high - low)
    return np.where(high > low, ndtr(-score), ~short[:, 0])


def budget_findings(table: pd.DataFrame) -> tuple[Finding, ...]:
    if table.empty or not (beyond := table["forecast"].isna()).any():
        return ()
    message = (
        "Budget lines that the data and the horizon do not cover have no forecast: {count:,}, "
        "such as for {span}."
    )
    return (
        Finding.of(
            "uncovered_budget", int(beyond.sum()), message, span=table["span"][beyond].iloc[0]
        ),
    )
