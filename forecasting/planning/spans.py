"""Quarter and fiscal-year totals: actuals so far plus forecast, with their own intervals."""

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.evaluation.correlation import mean_correlation
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import BOUNDS, NUMBERS
from rollcast.forecasting.series.hierarchy import bridged_history, hierarchy_of

_LONGEST_YEAR = 366 * 24


def span_totals(
    table: pd.DataFrame,
    panel: Panel,
    *,
    correlation: Floats,
    trained_horizon: int,
    first_month: int,
) -> pd.DataFrame:
    """One row for each series and each quarter or year that the forecast completes."""
    live = np.flatnonzero(panel.live)
    horizon = len(table) // len(live)
    spans = _spans(panel, horizon, first_month)
    numbers = {name: table[name].to_numpy().reshape(-1, horizon) for name in NUMBERS}
    hierarchy = hierarchy_of(panel)
    start = min([panel.length, *(columns[0] for columns in spans.values())])
    actuals = hierarchy.add_up(bridged_history(panel.take(hierarchy.bottom))[:, start:])[live]
    floor = panel.floor[live]
    # Counted from the bottom, in case a saved forecaster was trained with fewer levels.
    depth = len(hierarchy.levels.categories) - len(correlation)
    level = np.maximum(hierarchy.levels.codes[live] - depth, 0)

    totals = {name: np.empty((len(live), len(spans))) for name in ("actual_so_far", *NUMBERS)}
    for span, columns in enumerate(spans.values()):
        steps = columns[columns >= panel.length] - panel.length
        so_far = np.nansum(actuals[:, columns[columns < panel.length] - start], axis=1)
        point = numbers["forecast"][:, steps]
        together = np.take(
            [mean_correlation(c, steps, trained_horizon) for c in correlation], level
        )
        totals["actual_so_far"][:, span] = so_far
        for name in NUMBERS:
            widths = numbers[name][:, steps] - point
            variance = together * widths.sum(axis=1) ** 2 + (1 - together) * (widths**2).sum(axis=1)
            rest = point.sum(axis=1) + np.sign(BOUNDS.get(name, 0.5) - 0.5) * np.sqrt(variance)
            totals[name][:, span] = so_far + np.maximum(rest, np.minimum(floor, point.sum(axis=1)))

    rows = live.repeat(len(spans))
    result = panel.keys.iloc[rows].reset_index(drop=True)
    result["span"] = pd.Series(list(spans), dtype=str).array.take(
        np.tile(np.arange(len(spans)), len(live))
    )
    result = result.assign(**{name: values.ravel() for name, values in totals.items()})
    return result.assign(level=hierarchy.levels[rows].astype(str)) if hierarchy.totals else result


def _spans(panel: Panel, horizon: int, first_month: int) -> dict[str, Ints]:
    """The columns of each span that has forecast periods, and lacks none. Quarters come first."""
    frequency = panel.timeline.frequency
    if frequency in ("yearly", "undated"):
        return {}
    # One period more on each side shows which spans are cut short.
    columns = np.arange(max(panel.length - _LONGEST_YEAR, 0) - 1, panel.length + horizon + 1)
    labels = pd.DatetimeIndex(panel.timeline.middles(columns))
    months = labels.year.to_numpy() * 12 + labels.month.to_numpy() - first_month
    spans = {}
    for size in (12,) if frequency == "quarterly" else (3, 12):
        numbers = months // size
        for number in np.unique(numbers[columns >= panel.length]):
            if number not in (numbers[0], numbers[-1]):
                year, month = divmod(int(number) * size, 12)
                name = str(year) if first_month == 1 else f"FY{year}/{(year + 1) % 100:02}"
                spans[f"{name} Q{month // 3 + 1}" if size == 3 else name] = columns[
                    numbers == number
                ]
    return spans
