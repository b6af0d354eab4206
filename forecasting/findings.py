"""What was noticed, filled or left out on the way to a forecast."""

from dataclasses import dataclass, field
from typing import Any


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
        return cls(kind, count, wording.format(count=count, **fields), fields)
