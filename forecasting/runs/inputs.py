"""A run's data, models and windows, with the digests that tell one run's from another's."""

import hashlib
import json
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from rollcast.forecasting.evaluation.outside import Outside, read_outside
from rollcast.forecasting.evaluation.windows import Windows
from rollcast.forecasting.ingest import Ingested, ingest
from rollcast.forecasting.ingest.files import Stamps, at_rest, input_files
from rollcast.forecasting.models.lineup import lineup
from rollcast.forecasting.models.own import code_digests
from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.pipeline import prepare
from rollcast.forecasting.planning.files import PLANNERS_FILES, planners_tables
from rollcast.forecasting.runs.champion import recipe_of
from rollcast.forecasting.runs.guards import last_period
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.settings.modelling import ModellingSettings
from rollcast.forecasting.settings.planning import PlanningSettings

RELEASE = version("rollcast")
_CHOICES = {
    *ModellingSettings.model_fields,
    *PlanningSettings.model_fields,
    "tolerance",
    "available",
}


@dataclass(frozen=True, eq=False)
class Inputs:
    """What was read.

    Attributes:
        panel: What the models see: `ingested.panel`, with totals and calendar drivers.
        fingerprint: Of the data alone, however it was laid out and wherever it came from.
        choices: The settings that shape the forecast, as JSON. None names a place or a secret.
        data_files: With those of the drivers. Empty for data from a database or a bucket.
        tables: The planners' files, by their settings.
        stamps: Of every file that was read, the planners' too.
    """

    ingested: Ingested
    panel: Panel
    windows: Windows
    models: dict[str, Model]
    fingerprint: str
    choices: dict[str, Any]
    data_files: list[Path]
    stamps: Stamps
    tables: dict[str, pd.DataFrame]
    outside: Outside | None = None

    @property
    def cutoff(self) -> str:
        return last_period(self.panel)

    @property
    def digest(self) -> str:
        """Equal for runs that would train the same model."""
        return _digest(self.fingerprint, self.panel.grace, self.choices, RELEASE)

    @property
    def overrides_digest(self) -> str | None:
        """Of the planners' files that take no training."""
        return _digest_of(self.tables, "overrides", "budget")

    @property
    def snapshot(self) -> str:
        return f"{self.cutoff[:10]}-{_digest(self.fingerprint, self.panel.grace)[:16]}.parquet"


def read_inputs(settings: Settings, against: Path | None = None) -> Inputs:
    lineup(settings.models)  # A misspelt model is refused before any data is read.
    with at_rest(settings) as stamps:
        data_files = input_files(settings, "data") and input_files(settings, "data", "drivers_file")
        ingested = ingest(settings)
        panel, windows = prepare(ingested, settings)
        tables = planners_tables(panel, settings)
    models = lineup(settings.models, panel)
    outside = None if against is None else read_outside(against, panel)
    windows = windows if outside is None else replace(outside.windows, metric=windows.metric)
    choices = settings.model_dump(mode="json", include=_CHOICES - {*PLANNERS_FILES})
    choices |= {"horizon": windows.horizon, "models": recipe_of(models)}
    if digests := code_digests(models.values()):
        choices["code"] = digests
    if events := _digest_of(tables, "events"):
        choices["events"] = events
    fingerprint = ingested.panel.fingerprint()
    return Inputs(
        ingested,
        panel,
        windows,
        models,
        fingerprint,
        choices,
        data_files,
        stamps,
        tables,
        outside,
    )


def _digest_of(tables: dict[str, pd.DataFrame], *names: str) -> str | None:
    texts = [tables[name].to_csv(index=False) for name in names if name in tables]
    return _digest(*texts) if texts else None


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
