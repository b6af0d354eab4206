"""The backtest as a publication keeps it, so that one made without training can show it too."""

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.evaluation.evaluate import Evaluation
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.publishing.layout import read_detail
from rollcast.forecasting.series.hierarchy import hierarchy_of

WINDOWS_KEPT = 3
# The names of the stored tables, in the order of the fields that hold them.
_STORED = ("leaderboard", "by_step", "by_level", "promise", "backtest_windows", "backtest_series")


@dataclass(frozen=True, eq=False)
class BacktestTables:
    """Every table is empty where there was no backtest.

    Attributes:
        promise: The summed misses and actuals at each step, which the track record is held to.
        backtest_windows: The first period of each of the last few windows.
        backtest_series: Each series' id, its WAPE and seasonal naive's, then the blend's
            forecasts in those windows.
    """

    leaderboard: pd.DataFrame
    by_step: pd.DataFrame
    by_level: pd.DataFrame
    promise: pd.DataFrame
    backtest_windows: pd.DataFrame
    backtest_series: pd.DataFrame

    @classmethod
    def of(cls, evaluation: Evaluation) -> "BacktestTables":
        panel, actuals, blended = evaluation.panel, evaluation.actuals, evaluation.means
        # The track record scores the bottom level, so that is what it is held to.
        bottom = hierarchy_of(panel).bottom
        misses, sizes = np.zeros((2, evaluation.windows.horizon))
        for forecasts, known in zip(blended[:, bottom], actuals[:, bottom], strict=True):
            misses += np.nansum(np.abs(forecasts - known), axis=0)
            sizes += np.nansum(np.abs(known), axis=0)
        errors = dict(zip(("wape", "naive"), evaluation.wape_by_series, strict=True))
        kept = blended[-WINDOWS_KEPT:].transpose(1, 0, 2).astype(np.float32)
        forecasts = pd.DataFrame(kept.reshape(len(panel), -1)).rename(columns=str)
        cutoffs = np.array(evaluation.windows.cutoffs[-WINDOWS_KEPT:], dtype=int)
        return cls(
            evaluation.leaderboard,
            evaluation.by_step,
            evaluation.by_level,
            pd.DataFrame({"miss": misses, "size": sizes}),
            pd.DataFrame({"period": panel.timeline.labels(cutoffs)}),
            pd.DataFrame({"id": panel.ids, **errors}).join(forecasts),
        )

    @classmethod
    def read(cls, folder: Path | None) -> "BacktestTables":
        return cls(*(read_detail(folder, name) if folder else pd.DataFrame() for name in _STORED))

    @property
    def details(self) -> dict[str, pd.DataFrame]:
        return dict(zip(_STORED, (getattr(self, f.name) for f in fields(self)), strict=True))

    def of_series(self, panel: Panel, rows: Ints) -> tuple[dict[str, Floats], dict[int, Floats]]:
        """These rows' errors by name, and their forecasts by the column that each window starts
        in. A series that has appeared since has NaN."""
        if self.backtest_windows.empty:
            return {}, {}
        found = self.backtest_series.set_index("id").reindex(panel.ids[rows])
        errors = {name: found.pop(name).to_numpy() for name in ("wape", "naive")}
        starts = panel.timeline.columns(pd.Index(self.backtest_windows["period"])).tolist()
        return errors, dict(zip(starts, np.hsplit(found.to_numpy(), len(starts)), strict=True))
