"""A finished forecast, with all that went into it."""

from dataclasses import dataclass

import pandas as pd

from rollcast.forecasting.evaluation.evaluate import Evaluation
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.forecaster import Forecaster
from rollcast.forecasting.panel import Panel


@dataclass(frozen=True, eq=False)
class Result:
    """`evaluation` is None when a saved forecaster ran without training."""

    table: pd.DataFrame
    panel: Panel
    forecaster: Forecaster
    evaluation: Evaluation | None
    findings: tuple[Finding, ...]

    @property
    def leaderboard(self) -> pd.DataFrame:
        return pd.DataFrame() if self.evaluation is None else self.evaluation.leaderboard
