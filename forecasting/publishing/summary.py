"""What a publication says besides its table."""

from dataclasses import dataclass

import pandas as pd

from rollcast.forecasting.findings import Finding
from rollcast.forecasting.publishing.attention import Attention
from rollcast.forecasting.publishing.backtest_tables import BacktestTables
from rollcast.forecasting.publishing.track_record import TrackRecord


@dataclass(frozen=True, eq=False)
class Summary:
    """`total` sums the bottom level's forecasts. `changes` is that of `changes_since`, or empty."""

    name: str
    total: float
    track_record: TrackRecord
    attention: Attention
    backtest: BacktestTables
    findings: tuple[Finding, ...]
    changes: pd.DataFrame
