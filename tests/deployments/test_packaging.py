"""Rollcast installed outside the checkout, as users get it."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.conftest import ROOT
from tests.deployments.projects import write_sales
from tests.processes import clean_environment, finish, start

pytestmark = pytest.mark.slow

UV = Path(sys.executable).with_name("uv")


def uv(*arguments):
    subprocess.run([UV, "--quiet", *arguments], check=True, env=clean_environment())


def wheel(folder):
    # From a clone: setuptools would pack whatever an old build left in the checkout.
    subprocess.run(["git", "clone", "--quiet", ROOT, folder / "clone"], check=True)
    uv("build", "--wheel", "--out-dir", folder, folder / "clone")
    return next(folder.glob("*.whl"))


def install(folder, package, pins):
    """The programs of a new environment, and a user's folder with sales.csv."""
    programs, work = folder / "venv/bin", folder / "work"
    uv("venv", "--python", sys.executable, programs.parent)
    uv("pip", "install", "--python", programs / "python", "-c", pins, package)
    work.mkdir()
    write_sales(work)
    return programs, work


@pytest.mark.ci
@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_the_last_commit_installs_and_runs_beside_a_users_own_tasks_py(tmp_path, source):
    programs, work = install(tmp_path, source(tmp_path), ROOT / "constraints.txt")
    (work / "tasks.py").write_text("MINE = True")

    done = finish(start(programs / "rollcast", "run", "sales.csv", "--horizon", 3, cwd=work))
    assert done.returncode == 0, done.stderr
    assert "failed" not in done.stdout
    assert len(pd.read_csv(work / "forecasts/sales/current/forecast.csv")) == 9
    assert (work / "forecasts/sales/current/report.html").exists()

    script = """
import importlib.resources, tasks, rollcast.tasks
assert tasks.MINE and "site-packages" in rollcast.tasks.__file__
for name in ("prefect.yaml", "rollcast.service"):
    assert (importlib.resources.files("rollcast.deployments") / name).is_file()
"""
    beside = finish(start(programs / "python", "-c", script, cwd=work))
    assert beside.returncode == 0, beside.stderr


def test_the_lowest_declared_versions_work(tmp_path, postgres):
    pins, url = tmp_path / "lowest.txt", postgres.database()
    lowest = ("--resolution", "lowest-direct", "--extra", "postgres", "--python", sys.executable)
    uv("pip", "compile", ROOT / "pyproject.toml", *lowest, "-o", pins)
    programs, work = install(tmp_path, f"{wheel(tmp_path)}[postgres]", pins)
    pd.read_csv(work / "sales.csv").to_parquet(work / "sales.parquet")

    options = "--horizon 3 --levels total --holidays US --out latest.xlsx --publish-env WAREHOUSE"
    command = (programs / "rollcast", "run", "sales.parquet", *options.split())
    done = finish(start(*command, cwd=work, WAREHOUSE=url))
    assert done.returncode == 0, done.stderr
    assert "failed" not in done.stdout
    # Three items and their total, for three months.
    assert len(pd.read_sql("SELECT * FROM sales_forecast", url)) == 12
    assert (work / "latest.xlsx").exists()
