"""Where a publication keeps its files, and the details that later runs read back."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from rollcast.forecasting.errors import check_format

FORMAT_VERSION = 1

FORECAST_CSV = "forecast.csv"
FORECAST_PARQUET = "forecast.parquet"
WORKBOOK = "forecast.xlsx"
REPORT = "report.html"
SPANS_CSV = "quarters_and_years.csv"
LEADERBOARD = "leaderboard.csv"
DETAILS = "details"


def write_details(folder: Path, about: dict[str, Any], tables: dict[str, pd.DataFrame]) -> None:
    (folder / DETAILS).mkdir(exist_ok=True)
    text = json.dumps({"format_version": FORMAT_VERSION, **about}, indent=2)
    (folder / DETAILS / "about.json").write_text(text, encoding="utf-8")
    for name, table in tables.items():
        table.to_parquet(folder / DETAILS / f"{name}.parquet", index=False)


def read_about(folder: Path) -> dict[str, Any]:
    about = json.loads((folder / DETAILS / "about.json").read_text(encoding="utf-8"))
    check_format(about["format_version"], FORMAT_VERSION, f"The publication in {folder}")
    return dict(about)


def read_detail(folder: Path, name: str) -> pd.DataFrame:
    """An empty table if the publication had none to write, as one with no backtest."""
    path = folder / DETAILS / f"{name}.parquet"
    return pd.read_parquet(path) if path.exists() else pd.DataFrame()
