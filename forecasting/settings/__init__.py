"""One validated model behind the TOML file, the flags, the keywords and the Prefect form."""

from typing import Any

from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.settings.modelling import ModellingSettings
from rollcast.forecasting.settings.operations import OperationSettings
from rollcast.forecasting.settings.planning import PlanningSettings
from rollcast.forecasting.settings.validation import validated


class Settings(OperationSettings, PlanningSettings, ModellingSettings, DataSettings):
    """Every setting of a project. Each has one name, wherever it is given."""


def parse_settings(options: dict[str, Any]) -> Settings:
    return validated(Settings, options, subject="setting")
