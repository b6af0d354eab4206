"""The ways in which a run ends."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from rollcast.forecasting.errors import Failure
from rollcast.forecasting.findings import Finding

if TYPE_CHECKING:
    import pandas as pd

StatusName = Literal["published", "replayed", "unchanged", "trial", "evaluated", "restored"]


class Held(Failure):
    """The data looks broken next to last time, so the last good publication stays."""


class Stale(Failure):
    """A scheduled run found that its data has not arrived."""


def _no_rows() -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame()


@dataclass(frozen=True, eq=False)
class Status:
    """How a run ended, if it ended well. `links` are paths and addresses, by their labels."""

    name: StatusName
    message: str
    folder: Path
    version: int | None = None
    leaderboard: "pd.DataFrame" = field(default_factory=_no_rows)
    findings: tuple[Finding, ...] = ()
    links: dict[str, str] = field(default_factory=dict)
