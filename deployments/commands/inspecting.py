"""The commands that only look. They load neither TensorFlow, Prefect nor MLflow."""

import os
from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rollcast.deployments import terminal
from rollcast.deployments.flags import SettingFlags, given
from rollcast.deployments.project import (
    PROJECT_FILE,
    Target,
    project_file,
    settings_with_data,
    stated_settings,
)
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.settings.places import PATH_SETTINGS, is_url
from rollcast.forecasting.settings.planning import PlanningSettings

if TYPE_CHECKING:
    from rollcast.forecasting.ingest import Ingested


def check(data: Target = None, /, *, json: bool = False, flags: SettingFlags = None) -> None:
    """Show how the data is read. Train nothing.

    Args:
        json: Print the summary and findings as JSON.
    """
    ingested = _read(settings_with_data(data, given(flags)))
    terminal.say(dumps(ingested.summary(), indent=2) if json else ingested.account())


def init(
    data: Target = None, /, *, file: Path = Path(PROJECT_FILE), flags: SettingFlags = None
) -> None:
    """Write rollcast.toml from what was detected.

    Next month's file is then read in the same way, or refused.

    Args:
        file: Where to write the settings.
    """
    if file.exists():
        raise Refusal(f"{file} exists already. Edit it, or name another with --file.")
    if file.suffix.lower() != ".toml" or not file.parent.is_dir():
        raise Refusal(f"{file} cannot hold a project. Name a .toml file in a folder that exists.")
    changes = given(flags)
    settings = settings_with_data(data, changes, stated_settings)
    ingested = _read(settings)
    import tomli_w

    from rollcast.forecasting.publishing.workspace import project_name

    chosen = settings.model_dump(mode="json", exclude_unset=True, exclude_none=True)
    if "workspace" not in changes and not project_file(data, changes):
        del chosen["workspace"]
    # With as_of pinned, every later run would replay that day.
    chosen.pop("as_of", None)
    horizon = ingested.panel.timeline.default_horizon
    detected = {"name": project_name(settings), "horizon": horizon}
    options = _relative(detected | chosen | ingested.pinned, file.parent)
    file.write_text(tomli_w.dumps(options), encoding="utf-8")
    terminal.say(ingested.account())
    terminal.say(f"\nWrote {file}. Next: rollcast run {file}")


def models() -> None:
    """List the models, and when each helps."""
    from rollcast.forecasting.models.catalog import MODELS, WRAPPERS, Entry, installed

    entries = MODELS | {f"{name}+MODEL": entry for name, entry in WRAPPERS.items()}
    entries |= {name: Entry(code, f"Installed: {code}.") for name, code in installed().items()}
    terminal.say_labelled(
        {
            name: entry.helps + (f" Needs the package {entry.extra}." if entry.extra else "")
            for name, entry in entries.items()
        }
    )


def _read(settings: Settings) -> "Ingested":
    """Refuses what `run` would."""
    from rollcast.forecasting.ingest import ingest
    from rollcast.forecasting.models.catalog import build_all

    build_all(settings.models or [])
    ingested = ingest(settings)
    if settings.model_fields_set & PlanningSettings.model_fields.keys():
        from rollcast.forecasting.pipeline import prepare

        prepare(ingested, settings)
    return ingested


def _relative(options: dict[str, Any], folder: Path) -> dict[str, Any]:
    """So that the project can move with its folder."""
    paths = {k: v for k, v in options.items() if k in PATH_SETTINGS and not is_url(v)}
    return options | {name: os.path.relpath(path, folder.resolve()) for name, path in paths.items()}
