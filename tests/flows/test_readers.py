"""Whoever cannot read an input cannot read its copies in the workspace either."""

import os

import pandas as pd
import pytest

from rollcast.flows.retrain import retrain
from tests.projects import Project

pytestmark = [pytest.mark.slow, pytest.mark.ci, pytest.mark.usefixtures("prefect_api")]


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def is_open(file):
    return bool(file.stat().st_mode & 0o077)


def test_private_prices_and_a_private_budget_stay_private_beside_open_data(tmp_path):
    files = {"drivers_file": "prices.csv", "budget": "budget.csv", "events": "events.csv"}
    project = Project(tmp_path, drivers=["price"], **files)
    months = pd.date_range("2010-01", periods=51, freq="MS")
    prices = pd.DataFrame({"period": months, "price": 10 + months.year * months.month % 7})
    prices.to_csv(tmp_path / "prices.csv", index=False)
    (tmp_path / "budget.csv").write_text("item,period,budget\ns001,2014-02,500\n")
    (tmp_path / "events.csv").write_text("item,kind,from\ns002,end,2014-03\n")
    for name in ("prices.csv", "budget.csv"):
        (tmp_path / name).chmod(0o600)
    retrain(str(project.file))

    workspace = project.store.folder.parent
    copies = ["budget.*", "*drivers*.parquet", "report.html", "forecast.xlsx", "snapshots/*"]
    for pattern in copies:
        assert set(map(is_open, workspace.rglob(pattern))) == {False}, pattern
    for pattern in ("forecast.csv", "events.parquet"):
        assert set(map(is_open, workspace.rglob(pattern))) == {True}, pattern


def test_private_data_stays_private_in_a_new_out_file_and_in_last_seasons_values(tmp_path):
    project = Project(tmp_path, out="latest.csv")
    project.data.chmod(0o600)
    retrain(str(project.file))

    for pattern in ("latest.csv", "seasonal_naive.parquet"):
        assert set(map(is_open, tmp_path.rglob(pattern))) == {False}, pattern
