"""`rollcast run` and its siblings as real processes, on one workspace, in this order."""

import re
import signal
import socket
import sqlite3
from contextlib import closing

import pandas as pd
import psutil
import pytest

from tests.deployments.projects import QUICK, prefect_rows, write_sales
from tests.processes import (
    ROLLCAST,
    eventually,
    finish,
    has_ended,
    listening_addresses,
    rollcast,
    start,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a user's folder")
    write_sales(folder)
    (folder / "home").mkdir()
    for name in ("tasks", "flows", "prefect", "uvicorn"):
        (folder / f"{name}.py").write_text("raise SystemExit('the wrong module was imported')")
    return folder


@pytest.fixture(scope="module")
def first_runs(folder):
    """Two at once on a new workspace. The one that published comes first."""
    command = (ROLLCAST, "run", "sales.csv", *QUICK, "--out", "latest.csv")
    started = [start(*command, cwd=folder, HOME=str(folder / "home")) for _ in range(2)]
    return sorted(map(finish, started), key=lambda done: "blend" not in done.stdout)


def current_forecast(folder):
    return pd.read_csv(folder / "forecasts/sales/current/forecast.csv")


def test_two_runs_at_once_on_a_new_workspace_publish_once(folder, first_runs):
    assert [done.returncode for done in first_runs] == [0, 0], first_runs
    states = prefect_rows(folder, "SELECT state_name FROM flow_run ORDER BY 1")
    assert states == [("Published",), ("Unchanged",)]
    assert len(current_forecast(folder)) == 9
    pd.testing.assert_frame_equal(pd.read_csv(folder / "latest.csv"), current_forecast(folder))


def test_the_terminal_shows_progress_a_leaderboard_and_paths_and_no_noise(first_runs):
    done = first_runs[0]
    assert "Trained naive" in done.stderr
    assert {"model", "blend", "naive"} <= {
        line.partition(" ")[0] for line in done.stdout.split("\n")
    }
    assert "forecasts/sales/" in done.stdout
    for noise in ("Traceback", "| INFO", "WARNING", "Warning", "Flow run", "alembic"):
        assert noise not in done.stdout + done.stderr


def test_no_task_run_is_lost_when_the_server_stops(folder, first_runs):
    tasks = prefect_rows(folder, "SELECT name, state_type FROM task_run")
    logged = (folder / "forecasts/logs/run.log").read_text().count("| Task run")
    assert {state for _, state in tasks} == {"COMPLETED"}
    assert {"train naive", "train seasonal_naive"} <= {name for name, _ in tasks}
    assert len(tasks) == logged


def test_prefect_and_mlflow_keep_nothing_in_the_home_folder(folder, first_runs):
    kept = [str(path.relative_to(folder)).lower() for path in (folder / "home").rglob("*")]
    assert not [path for path in kept if "prefect" in path or "mlflow" in path]


@pytest.mark.slow
@pytest.mark.ci
def test_kill_9_leaves_no_server_behind(folder, first_runs):
    run = start(ROLLCAST, "backtest", "sales.csv", *QUICK, cwd=folder)

    def server():
        children = psutil.Process(run.pid).children()
        return [child for child in children if "prefect_app" in " ".join(child.cmdline())]

    servers = eventually(server, "the server to start")
    assert listening_addresses(servers) == {"127.0.0.1"}
    run.send_signal(signal.SIGKILL)
    finish(run)
    eventually(lambda: all(map(has_ended, servers)), "the server to stop")


@pytest.mark.slow
@pytest.mark.ci
def test_a_held_run_says_why_with_status_1(folder, first_runs):
    table = write_sales(folder, months=49)
    table.assign(sales=table["sales"] * 1000).to_csv(folder / "sales.csv", index=False)
    done = rollcast("run", "sales.csv", *QUICK, cwd=folder)
    assert (done.returncode, done.stdout) == (1, "")
    assert "--force" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
@pytest.mark.ci
def test_forecast_then_history_then_rollback(folder, first_runs):
    first = current_forecast(folder).groupby("item")["forecast"].first()
    missed = write_sales(folder, months=49).groupby("item")["sales"].last() - first
    assert rollcast("forecast", "sales.csv", *QUICK, cwd=folder).returncode == 0
    assert current_forecast(folder)["period"].min() == "2014-02-01"
    history = rollcast("history", cwd=folder).stdout
    assert "2013-12-01" in history and "2014-01-01" in history and "Track record" in history
    (scored,) = (line for line in history.splitlines() if " published " in line and "UTC" in line)
    live_rmse = float(re.findall(r"\d+\.\d+", scored)[-1])
    assert live_rmse == pytest.approx((missed**2).mean() ** 0.5, abs=0.01)
    assert rollcast("rollback", "9", cwd=folder).returncode == 2
    assert rollcast("rollback", "1", cwd=folder).returncode == 0
    assert current_forecast(folder)["period"].min() == "2014-01-01"
    again = rollcast("forecast", "sales.csv", *QUICK, cwd=folder).stdout
    assert "Publication 1 stays current" in again and "0001/forecast.csv" in again


@pytest.mark.slow
@pytest.mark.ci
def test_a_backtest_against_outside_forecasts_ends_with_both_on_one_leaderboard(tmp_path):
    sales = write_sales(tmp_path)
    (time,) = sales.columns.drop(["item", "sales"])
    cutoff = sorted(set(sales[time]))[-4]
    known = sales[sales[time] > cutoff].rename(columns={"sales": "hindsight", time: "period"})
    known.assign(cutoff=cutoff).to_csv(tmp_path / "theirs.csv", index=False)
    done = rollcast("backtest", "sales.csv", *QUICK, "--against", "theirs.csv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert re.search(r"^hindsight +outside +0\b.*\n.* rollcast ", done.stdout, re.M), done.stdout
    ((page,),) = prefect_rows(tmp_path, "SELECT data FROM artifact WHERE key LIKE '%leaderboard'")
    assert "| hindsight | outside |" in page


@pytest.mark.slow
@pytest.mark.ci
def test_a_prefect_server_that_is_named_but_down_gets_a_clear_message(folder, first_runs):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}/api"
        done = rollcast("run", "sales.csv", *QUICK, cwd=folder, PREFECT_API_URL=url)
    assert done.returncode == 1
    assert f"The Prefect server at {url} does not answer" in done.stderr


@pytest.mark.slow
@pytest.mark.ci
def test_rollback_works_with_no_server_and_says_what_did_not_follow(folder, first_runs):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        down = {"PREFECT_API_URL": f"{url}/api", "MLFLOW_TRACKING_URI": url}
        done = rollcast("rollback", "2", cwd=folder, **down)
    assert done.returncode == 0, done.stderr
    assert (folder / "forecasts/sales/current").resolve().name == "0002"
    assert "Publication 2, of 2014-01-01, is current again" in done.stdout
    assert "MLflow could not be reached" in " ".join(done.stdout.split())


@pytest.mark.slow
@pytest.mark.ci
def test_damaged_stores_are_set_aside_and_the_champion_is_registered_again(folder, first_runs):
    stores = [folder / f"forecasts/{name}/{name}.db" for name in ("prefect", "mlflow")]
    for store in stores:
        for part in store.parent.glob("*.db-*"):
            part.unlink()
        store.write_bytes(b"junk" * 2000)
    done = rollcast("run", "sales.csv", *QUICK, "--force", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("was damaged") == 2
    for store in stores:
        (kept,) = store.parent.glob("*.db.damaged-*")
        assert kept.read_bytes() == b"junk" * 2000
    assert prefect_rows(folder, "SELECT state_name FROM flow_run") == [("Published",)]
    champion = "model_version_tags JOIN registered_model_aliases USING (name, version)"
    with closing(sqlite3.connect(stores[1])) as registry:
        tags = dict(registry.execute(f"SELECT key, value FROM {champion}"))
    assert int(tags["publication"]) == int((folder / "forecasts/sales/current").resolve().name)
