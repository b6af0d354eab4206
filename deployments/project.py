"""From what the user typed to a project's settings."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from rollcast.deployments import terminal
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


def stated_settings(target: str | None, changes: dict[str, Any]) -> Settings:
    """Flags go on top of the file. Their paths are relative to the current folder."""
    if file := project_file(target, changes):
        return read_project(file, anchored(changes, Path.cwd()))
    options = {"data": target, "workspace": default_workspace()} | changes
    return parse_settings(anchored(options, Path.cwd()))


def settings_of(target: str | None, changes: dict[str, Any]) -> Settings:
    """Data that would publish to this folder's project gets its totals, overrides and the rest."""
    stated, file = stated_settings(target, changes), Path(PROJECT_FILE)
    if project_file(target, changes) or not file.exists():
        return stated
    from rollcast.forecasting.publishing.store import Store

    filed = read_project(file, only=("name", "data", "workspace"))
    if not all(s.name or s.data for s in (filed, stated)) or Store.of(filed) != Store.of(stated):
        return stated
    terminal.note(f"Using {file}, which holds this project. Give another --name to do without.")
    return read_project(file, anchored({"data": target, "query": None} | changes, Path.cwd()))


def naming_settings(target: str | None, changes: dict[str, Any]) -> Settings:
    """Enough to name the project and its webhook, even if other settings are refused."""
    with suppress(Refusal):
        return settings_of(target, changes)
    naming = ("name", "data", "webhook_env")
    changes = {name: value for name, value in changes.items() if name in naming}
    file = project_file(target, changes)
    return read_project(file, changes, only=naming) if file else stated_settings(target, changes)


def settings_with_data(
    target: str | None, changes: dict[str, Any], read: Callable[..., Settings] = settings_of
) -> Settings:
    settings = read(target, changes)
    if settings.data is None and settings.query is None:
        file = project_file(target, changes)
        raise Refusal(
            f'{file} names no data. Add a line such as data = "sales.csv".'
            if file
            else f"There is no {PROJECT_FILE} here. Name the data, as in: rollcast run sales.csv"
        )
    return settings
