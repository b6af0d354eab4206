"""A publication's model on disk: all that it takes to get the published table from the history.

Every registered MLflow model names this module and its `_load_pyfunc` as its loader. So both
names are part of the stored format, and must stay.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.ingest import Ingested, ingest
from rollcast.forecasting.models.catalog import build_all
from rollcast.forecasting.models.own import bound
from rollcast.forecasting.models.protocol import Fitted
from rollcast.forecasting.pipeline import reuse
from rollcast.forecasting.publishing.records import Record
from rollcast.forecasting.publishing.snapshots import snapshot_settings
from rollcast.forecasting.settings import Settings, parse_settings
from rollcast.forecasting.settings.file import anchored
from rollcast.forecasting.settings.operations import OperationSettings

_SETTINGS = "settings.json"
# These say where one run found its data. The model is handed a table, and reads all of it.
_SOURCE = {"data", "query", "drivers_query", "source_env", "sheet", "encoding", "as_of"}
_LEFT_OUT = {*_SOURCE, *OperationSettings.model_fields}


class _SavedSettings(Record):
    settings: dict[str, Any]


@dataclass(frozen=True)
class SavedModel:
    forecaster: Forecaster
    settings: Settings

    def predict(self, history: pd.DataFrame, params: None = None) -> pd.DataFrame:
        """The forecast table, from a table laid out like the project's data, or a snapshot."""
        ingested = ingest(snapshot_settings(history) or self.settings, history)
        return reuse(self.forecaster, ingested, self.settings).table


def save_settings(
    folder: Path,
    settings: Settings,
    ingested: Ingested,
    horizon: int,
    tables: dict[str, pd.DataFrame],
) -> Settings:
    """Save what goes beside the forecaster. Returns the settings as they will load.

    Forecasting with those keeps the table and the model alike, even if a planner's file is
    edited meanwhile.
    """
    chosen = settings.model_dump(mode="json", exclude_defaults=True) | ingested.pinned
    options = {name: value for name, value in chosen.items() if name not in _LEFT_OUT}
    options["horizon"] = horizon
    joined = {} if ingested.joined is None else {"drivers_file": ingested.joined}
    for name, table in (tables | joined).items():
        options[name] = f"{name}.parquet"
        table.to_parquet(folder / options[name], index=False)
    _SavedSettings(settings=options).write(folder / _SETTINGS)
    return load_settings(folder)


def load_settings(folder: Path) -> Settings:
    return parse_settings(anchored(_SavedSettings.read(folder / _SETTINGS).settings, folder))


def load_forecaster(folder: Path, models: Sequence[Any] | None) -> Forecaster:
    """Members that are the user's own run the code that `models` names, and no other."""
    forecaster = Forecaster.load(folder)
    if not any(fitted.model.own_code for fitted in forecaster.members.values()):
        return forecaster
    named = build_all(models or ()).values()
    members = {k: Fitted(bound(f.model, named), f.state) for k, f in forecaster.members.items()}
    return replace(forecaster, members=members)


def _load_pyfunc(folder: str) -> SavedModel:
    """The entry point that MLflow looks for."""
    settings = load_settings(Path(folder))
    return SavedModel(load_forecaster(Path(folder), settings.models), settings)
