"""From what the user typed to a project's settings."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings import Settings, parse_settings
from rollcast.forecasting.settings.file import anchored, default_workspace, read_project

PROJECT_FILE = "rollcast.toml"

Target = Annotated[
    str | None,
    Parameter(
        name="DATA",
        help=f"A data file, folder or glob, or a project's TOML file. By default, {PROJECT_FILE}.",
    ),
]


def project_file(target: str | None, changes: dict[str, Any]) -> Path | None:
    """The TOML file that the user named, or left to be understood."""
    if target is not None:
        return Path(target) if target.lower().endswith(".toml") else None
    return Path(PROJECT_FILE) if "query" not in changes and Path(PROJECT_FILE).exists() else None


def settings_of(target: str | None, changes: dict[str, Any]) -> Settings:
    """Flags go on top of the file. Their paths are relative to the current folder."""
    if file := project_file(target, changes):
        return read_project(file, anchored(changes, Path.cwd()))
    options = {"data": target, "workspace": default_workspace()} | changes
    return parse_settings(anchored(options, Path.cwd()))


def settings_with_data(target: str | None, changes: dict[str, Any]) -> Settings:
    settings = settings_of(target, changes)
    if settings.data is None and settings.query is None:
        file = project_file(target, changes)
        raise Refusal(
            f'{file} names no data. Add a line such as data = "sales.csv".'
            if file
            else f"There is no {PROJECT_FILE} here. Name the data, as in: rollcast run sales.csv"
        )
    return settings
