"""A project's settings, read from its TOML file."""

import os
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings import Settings, parse_settings
from rollcast.forecasting.settings.places import PATH_SETTINGS, is_url

WORKSPACE_VARIABLE = "ROLLCAST_WORKSPACE"


def read_project(
    file: Path, changes: dict[str, Any] | None = None, *, only: Sequence[str] | None = None
) -> Settings:
    """The file's settings, or `only` some, with `changes` on top. Its paths are relative to it."""
    try:
        options = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise Refusal(f"{file} cannot be read: {error.strerror}. Check the path.") from None
    except ValueError as error:
        raise Refusal(f"{file} is not valid TOML: {error}. Correct it there.") from None
    options = {name: value for name, value in options.items() if only is None or name in only}
    options = anchored({"workspace": default_workspace()} | options, file.parent)
    if os.environ.get(WORKSPACE_VARIABLE):
        options |= anchored({"workspace": default_workspace()}, Path.cwd())
    try:
        settings = parse_settings(options)
    except Refusal as refusal:
        raise Refusal(f"{file}: {refusal}") from None
    settings = parse_settings(options | changes) if changes else settings
    names = (m if isinstance(m, str) else str(m.get("name")) for m in settings.models or ())
    if any(":" in name for name in names) and str(folder := file.resolve().parent) not in sys.path:
        # A model's file may lie beside the project's. Last, so that it hides no installed package.
        sys.path.append(str(folder))
    return settings


def default_workspace() -> str:
    """The variable is how `serve --workspace` reaches the flows that it starts."""
    return os.environ.get(WORKSPACE_VARIABLE) or Settings.model_fields["workspace"].default


def anchored(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """With absolute paths, which mean the same to a worker that starts somewhere else."""
    return options | {
        name: str(folder.resolve() / Path(value).expanduser())
        for name in PATH_SETTINGS
        if isinstance(value := options.get(name), str) and value and not is_url(value)
    }
