"""What a forecast was made from, kept so that it can be explained and made again."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.evaluation.reconcile import reconcile
from rollcast.forecasting.ingest import Ingested
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.planning.overrides import apply_overrides
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.series.limits import within_limits
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.spilling import let_go, spilled


@dataclass(frozen=True, eq=False)
class Workings:
    """Each step here works on means alone, (series, horizon), and trains nothing.

    Attributes:
        panel: As the models saw it.
        tables: The planners' files, by their settings.
        members: Each model's forecast.
        forecast: As published.
    """

    ingested: Ingested
    settings: Settings
    panel: Panel
    tables: dict[str, pd.DataFrame]
    forecaster: Forecaster
    members: dict[str, Forecast]
    forecast: Forecast

    @property
    def horizon(self) -> int:
        return self.forecast.mean.shape[1]

    @cached_property
    def blended(self) -> Floats:
        mean = spilled(self.forecaster.blended(self.members, self.panel).mean)
        let_go()
        return mean

    def blended_with(self, other: Panel) -> Floats:
        """`other` is the panel with another future: other drivers, or no calendar."""
        again = dict(self.members)
        for name, fitted in self.forecaster.members.items():
            # A model that failed would only fail again.
            if not np.isnan(again[name].mean).all():
                again[name] = fitted.reforecast(again[name], self.panel, other)
        return self.forecaster.blended(again, other).mean

    def finished(self, blended: Floats) -> Floats:
        """Made to add up, held to the limits, and overridden. Zero for a series that has ended."""
        forecast = within_limits(reconcile(Forecast(blended), self.panel), self.panel)
        if "overrides" in self.tables:
            forecast = apply_overrides(forecast, self.tables["overrides"], self.panel).forecast
        return np.where(self.panel.live[:, None], forecast.mean, 0)
