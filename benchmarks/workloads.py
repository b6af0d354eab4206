"""Generated projects of many shapes. Each takes `times`: 1 for its usual size, or 10."""

import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from tests.panels import seasonal_values

Options = dict[str, Any]
DATABASE = "warehouse.db"
DATABASE_VARIABLE = "WAREHOUSE_URL"
SEASONS = {"h": 24, "D": 7, "W-MON": 52, "MS": 12}
LEVELS = (
    "total,area,dept,area+store,dept+cat,dept+cat+item,"
    "area+store+dept,area+store+dept+cat,area+dept+cat+item"
)


def sales(series: int, length: int, step: str = "MS") -> pd.DataFrame:
    """Periods in rows, and a column for each of many seasonal series of different sizes."""
    sizes = np.random.default_rng(series).lognormal(0, 1, (series, 1))
    values = sizes * seasonal_values(series, length, SEASONS[step], seed=length, noise=8.0)
    periods = pd.date_range(end="2025-12-01", periods=length, freq=step, name="period")
    names = pd.Index([f"item {number}" for number in range(series)], name="item")
    return pd.DataFrame(values.T.round(2), periods, names)


def tidy(wide: pd.DataFrame) -> pd.DataFrame:
    return wide.unstack().rename("sales").reset_index()


def in_stores(series: int, length: int) -> pd.DataFrame:
    """Fifty stores in five areas sell the same items, in categories and departments."""
    table, items = tidy(sales(series, length)), series // 50
    store, item = np.divmod(np.arange(series).repeat(length), items)
    category = item * 50 // items
    return table.assign(area=store // 10, store=store, dept=category // 10, cat=category, item=item)


def saved(table: pd.DataFrame, file: Path) -> Options:
    writers = {".csv": table.to_csv, ".xlsx": table.to_excel, ".parquet": table.to_parquet}
    writers[file.suffix](file, index=False)
    return {"data": str(file)}


def write_project(folder: Path, options: Options) -> Path:
    (file := folder / "rollcast.toml").write_text(tomli_w.dumps(options | {"name": folder.name}))
    return file


def long_hourly(folder: Path, times: int) -> Options:
    """one series of 8,760 hours"""
    return saved(sales(1, 8_760 * times, "h").reset_index(), folder / "sales.csv")


def many_short(folder: Path, times: int) -> Options:
    """10,000 series of 18 months"""
    return saved(tidy(sales(10_000 * times, 18)), folder / "sales.csv")


def series_columns(folder: Path, times: int) -> Options:
    """a workbook with 1,000 columns of 60 months"""
    return saved(sales(1_000 * times, 60).reset_index(), folder / "sales.xlsx")


def period_columns(folder: Path, times: int) -> Options:
    """a CSV file with 365 columns of days, for 500 series"""
    wide = sales(500, 365 * times, "D").T
    return saved(wide.set_axis(wide.columns.astype(str), axis=1).reset_index(), folder / "s.csv")


def many_files(folder: Path, times: int) -> Options:
    """a folder of 100 daily files, for 200 series"""
    (drops := folder / "drops").mkdir()
    for day, rows in tidy(sales(200, 100 * times, "D")).groupby("period"):
        saved(rows, drops / f"sales-{day:%Y-%m-%d}.csv")
    return {"data": str(drops)}


def transactions(folder: Path, times: int) -> Options:
    """300,000 till rows, summed into 2,000 sparse monthly series"""
    rng, rows = np.random.default_rng(times), 300_000 * times
    seconds = np.sort(rng.integers(0, 1_826 * 86_400, rows))
    table = pd.DataFrame(
        {
            "sold": pd.Timestamp("2021-01-01") + pd.to_timedelta(seconds, "s"),
            "item": (2_000 * times * rng.random(rows) ** 3).astype(int),
            "units": rng.integers(1, 5, rows),
        }
    )
    options = {"frequency": "monthly", "aggregate": "sum", "value": "units", "keys": ["item"]}
    return saved(table, folder / "sales.csv") | options


def deep_hierarchy(folder: Path, times: int) -> Options:
    """5,000 series of 120 months, under nine levels of totals"""
    options = {"keys": ["area", "store", "dept", "cat", "item"], "levels": LEVELS}
    return saved(in_stores(5_000 * times, 120), folder / "sales.parquet") | options


def long_horizon(folder: Path, times: int) -> Options:
    """365 days ahead, for 20 series of 20 years"""
    return saved(tidy(sales(20, 7_300, "D")), folder / "sales.csv") | {"horizon": 365 * times}


def drivers(folder: Path, times: int) -> Options:
    """1,000 series of 208 weeks, with prices, promotions and holidays"""
    table, rng = tidy(sales(1_000 * times, 208 + 13, "W-MON")), np.random.default_rng(times)
    table["price"] = rng.uniform(4, 6, len(table)).round(2)
    table["promotion"] = (rng.random(len(table)) < 0.1).astype(int)
    table["sales"] *= (1 + 0.3 * table["promotion"]) * 5 / table["price"]
    table.loc[table["period"] >= table["period"].iloc[-13], "sales"] = np.nan
    options = {"drivers": ["price", "promotion"], "holidays": "US"}
    return saved(table, folder / "sales.parquet") | options


def overrides(folder: Path, times: int) -> Options:
    """6,000 overrides of 2,000 series and their totals, copied to a workbook"""
    table, keys = in_stores(2_000 * times, 60)[["store", "item", "period", "sales"]], ["store"]
    year = table[table["period"] > "2024-12-01"]
    year = year.assign(period=year["period"] + pd.DateOffset(years=1))
    totals = year.groupby([*keys, "period"], as_index=False)["sales"].sum().assign(item="(all)")
    planned = pd.concat([year.sample(6_000 * times - len(totals), random_state=0), totals])
    planned = planned.rename(columns={"sales": "value"}).assign(reason="Budget")
    planned.to_csv(file := folder / "overrides.csv", index=False)
    options = {"keys": ["store", "item"], "levels": "total,store", "overrides": str(file)}
    return saved(table, folder / "sales.csv") | options | {"out": str(folder / "plan.xlsx")}


def database(folder: Path, times: int) -> Options:
    """2,000 series of 60 months, from SQLite and back"""
    table = f"sales_{times}"
    with closing(sqlite3.connect(folder.parent / DATABASE)) as connection:
        tidy(sales(2_000 * times, 60)).to_sql(table, connection, index=False)
    query = f"SELECT * FROM {table}"
    return {"query": query, "source_env": DATABASE_VARIABLE, "publish_env": DATABASE_VARIABLE}


WORKLOADS: list[Callable[[Path, int], Options]] = [
    long_hourly,
    many_short,
    series_columns,
    period_columns,
    many_files,
    transactions,
    deep_hierarchy,
    long_horizon,
    drivers,
    overrides,
    database,
]
