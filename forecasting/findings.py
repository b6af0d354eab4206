"""What was noticed, filled or left out on the way to a forecast."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """`kind` is a stable snake_case name; `message` is a whole sentence that includes `count`."""

    kind: str
    count: int
    message: str
