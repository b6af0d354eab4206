"""Months, quarters and years: actuals so far plus forecast, with their own intervals."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rollcast.forecasting.planning.sums import Sums, so_far
from rollcast.forecasting.series.spans import Span, longer_spans, spans_completed
from rollcast.forecasting.series.table import series_table

SO_FAR = ("actual_so_far", "estimated_so_far")


def span_totals(
    sums: Sums, lengths: Sequence[int], columns: Mapping[str, float], *, year_start: int
) -> pd.DataFrame:
    """One row for each series and each span of these lengths that the forecast completes.

    `columns` name the quantile levels.
    """
    panel, horizon = sums.panel, sums.forecast.mean.shape[1]
    spans: dict[str, Span] = {}
    for months in sorted(set(lengths) & set(longer_spans(panel.timeline))):
        spans |= spans_completed(
            panel.timeline, panel.length, horizon, months=months, year_start=year_start
        )
    live = np.flatnonzero(panel.live)
    totals = {name: np.empty((len(live), len(spans))) for name in (*SO_FAR, "forecast", *columns)}
    for number, span in enumerate(spans.values()):
        known = [past[live] for past in so_far(panel, span)]
        total = sums.ahead(span, live, [*{*columns.values()}]) + np.add(*known)
        figures = *known, total.mean, *map(total.quantile, columns.values())
        for column, figure in zip(totals.values(), figures, strict=True):
            column[:, number] = figure
    names = pd.array(list(spans), dtype="str").take(np.tile(np.arange(len(spans)), len(live)))
    numbers = {name: values.ravel() for name, values in totals.items()}
    return series_table(panel, live.repeat(len(spans)), {"span": names, **numbers})
