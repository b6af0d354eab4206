"""What a forecast was made from, kept so that it can be explained and made again."""

from dataclasses import dataclass

import pandas as pd

from rollcast.forecasting.ingest import Ingested
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.forecast import Forecast
from rollcast.forecasting.settings import Settings


@dataclass(frozen=True, eq=False)
class Workings:
    """Attributes:
    panel: As the models saw it.
    tables: The planners' files, by their settings.
    members: Each model's forecast.
    forecast: As published.
    """

    ingested: Ingested
    settings: Settings
    panel: Panel
    tables: dict[str, pd.DataFrame]
    members: dict[str, Forecast]
    forecast: Forecast
