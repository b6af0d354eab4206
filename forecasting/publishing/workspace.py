"""Where things lie in a workspace. No name from the settings leads out of it."""

import re
from pathlib import Path, PurePath

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings import Settings

RESERVED = ("logs", "mlflow", "prefect", "serve.json", "serve.lock", "studies")
MAX_NAME = 60
# Safe as a folder, as an MLflow model's name and inside MLflow's search filters.
_NAME = re.compile(rf"[^\W_](?:[\w .-]{{0,{MAX_NAME - 2}}}\w)?")


def project_name(settings: Settings) -> str:
    name = _default_name(settings) if settings.name is None else settings.name
    if not _NAME.fullmatch(name):
        raise Refusal(
            f"A project cannot be named {name!r}. Give --name up to {MAX_NAME} letters, digits, "
            "spaces, dots, dashes and underscores, starting and ending with a letter or digit."
        )
    if name.lower() in RESERVED:
        raise Refusal(f"The workspace keeps the name {name!r} for itself. Give another --name.")
    return name


def mlflow_folder(workspace: Path) -> Path:
    return workspace.resolve() / "mlflow"


def _default_name(settings: Settings) -> str:
    """The file's stem. For a glob such as sales/*.csv, the nearest part that has a name."""
    if settings.data is None:
        raise Refusal("A project with no data file needs a name. Give one with --name.")
    path = PurePath(re.sub(r"\.(gz|bz2|zst)$", "", settings.data))
    names = (re.sub(r"[^\w .-]+", "_", part) for part in (path.stem, *reversed(path.parent.parts)))
    return next(filter(None, (name[:MAX_NAME].strip(" ._-") for name in names)), "")
