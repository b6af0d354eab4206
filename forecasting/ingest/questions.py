"""One refusal for all the settings that a table lacks."""

import shlex
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.unsettled import Unsettled

Read = TypeVar("Read")


def asking_at_once(read: Callable[[DataSettings], Read], settings: DataSettings) -> Read:
    """`read(settings)`. If that asks for a setting, it is tried with the first answer on offer,
    only to learn what else it would ask."""
    try:
        return read(settings)
    except Unsettled as first:
        asked = [first.with_traceback(None)]
    answers: dict[str, Any] = {}
    while new := {name: v for name, v in asked[-1].choice.items() if name not in answers}:
        answers |= new
        try:
            read(settings.model_copy(update=answers))
        except Unsettled as further:
            if further.choice.keys() - answers.keys():
                asked.append(further.with_traceback(None))
        except Refusal:
            # It may be the answer's fault.
            break
    if len(asked) == 1:
        raise asked[0]
    lines = [f"{number}. {question}" for number, question in enumerate(asked, 1)]
    example = "For example, with each choice to be checked:", f"  {_command(settings, answers)}"
    raise Refusal("\n".join([f"{len(asked)} settings are missing.", *lines, *example]))


def _command(settings: DataSettings, answers: dict[str, Any]) -> str:
    """The whole command for a file, or else what to add to the user's own."""
    if settings.data is None and settings.query is None:
        return ", ".join(f"{name}={value!r}" for name, value in answers.items())
    if settings.data is None:
        return shlex.join(_flags(answers))
    names = set(DataSettings.model_fields) - {"data"}
    given = settings.model_dump(mode="json", include=names, exclude_defaults=True)
    return shlex.join(["rollcast", "check", settings.data, *_flags(given | answers)])


def _flags(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        flag = name.replace("_", "-")
        if isinstance(value, bool):
            yield f"--{flag}" if value else f"--no-{flag}"
            continue
        for text in map(str, (value or ["none"]) if isinstance(value, list) else [value]):
            yield from [f"--{flag}={text}"] if text.startswith("-") else [f"--{flag}", text]
