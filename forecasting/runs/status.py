"""The ways in which a run ends."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import pandas as pd

from rollcast.forecasting.errors import Failure
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.publishing.layout import FORECAST_CSV, LEADERBOARD, REPORT, WORKBOOK
from rollcast.forecasting.publishing.publication import Publication

_FILES = {"Forecast": FORECAST_CSV, "Workbook": WORKBOOK, "Report": REPORT, "Scores": LEADERBOARD}

StatusName = Literal["published", "replayed", "unchanged", "trial", "evaluated", "restored"]


class Held(Failure):
    """The data looks broken next to last time, so the last good publication stays."""


class Stale(Failure):
    """A scheduled run found that its data has not arrived."""


@dataclass(frozen=True, eq=False)
class Status:
    """How a run ended, if it ended well. `links` are paths and addresses, by their labels."""

    name: StatusName
    message: str
    folder: Path
    version: int | None = None
    leaderboard: pd.DataFrame = field(default_factory=pd.DataFrame)
    findings: tuple[Finding, ...] = ()
    links: dict[str, str] = field(default_factory=dict)
    briefing: tuple[str, ...] = ()

    @classmethod
    def of(cls, publication: Publication, name: StatusName, message: str) -> "Status":
        folder = publication.folder
        return cls(name, message, folder, publication.version, links=files_in(folder))

    @classmethod
    def of_restored(cls, target: Publication) -> "Status":
        message = f"Publication {target.version}, of {target.manifest.cutoff}, is current again."
        return cls.of(target, "restored", message)


def files_in(folder: Path) -> dict[str, str]:
    return {label: str(folder / name) for label, name in _FILES.items() if (folder / name).exists()}
