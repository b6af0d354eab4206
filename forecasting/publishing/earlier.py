"""Earlier publications, read back and lined up with today's panel."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.publishing.layout import FORECAST_PARQUET, read_about, read_detail
from rollcast.forecasting.series.columns import find_rows
from rollcast.forecasting.series.events import demand_of

MAX_PUBLICATIONS = 60


@dataclass(frozen=True, eq=False)
class Earlier:
    """One publication. Its numbers stay on disk until they are asked for.

    Attributes:
        start: The panel's column for its first forecast; negative if that is before the history.
        positions: For each of the panel's rows, its series there; -1 where it had none.
        total: Its bottom level summed, (horizon,), with any series that have since gone.
    """

    folder: Path
    cutoff: str
    start: int
    horizon: int
    positions: Ints
    total: Floats

    def read(self, column: str) -> Floats:
        """One column of its table as (today's series, its horizon), NaN where it had no series."""
        return self.aligned(pq.read_table(self.folder / FORECAST_PARQUET, columns=[column])[0])

    def has(self, column: str) -> bool:
        return column in pq.read_schema(self.folder / FORECAST_PARQUET).names

    def seasonal_naive(self) -> Floats:
        """What repeating the last season would have given, from the data as it stood then."""
        return self.aligned(read_detail(self.folder, "seasonal_naive")["forecast"])

    def actuals(self, panel: Panel) -> Floats:
        """The demand seen since for the series that it forecast, (series, horizon)."""
        columns = self.start + np.arange(self.horizon)
        arrived = (columns >= 0) & (columns < panel.length)
        values = demand_of(panel)[:, np.clip(columns, 0, panel.length - 1)]
        return np.where(arrived & (self.positions >= 0)[:, None], values, np.nan)

    def still_ahead(self, values: Floats, panel: Panel, horizon: int) -> Floats:
        """Its steps, along the last axis, that fall in the `horizon` periods after the panel."""
        passed = panel.length - self.start
        return values[..., passed : passed + horizon]

    def aligned(self, column: Any) -> Floats:
        """Any column that has a row for each row of its table."""
        values = np.asarray(column, dtype=float).reshape(-1, self.horizon)
        return np.where((self.positions >= 0)[:, None], values[self.positions], np.nan)


def before_this_cutoff(earlier: Sequence[Earlier], panel: Panel) -> list[Earlier]:
    """Without one made from the same periods, which the new publication only replaces."""
    return [publication for publication in earlier if publication.start < panel.length]


def to_compare_with(earlier: Sequence[Earlier], panel: Panel) -> Sequence[Earlier]:
    """What changes are measured from. Correcting an override must not hide the month's news."""
    return before_this_cutoff(earlier, panel) or earlier


def read_earlier(folders: Sequence[Path], panel: Panel) -> list[Earlier]:
    """The last of `folders` for each cutoff up to the panel's, oldest first.

    Those with other key columns or another frequency forecast other series, and are left out.
    """
    standing = {}
    for folder in folders:
        about = read_about(folder)
        if (set(about["keys"]), about["frequency"]) == (set(panel.keys), panel.timeline.frequency):
            label = about["first_period"]
            first = pd.Index([label]) if isinstance(label, int) else pd.DatetimeIndex([label])
            start = int(panel.timeline.columns(first)[0])
            if start <= panel.length:
                standing[start] = folder, about
    earlier = []
    for start, (folder, about) in sorted(standing.items())[-MAX_PUBLICATIONS:]:
        table = pq.read_table(folder / FORECAST_PARQUET, columns=[*about["keys"], "period"])
        rows = find_rows(panel, table[:: about["horizon"]].to_pandas())
        positions = np.full(len(panel), -1)
        positions[rows[rows >= 0]] = np.flatnonzero(rows >= 0)
        total = np.array(about["total"])
        earlier.append(Earlier(folder, about["cutoff"], start, about["horizon"], positions, total))
    return earlier
