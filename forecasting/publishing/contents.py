"""The files of one publication. The store makes them appear whole."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rollcast.forecasting.evaluation.fallback import FALLBACK
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.publishing.attention import Attention, needing_attention
from rollcast.forecasting.publishing.backtest_tables import BacktestTables
from rollcast.forecasting.publishing.earlier import read_earlier
from rollcast.forecasting.publishing.layout import (
    FORECAST_CSV,
    FORECAST_PARQUET,
    REPORT,
    SPANS_CSV,
    WORKBOOK,
    read_detail,
    write_details,
)
from rollcast.forecasting.publishing.track_record import TrackRecord, score_earlier
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import period_names
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.tables.formats import replacing, write_table

if TYPE_CHECKING:
    from rollcast.forecasting.decomposition import Decomposition

# Excel is slow to write and to open, so each sheet of a large panel holds its largest series.
SHEET_CELLS = 400_000


@dataclass(frozen=True, eq=False)
class Contents:
    """What a publication says besides its table. `total` sums the bottom level's forecasts."""

    name: str
    total: float
    track_record: TrackRecord
    attention: Attention
    backtest: BacktestTables
    findings: tuple[Finding, ...]


def write_contents(
    folder: Path,
    result: Result,
    *,
    name: str,
    decomposition: "Decomposition | None" = None,
    earlier: Sequence[Path] = (),
    trained_in: Path | None = None,
) -> Contents:
    """Write every file but the manifest into `folder`.

    Args:
        earlier: The folders of the standing publications, oldest first.
        trained_in: The publication whose backtest stands for a result that had none.
    """
    from rollcast.forecasting.publishing.report import write_report
    from rollcast.forecasting.publishing.workbook import write_workbook

    panel = result.panel
    publications = read_earlier(earlier, panel)
    record = score_earlier(publications, panel)
    attention = needing_attention(result, publications)
    evaluation = result.evaluation
    backtest = BacktestTables.of(evaluation) if evaluation else BacktestTables.read(trained_in)
    total = np.nansum(result.wide()[hierarchy_of(panel).bottom], axis=0)
    findings = record.findings + result.findings
    contents = Contents(name, float(total.sum()), record, attention, backtest, findings)

    write_table(result.table, folder / FORECAST_PARQUET)
    write_table(result.table, folder / FORECAST_CSV)
    if len(result.quarters_and_years):
        write_table(result.quarters_and_years, folder / SPANS_CSV)
    first = panel.future(1).tolist()[0]
    about = {
        "keys": result.key_columns,
        "frequency": panel.timeline.frequency,
        "cutoff": period_names(panel.periods[-1:], panel.timeline.frequency)[0],
        "first_period": first if isinstance(first, int) else first.isoformat(),
        "horizon": result.horizon,
        "total": total.tolist(),
    }
    reference = FALLBACK.predict(panel, result.horizon)[panel.live]
    details = vars(backtest) | {
        "attention": attention.listed.drop(columns="row"),
        "quarters_and_years": result.quarters_and_years,
        "seasonal_naive": pd.DataFrame({"forecast": reference.ravel()}),
        "track_record": record.sums,
    }
    write_details(folder, about, details)
    write_workbook(folder, folder / WORKBOOK, max_cells=SHEET_CELLS)
    write_report(folder / REPORT, result, contents, publications, decomposition)
    return contents


def read_track_record(folder: Path) -> TrackRecord:
    """The track record as it stood when that publication was made."""
    return TrackRecord(read_detail(folder, "track_record"))


def export(folder: Path, path: Path) -> None:
    """Copy a publication's table to `path`. As a workbook, it holds every series."""
    with replacing(path) as draft:
        if draft.suffix == ".xlsx":
            from rollcast.forecasting.publishing.workbook import write_workbook

            write_workbook(folder, draft)
        else:
            shutil.copyfile((folder / FORECAST_CSV).with_suffix(draft.suffix), draft)
