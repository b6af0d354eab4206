"""Strict, immutable options, and readable refusals when they are wrong."""

from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from rollcast.forecasting.errors import Refusal


class Options(BaseModel):
    """A field's docstring is its help text, on the command line and in the Prefect form."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        defer_build=True,
        allow_inf_nan=False,
    )


Kind = TypeVar("Kind", bound=BaseModel)


def suggestion(word: str, known: list[str]) -> str:
    close = get_close_matches(word, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known)}."


def validated(kind: type[Kind], options: dict[str, Any], *, subject: str) -> Kind:
    """Build `kind`, or refuse in words that call each option a `subject`."""
    try:
        return kind.model_validate(options)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    reason = error["msg"].removeprefix("Value error, ").rstrip(".")
    if not error["loc"]:
        raise Refusal(f"{reason}.")
    name = str(error["loc"][0])
    if error["type"] == "extra_forbidden" and len(error["loc"]) == 1:
        known = list(kind.model_fields)
        remedy = suggestion(name, known) if known else "There are none."
        raise Refusal(f"There is no {subject} {name!r}. {remedy}")
    raise Refusal(f"The {subject} {name!r} cannot be {error['input']!r}. {reason}.")


def split_commas(value: Any) -> Any:
    """Let `a,b` stand for a list, as it does on the command line."""
    return [part.strip() for part in value.split(",")] if isinstance(value, str) else value
