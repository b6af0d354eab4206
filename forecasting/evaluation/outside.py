"""Forecasts made elsewhere, scored beside ours on the same series and cutoffs."""

import re
from dataclasses import dataclass
from functools import partial
from os import PathLike

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Bools, Floats, Ints, ratio
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.evaluation.evaluate import Evaluation
from rollcast.forecasting.evaluation.metrics import of_means, score
from rollcast.forecasting.evaluation.windows import MIN_SCORED_HISTORY, Windows, windows_at
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.second_table import SideTable
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.columns import OUTPUT_COLUMNS, series_names
from rollcast.forecasting.settings.modelling import MAX_HORIZON
from rollcast.forecasting.tables.numbers import holds_numbers
from rollcast.forecasting.tables.table import names

MAX_CUTOFFS = 100
ID_SEPARATORS = ("/", "_", "-", "|", " / ")
_ACTUALS = ("y", "actual")
_OUR_OTHER_COLUMNS = set(OUTPUT_COLUMNS) - {"forecast"}
_NOT_A_MODEL = re.compile(r"y|actual|index|h|step|column \d+|unnamed: \d+|.*-(lo|hi)-[\d.]+", re.I)


@dataclass(frozen=True, eq=False)
class Outside:
    """`forecasts` are (windows, series, horizon), NaN where the file has none."""

    windows: Windows
    forecasts: dict[str, Floats]
    findings: tuple[Finding, ...]

    def compare(self, evaluation: Evaluation) -> pd.DataFrame:
        """One leaderboard, on the cells for which every model has a forecast. Best first."""
        actuals = np.where(_all_known(self.forecasts), evaluation.actuals, np.nan)
        reference = score(evaluation.reference, actuals, evaluation.scales)["rmse"]
        board = []
        sources = {"rollcast": evaluation.backtests(), "outside": self.forecasts.items()}
        for source, models in sources.items():
            for name, forecasts in models:
                metrics = score(forecasts, actuals, evaluation.scales)
                metrics["rmse_vs_seasonal_naive"] = ratio(metrics["rmse"], reference)
                figures = {metric: float(value) for metric, value in metrics.items()}
                board.append({"model": name, "source": source, **figures})
        table = pd.DataFrame(board).assign(points=int((~np.isnan(actuals)).sum()), status="ok")
        order = of_means(evaluation.windows.metric)
        return table.sort_values(order, kind="stable", ignore_index=True)


def read_outside(path: str | PathLike[str], panel: Panel) -> Outside:
    """A table of series, period, cutoff and a column for each model, as statsforecast writes."""
    file = SideTable(path, panel)
    period, cutoff = file.require("period", "date", "timestamp", "ds"), file.require("cutoff")
    stops = file.periods(cutoff) + 1
    steps = file.periods(period) - stops
    file.refuse_any(steps < 0, "forecasts a period that is not after its cutoff. Remove it.")
    file.refuse_any(steps >= MAX_HORIZON, "lies too far past its cutoff. Check its dates.")
    rows = _rows(file)
    repeated = pd.DataFrame({"row": rows, "stop": stops, "step": steps}).duplicated().to_numpy()
    file.refuse_any(repeated, "repeats a series, period and cutoff. Give each model a column.")

    scorable = (stops >= MIN_SCORED_HISTORY) & (stops + steps < panel.length)
    cutoffs = np.unique(stops[scorable])[-MAX_CUTOFFS:]
    kept = scorable & np.isin(stops, cutoffs)
    windows = windows_at(tuple(cutoffs.tolist()), int(steps[kept].max(initial=0)) + 1, panel)
    cells = np.searchsorted(cutoffs, stops[kept]), rows[kept], steps[kept]
    labels = [period, cutoff, file.find("unique_id"), *map(file.key_column, panel.keys)]
    forecasts, skipped = {}, []
    for column in file.table.columns:
        if (
            column in labels
            or column.name in _OUR_OTHER_COLUMNS
            or _NOT_A_MODEL.fullmatch(column.name)
        ):
            continue
        if holds_numbers(column, ()):
            forecasts[column.name] = np.full((len(cutoffs), len(panel), windows.horizon), np.nan)
            forecasts[column.name][cells] = file.numbers(file.table.column(column.name))[kept]
        else:
            skipped.append(column)
    if not forecasts:
        raise Refusal(f"{file.table.name} has no column of forecasts. Add one for each model.")

    actuals = windows.actuals(panel)
    if not (scored := int((_all_known(forecasts) & ~np.isnan(actuals)).sum())):
        raise Refusal(
            f"No forecast in {file.table.name} has an actual in the data. Check its cutoffs."
        )
    findings, note = [], partial(Finding.of, file=file.table.name)
    if skipped:
        message = "Not scored, for lack of numbers in {file}: {columns}."
        findings.append(note("outside_columns", len(skipped), message, columns=names(skipped)))
    if unscored := len(rows) - scored:
        message = (
            "{count:,} {count:row|rows} of {file} {count:is|are} not scored, for lack of an actual "
            "or a forecast, or for lying before its last {cutoffs} cutoffs."
        )
        findings.append(note("outside_unscored", unscored, message, cutoffs=MAX_CUTOFFS))
    if theirs := file.find(*_ACTUALS):
        gap = np.abs(file.numbers(theirs)[kept] - actuals[cells])
        if count := int((gap > 1e-4 * np.abs(actuals[cells]) + 1e-6).sum()):
            message = (
                "{count:,} {count:actual|actuals} in {file} {count:differs|differ} from the "
                "data's, which count."
            )
            findings.append(note("outside_actuals", count, message))
    return Outside(windows, forecasts, tuple(findings))


def _all_known(forecasts: dict[str, Floats]) -> Bools:
    return np.asarray(~np.isnan(sum(forecasts.values())))


def _rows(file: SideTable) -> Ints:
    """By the key columns, or else by a `unique_id` that joins them."""
    keys, ids = file.panel.keys, file.find("unique_id")
    if ids is None or all(map(file.key_column, keys)):
        return file.rows(file.keys(), needed=np.ones(len(file.table), bool))
    codes, labels = ids.coded
    rows = np.full(len(labels), -1)
    for separator in ID_SEPARATORS:
        joined = pd.Index(series_names(keys, separator))
        if joined.is_unique:
            rows = max(rows, joined.get_indexer(labels), key=lambda found: (found >= 0).sum())
    example = series_names(keys.tail(1), ID_SEPARATORS[0]).iloc[0]
    problem = f"has a unique_id that is not in the data. Use the keys, as in {example!r}."
    file.refuse_any(rows[codes] < 0, problem)
    return rows[codes]
