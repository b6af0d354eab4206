"""The files of one publication. The store makes them appear whole."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.decomposition import Decomposition
from rollcast.forecasting.evaluation.fallback import FALLBACK
from rollcast.forecasting.publishing.attention import needing_attention
from rollcast.forecasting.publishing.backtest_tables import BacktestTables
from rollcast.forecasting.publishing.changes import assumptions, changes_since
from rollcast.forecasting.publishing.earlier import read_earlier, to_compare_with
from rollcast.forecasting.publishing.layout import (
    BUDGET_CSV,
    CHANGES_CSV,
    EFFECTS_CSV,
    FORECAST_CSV,
    FORECAST_PARQUET,
    LEAD_TIME_CSV,
    MONTHS_CSV,
    PARTS_CSV,
    REPORT,
    SPANS_CSV,
    WORKBOOK,
    About,
    read_detail,
    write_detail,
    write_details,
)
from rollcast.forecasting.publishing.summary import Summary
from rollcast.forecasting.publishing.track_record import TrackRecord, score_earlier
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.spans import MONTH, QUARTER, YEAR
from rollcast.forecasting.spilling import let_go
from rollcast.forecasting.tables.formats import replacing, write_table

# Excel is slow to write and to open, so each sheet of a large panel holds its largest series.
SHEET_CELLS = 400_000


def write_contents(
    folder: Path,
    result: Result,
    *,
    name: str,
    decomposition: Decomposition | None = None,
    earlier: Sequence[Path] = (),
    trained_in: Path | None = None,
) -> Summary:
    """Write every file but the manifest into `folder`.

    Args:
        earlier: The folders of the standing publications, oldest first.
        trained_in: The publication whose backtest stands for a result that had none.
    """
    # Commands that only copy a publication need not wait for these to load.
    from rollcast.forecasting.publishing.report import write_report
    from rollcast.forecasting.publishing.workbook import write_workbook

    panel = result.panel
    let_go()
    publications = read_earlier(earlier, panel)
    record = score_earlier(publications, panel)
    attention = needing_attention(result, publications)
    evaluation = result.evaluation
    backtest = BacktestTables.of(evaluation) if evaluation else BacktestTables.read(trained_in)
    total = np.nansum(result.wide()[hierarchy_of(panel).bottom], axis=0)
    findings = record.findings + result.findings
    compared = to_compare_with(publications, panel)
    changes = changes_since(compared[-1], result.workings) if compared else pd.DataFrame()
    contents = Summary(name, float(total.sum()), record, attention, backtest, findings, changes)

    # One at a time: with many series, each is a large share of the run's memory.
    _write_with_detail(folder / SPANS_CSV, result.spans_table(QUARTER, YEAR))
    _write_with_detail(folder / MONTHS_CSV, result.spans_table(MONTH))
    _write_with_detail(folder / LEAD_TIME_CSV, result.lead_time)
    _write_with_detail(folder / BUDGET_CSV, result.budget)
    _write_with_detail(folder / EFFECTS_CSV, result.effects)
    _write_with_detail(folder / CHANGES_CSV, changes)
    write_details(folder, _about(result, total), _details(result, contents))
    # Arrow writes without the interpreter lock, which the workbook and the report need.
    aside = ThreadPoolExecutor(1)
    try:
        writes = [
            aside.submit(write_table, result.parts_table(), folder / PARTS_CSV),
            aside.submit(write_table, result.table, folder / FORECAST_PARQUET),
            aside.submit(write_table, result.table, folder / FORECAST_CSV),
        ]
        let_go()
        write_workbook(folder, folder / WORKBOOK, table=result.table, max_cells=SHEET_CELLS)
        write_report(folder / REPORT, result, contents, publications, decomposition)
        for write in writes:
            write.result()
    finally:
        aside.shutdown(cancel_futures=True)
    return contents


def _write_with_detail(file: Path, table: pd.DataFrame) -> None:
    """As CSV for people, and exactly for later runs. An empty table is left out."""
    if len(table):
        with ThreadPoolExecutor(1) as aside:
            written = aside.submit(write_table, table, file)
            write_detail(file.parent, file.stem, table)
            written.result()


def _about(result: Result, total: Floats) -> About:
    panel = result.panel
    first = panel.future(1).tolist()[0]
    return About(
        keys=result.key_columns,
        frequency=panel.timeline.frequency,
        cutoff=panel.timeline.name(panel.length - 1),
        first_period=first if isinstance(first, int) else first.isoformat(),
        horizon=result.horizon,
        total=total.tolist() if result.addable else [],
    )


def _details(result: Result, contents: Summary) -> dict[str, pd.DataFrame]:
    reference = FALLBACK.predict(result.workings.panel, result.horizon)[result.panel.live]
    return contents.backtest.details | {
        "attention": contents.attention.listed.drop(columns=["row", "fields"]),
        **assumptions(result.workings),
        "seasonal_naive": pd.DataFrame({"forecast": reference.ravel()}),
        "track_record": contents.track_record.sums,
    }


def read_track_record(folder: Path) -> TrackRecord:
    """The track record as it stood when that publication was made."""
    return TrackRecord(read_detail(folder, "track_record"))


def export(folder: Path, path: Path, copy_of: Sequence[Path] | None = None) -> None:
    """Copy a publication's table to `path`. As a workbook, it holds every series."""
    with replacing(path, copy_of) as draft:
        if draft.suffix == ".xlsx":
            from rollcast.forecasting.publishing.workbook import write_workbook

            write_workbook(folder, draft)
        else:
            shutil.copyfile((folder / FORECAST_CSV).with_suffix(draft.suffix), draft)
