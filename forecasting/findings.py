"""What was noticed, filled or left out on the way to a forecast."""

from dataclasses import dataclass, field
from string import Formatter
from typing import Any


class _Agreeing(Formatter):
    """`{count:row is|rows are}` takes the words that agree with the number."""

    def format_field(self, value: Any, format_spec: str) -> str:
        one, bar, many = format_spec.partition("|")
        return (one if value == 1 else many) if bar else format(value, format_spec)


@dataclass(frozen=True)
class Finding:
    """Programs read `kind`, a stable snake_case name, `count` and `fields`, which are JSON values.

    `message` is a whole sentence, for people alone.
    """

    kind: str
    count: int
    message: str
    fields: dict[str, Any] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, kind: str, count: int, wording: str, /, **fields: Any) -> "Finding":
        """`wording` is a constant template over `count` and the fields. Users' text is a field."""
        return cls(kind, count, _Agreeing().format(wording, count=count, **fields), fields)
