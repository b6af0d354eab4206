"""Make format_2_model.tar.xz: a saved result, its data, and the numbers that it gave.

    python -m tests.forecasting.library.make_format_2_model

The archive stands for what users have stored, so it is not made again once format 2 is released.
"""

import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from rollcast.forecasting import forecast

ARCHIVE = Path(__file__).with_name("format_2_model.tar.xz")
STORES, ITEMS, WEEKS, HORIZON = 4, 12, 170, 8


def weekly_sales(weeks: int) -> pd.DataFrame:
    """With promotions planned for the horizon. A longer history goes on from a shorter one."""
    rng, week = np.random.default_rng(0), np.arange(WEEKS + 2 * HORIZON)
    size, phase = rng.uniform(20, 200, (STORES * ITEMS, 1)), rng.random((STORES * ITEMS, 1))
    promotion = rng.random((STORES * ITEMS, len(week))) < 0.15
    season = 1 + 0.25 * np.sin(2 * np.pi * week / 52.18 + phase)
    sales = rng.poisson(size * season * (1 + 0.4 * promotion))
    rows = {
        "store": [f"store {n}" for n in range(STORES)],
        "item": [f"item {n}" for n in range(ITEMS)],
        "week": pd.date_range("2021-01-04", periods=len(week), freq="7D"),
    }
    table = pd.DataFrame(
        {
            "sales": np.where(week < weeks, sales, np.nan).ravel(),
            "promotion": promotion.ravel() * 1,
        },
        pd.MultiIndex.from_product(list(rows.values()), names=list(rows)),
    ).reset_index()
    return table[table["week"] < rows["week"][weeks + HORIZON]]


def main() -> None:
    sales, later = weekly_sales(WEEKS), weekly_sales(WEEKS + 4)
    result = forecast(
        sales, value="sales", drivers="promotion", levels=["total", "store"], horizon=HORIZON
    )
    with TemporaryDirectory() as scratch:
        result.save((folder := Path(scratch)) / "model")
        result.table.to_parquet(folder / "forecast.parquet")
        sales.to_csv(folder / "sales.csv", index=False)
        later.to_csv(folder / "later_sales.csv", index=False)
        result.predict(later).table.to_parquet(folder / "later_forecast.parquet")
        with tarfile.open(ARCHIVE, "w:xz") as archive:
            for path in sorted(folder.iterdir()):
                archive.add(path, path.name)
    print(result.leaderboard)


if __name__ == "__main__":
    main()
