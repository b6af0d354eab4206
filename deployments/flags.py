"""Command-line flags, generated from the settings model. The model alone validates them."""

from dataclasses import field, make_dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from cyclopts import Group, Parameter
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from rollcast.forecasting.settings import Settings
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.settings.modelling import ModellingSettings
from rollcast.forecasting.settings.operations import OperationSettings
from rollcast.forecasting.settings.planning import PlanningSettings

GROUPS: dict[type[BaseModel], Group] = {
    ModellingSettings: Group.create_ordered("Forecasting"),
    DataSettings: Group.create_ordered("Reading the data"),
    PlanningSettings: Group.create_ordered("Planning"),
    OperationSettings: Group.create_ordered("Running"),
}


def explanation(setting: FieldInfo) -> str:
    """For `--help` and the manual."""
    kinds = (setting.annotation, *get_args(setting.annotation))
    choices = [choice for kind in kinds if get_origin(kind) is Literal for choice in get_args(kind)]
    words = (setting.description or "").split()
    if choices:
        words.append(f"One of: {', '.join(choices)}.")
    if type(setting.default) in (int, float, str) and "default" not in " ".join(words):
        words.append(f"By default, {setting.default}.")
    return " ".join(words)


def _flag(name: str, setting: FieldInfo) -> Any:
    kinds = (setting.annotation, *get_args(setting.annotation))
    group = next(group for model, group in GROUPS.items() if name in model.model_fields)
    metavar = "N" if int in kinds or float in kinds else "TEXT"
    described = Parameter(
        help=explanation(setting), group=group, show_default=False, metavar=metavar
    )
    if bool in kinds:
        return Annotated[
            bool | None, described, Parameter(negative=f"--no-{name.replace('_', '-')}")
        ]
    repeatable = any(get_origin(kind) is list for kind in kinds)
    return Annotated[list[str] | None if repeatable else str | None, described]


def _flags(names: list[str]) -> Any:
    fields = [
        (name, _flag(name, Settings.model_fields[name]), field(default=None)) for name in names
    ]
    flags = make_dataclass("Flags", fields, kw_only=True)
    # cyclopts would take a class of the `types` module for a built-in, and not unpack it.
    flags.__module__ = __name__
    return Annotated[flags | None, Parameter(name="*")]


# The data is an argument, not a flag.
SettingFlags: Any = _flags([name for name in Settings.model_fields if name != "data"])
ProjectFlags: Any = _flags(["name", "workspace"])


def given(flags: Any) -> dict[str, Any]:
    """The settings that the user typed. A list given once stays text, for the model to split."""
    return {
        name: value[0] if isinstance(value, list) and len(value) == 1 else value
        for name, value in (vars(flags) if flags else {}).items()
        if value is not None
    }
