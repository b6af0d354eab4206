"""The settings as keywords, which editors and `help()` show. They are defined in `settings/`."""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from datetime import date
from os import PathLike, fspath
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar, cast

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.files import check_out
from rollcast.forecasting.planning.files import PLANNERS_FILES
from rollcast.forecasting.settings import Settings, parse_settings
from rollcast.forecasting.settings.operations import OperationSettings
from rollcast.forecasting.tables.frames import Frame

Place: TypeAlias = str | PathLike[str]
Data: TypeAlias = Frame | Place

FLOWS_ONLY = ("dask", "publish_env", "webhook_env")
# A saved model keeps a copy of these files.
_FILES = (*PLANNERS_FILES, "drivers_file")
_NOT_SHOWN = {"data", *OperationSettings.model_fields} - {"out"}
# What statsforecast and AutoGluon call them. The nearest spelling would mislead.
_ELSEWHERE = {
    "h": "horizon",
    "prediction_length": "horizon",
    "level": "quantiles",
    "id_col": "keys",
    "target": "value",
    "target_col": "value",
}

Given = ParamSpec("Given")
Returned = TypeVar("Returned")


class _Keywords(Settings):
    """The settings that take more in Python than they hold. Only their types are read."""

    models: Any = None
    time: Sequence[str] | None = None  # type: ignore[assignment]
    keys: Sequence[str] | None = None  # type: ignore[assignment]
    drivers: Sequence[str] = ()  # type: ignore[assignment]
    levels: Sequence[str] = ()  # type: ignore[assignment]
    as_of: date | str | None = None  # type: ignore[assignment]
    overrides: Place | None = None  # type: ignore[assignment]
    events: Place | None = None  # type: ignore[assignment]
    budget: Place | None = None  # type: ignore[assignment]
    drivers_file: Place | None = None  # type: ignore[assignment]
    out: Place | None = None  # type: ignore[assignment]


def _taking(
    _: Callable[Given, Any],
) -> Callable[[Callable[..., Returned]], Callable[Concatenate[Data, Given], Returned]]:
    """Editors take the keywords from the type of the argument, and `help()` from its fields."""

    def decorate(function: Any) -> Any:
        signature, lines = inspect.signature(function), []
        parameters = [signature.parameters["data"]]
        for name, setting in Settings.model_fields.items():
            if name not in _NOT_SHOWN:
                kind, default = _Keywords.model_fields[name].annotation, setting.default
                only = inspect.Parameter.KEYWORD_ONLY
                parameters.append(inspect.Parameter(name, only, default=default, annotation=kind))
                said = " ".join(f"{name}: {setting.description}".split())
                lines += textwrap.wrap(said, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
        function.__signature__ = signature.replace(parameters=parameters)
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__), *lines])
        return function

    return decorate


takes_settings = _taking(_Keywords)


def settings_for(data: Data, options: dict[str, Any]) -> tuple[Settings, Frame | None]:
    """The checked settings, and the data unless it is a file that they name."""
    if foreign := next((name for name in options if name in _ELSEWHERE), None):
        raise Refusal(f"There is no setting {foreign!r}. Did you mean {_ELSEWHERE[foreign]!r}?")
    for name in _FILES:
        if not isinstance(options.get(name), str | PathLike | None):
            raise Refusal(
                f"The setting {name!r} takes the path of a file, not a table or other object. "
                "Save the table as CSV, Excel or Parquet, and give its path."
            )
    is_file = isinstance(data, str | PathLike)
    if isinstance(data, str | PathLike) and fspath(data).lower().endswith(".toml"):
        raise Refusal(
            "A call from Python reads no project's file. Give the data, and each setting as a "
            "keyword, or use rollcast run."
        )
    given = options | {"data": data} if is_file else options
    settings = parse_settings(
        {name: fspath(v) if isinstance(v, PathLike) else v for name, v in given.items()}
    )
    if asked := [name for name in FLOWS_ONLY if getattr(settings, name)]:
        raise Refusal(f"A call from Python runs no flow. For {asked[0]!r}, use rollcast run.")
    if settings.out:
        check_out(settings.out, settings)
    return settings, None if is_file else cast(Frame, data)


def model_choices(given: Any) -> list[Any] | None:
    """`models` as a list. It stays out of the settings, which cannot hold the user's objects."""
    if given is None or isinstance(given, str):
        return cast(list[Any] | None, parse_settings({"models": given}).models)
    if not (choices := list(given) if isinstance(given, list | tuple | set) else [given]):
        raise Refusal("The setting 'models' is empty. Name a model, or leave the setting out.")
    return choices
