"""Where a publication keeps its files, and the details that later runs read back."""

from pathlib import Path
from typing import Any

import pandas as pd

from rollcast.forecasting.publishing.records import Record

FORECAST_CSV = "forecast.csv"
FORECAST_PARQUET = "forecast.parquet"
WORKBOOK = "forecast.xlsx"
REPORT = "report.html"
SPANS_CSV = "quarters_and_years.csv"
MONTHS_CSV = "months.csv"
LEAD_TIME_CSV = "lead_time.csv"
BUDGET_CSV = "budget.csv"
PARTS_CSV = "parts.csv"
EFFECTS_CSV = "effects.csv"
CHANGES_CSV = "changes.csv"
LEADERBOARD = "leaderboard.csv"
DETAILS = "details"
FUTURE_DRIVERS = "future_drivers"


class About(Record):
    """How to read a publication's table.

    Attributes:
        cutoff: The last period of the data, as people write it.
        first_period: The first that is forecast, as ISO text or a row number.
        total: The bottom level's forecasts, summed for each period. Empty if they are in different
            currencies or units.
    """

    keys: list[str]
    frequency: str
    cutoff: str
    first_period: int | str
    horizon: int
    total: list[float]


def write_details(folder: Path, about: About, tables: dict[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        write_detail(folder, name, table)
    about.write(folder / DETAILS / "about.json")


def write_detail(folder: Path, name: str, table: pd.DataFrame) -> None:
    (folder / DETAILS).mkdir(exist_ok=True)
    table.to_parquet(folder / DETAILS / f"{name}.parquet", index=False)


def read_about(folder: Path) -> dict[str, Any]:
    return About.read(folder / DETAILS / "about.json").model_dump()


def read_detail(folder: Path, name: str) -> pd.DataFrame:
    """An empty table if the publication had none to write, as one with no backtest."""
    path = folder / DETAILS / f"{name}.parquet"
    return pd.read_parquet(path) if path.exists() else pd.DataFrame()
