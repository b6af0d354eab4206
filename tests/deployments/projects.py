"""Tiny projects on disk, and what their runs leave in the workspace."""

import sqlite3
from contextlib import closing

from tests.panels import long_table, panel_of, seasonal_values

QUICK = ("--models", "naive,seasonal_naive", "--horizon", "3")


def write_sales(folder, months=48):
    """Three items, from January 2010. More months extend the same series."""
    table = long_table(panel_of(seasonal_values(series=3, length=72)[:, :months].round(1)))
    table.to_csv(folder / "sales.csv", index=False)
    return table


def write_project(folder, *lines):
    write_sales(folder)
    usual = ['data = "sales.csv"', "horizon = 3", 'models = ["naive", "seasonal_naive"]']
    (folder / "rollcast.toml").write_text("\n".join([*usual, *lines]))


def prefect_rows(folder, query):
    with closing(sqlite3.connect(folder / "forecasts/prefect/prefect.db")) as store, store:
        return store.execute(query).fetchall()
