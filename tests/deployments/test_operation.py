"""Longer stories: PostgreSQL stores, a login, a worker, stops and kills, and Dask."""

import signal
import sys
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

import httpx
import pytest
import sqlalchemy
from filelock import FileLock

from rollcast.forecasting.models.lineup import DEFAULT_MODELS
from tests.dask_scheduler import dask_scheduler
from tests.deployments.projects import write_project, write_sales
from tests.deployments.served import served
from tests.processes import eventually, finish, has_ended, rollcast, start
from tests.projects import webhook

pytestmark = pytest.mark.slow

PREFECT = Path(sys.executable).with_name("prefect")
LOGIN = "ana:correct-horse"


def count(url, table):
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    with engine.connect() as connection:
        return connection.scalar(sqlalchemy.text(f"SELECT count(*) FROM {table}"))


def test_both_stores_work_on_postgresql_and_outlast_its_restart(tmp_path, postgres):
    write_project(tmp_path)
    prefect, mlflow = postgres.database(), postgres.database()
    stores = {
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": prefect.replace("psycopg", "asyncpg"),
        "MLFLOW_TRACKING_URI": mlflow,
        # With Prefect's five retries, the runner would wait three minutes before it failed.
        "PREFECT_CLIENT_MAX_RETRIES": "1",
    }
    plain = rollcast("run", cwd=tmp_path, **stores)
    assert plain.returncode == 0, plain.stderr
    with served(tmp_path, **stores) as service:
        postgres.stop()
        log = tmp_path / "forecasts/logs/serve.log"
        eventually(lambda: "does not answer" in log.read_text(), "the runner to notice")
        postgres.start()
        run = service.start_run("retrain", parameters={"force": True})
        assert service.ending(run)["name"] == "Published"
        assert len(service.runs("Published")) == 2
        assert len(service.tracked()) == count(mlflow, "runs") > 2
    assert count(prefect, "task_run") > 10
    password = sqlalchemy.make_url(mlflow).password.encode()
    assert not list(tmp_path.rglob("*.db"))
    assert not [f for f in tmp_path.rglob("*") if f.is_file() and password in f.read_bytes()]


def test_with_a_login_both_servers_ask_for_it_and_runs_still_work(tmp_path):
    write_project(tmp_path)
    with served(tmp_path, "--workspace", "elsewhere", ROLLCAST_AUTH=LOGIN) as service:
        assert httpx.post(f"{service.prefect}/api/flows/filter", json={}).status_code == 401
        assert httpx.get(service.mlflow).status_code == 401
        assert service.ending(service.start_run("retrain"))["name"] == "Published"
        assert service.tracked()
        stranger = rollcast("backtest", "--workspace", "elsewhere", cwd=tmp_path)
        assert (stranger.returncode, "ROLLCAST_AUTH" in stranger.stderr) == (1, True)
    assert (tmp_path / "elsewhere/sales/current/forecast.csv").exists()
    assert not (tmp_path / "forecasts").exists()


def test_prefect_yaml_runs_on_a_process_worker(tmp_path):
    team, project = tmp_path / "team", tmp_path / "project"
    for folder in (team, project):
        folder.mkdir()
        write_project(folder)
    (project / "prefect.yaml").write_text(
        (files("rollcast.deployments") / "prefect.yaml").read_text()
    )
    with served(team) as service:
        variables = {
            "DO_NOT_TRACK": "1",
            "PREFECT_HOME": str(tmp_path / "home"),
            "PREFECT_API_URL": f"{service.prefect}/api",
            "MLFLOW_TRACKING_URI": service.mlflow,
            "ROLLCAST_PROJECT": str(project / "rollcast.toml"),
            "ROLLCAST_NAME": "on-worker",
        }
        for command in (
            "work-pool create rollcast --type process",
            "--no-prompt deploy --all",
            "deployment run retrain/on-worker",
            "worker start --pool rollcast --run-once",
        ):
            done = finish(start(PREFECT, *command.split(), cwd=project, **variables))
            assert done.returncode == 0, done.stdout + done.stderr
        (run,) = service.runs("Published")
        assert run["work_pool_name"] == "rollcast"
        assert service.tracked()
    assert (project / "forecasts/sales/current/forecast.csv").exists()


def test_a_due_run_survives_a_stop_and_looks_again_while_the_data_is_stale(tmp_path):
    write_project(tmp_path)
    assert rollcast("run", cwd=tmp_path).returncode == 0
    with FileLock(tmp_path / "forecasts/sales/.lock"), served(tmp_path) as service:
        run = service.start_run("retrain", tags=["auto-scheduled"])
        eventually(lambda: service.state(run)["type"] == "RUNNING", "the run to start")
        family = service.family()
        assert service.stop().returncode == 0
        eventually(lambda: all(map(has_ended, family)), "every process to end")
    with served(tmp_path) as service:
        assert service.ending(run)["name"] == "Stale"
        (again,) = (run for run in service.runs("Scheduled") if not run["auto_scheduled"])
        wait = datetime.fromisoformat(again["expected_start_time"]) - datetime.now(UTC)
        assert timedelta(hours=23) < wait <= timedelta(days=1)


def test_a_killed_run_is_crashed_told_and_owed_and_does_not_block_the_next(tmp_path):
    write_project(tmp_path, 'webhook_env = "HOOK"')
    (tmp_path / "forecasts/sales").mkdir(parents=True)
    with webhook() as (url, heard), served(tmp_path, HOOK=url) as service:
        with FileLock(tmp_path / "forecasts/sales/.lock"):
            run = service.start_run("retrain", tags=["auto-scheduled"])
            eventually(lambda: service.state(run)["type"] == "RUNNING", "the run to start")
            (engine,) = (one for one in service.family() if "prefect.engine" in one.cmdline())
            engine.kill()
        assert service.ending(run)["name"] == "Crashed"
        assert service.ending(service.start_run("retrain"))["name"] == "Published"
        assert [note["status"] for note in heard] == ["crashed", "published"]
        assert any(run["name"].startswith("look-again") for run in service.runs("Scheduled"))
        family = service.family()
        service.stop(signal.SIGKILL)
    eventually(lambda: all(map(has_ended, family)), "the servers to follow")


def test_on_dask_the_flows_publish_the_same_numbers(tmp_path):
    write_project(tmp_path)
    published, models = {}, ",".join([*DEFAULT_MODELS, "dlm"])
    with dask_scheduler(tmp_path, workers=2) as address:
        for name, where in {"here": (), "there": ("--dask", address)}.items():
            for months, command in ((48, "run"), (49, "forecast")):
                write_sales(tmp_path, months)
                options = ("--name", name, "--models", models, "--windows", 2, *where)
                done = rollcast(command, *options, cwd=tmp_path)
                assert done.returncode == 0, done.stderr
                assert "Left out" not in done.stderr
                assert ("Dask" in done.stderr) == bool(where)
                table = tmp_path / "forecasts" / name / "current/forecast.csv"
                published[name, command] = table.read_text()
    assert published["here", "run"] == published["there", "run"]
    assert published["here", "forecast"] == published["there", "forecast"]
