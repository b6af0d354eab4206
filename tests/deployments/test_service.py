"""One workspace: a plain run, `serve`, a move and two months of downtime, and `serve` again."""

import json
import re
import signal
import socket
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests import projects
from tests.browser import browser_page
from tests.conftest import ROOT
from tests.deployments.projects import prefect_rows, write_project, write_sales
from tests.deployments.served import FREE_PORTS, served
from tests.processes import eventually, has_ended, listening_addresses, rollcast

pytestmark = [pytest.mark.slow, pytest.mark.ci]

UNIT = ROOT / "deployments/rollcast.service"


@pytest.fixture(scope="module")
def webhook():
    with projects.webhook() as (url, heard):
        yield SimpleNamespace(heard=heard, variables={"HOOK": url})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "moved"


@pytest.fixture(scope="module")
def before_downtime(folder, webhook):
    (origin := folder.with_name("origin")).mkdir()
    write_project(origin, 'webhook_env = "HOOK"', 'timezone = "Asia/Tokyo"')
    assert rollcast("run", cwd=origin, **webhook.variables).returncode == 0
    with served(origin, **webhook.variables) as first:
        scheduled = eventually(lambda: first.runs("Scheduled"), "the scheduler")
        abandoned = first.start_run("backtest", state={"type": "RUNNING"})
        family = first.family()
        stopped = first.stop(signal.SIGINT)
    origin.rename(folder)
    return SimpleNamespace(scheduled=scheduled, abandoned=abandoned, family=family, stopped=stopped)


def move_into_the_past(folder, run, *, days):
    then = datetime.now(UTC) - timedelta(days=days)
    stamp = f"{then:%Y-%m-%d %H:%M:%S.%f}"
    times = f"expected_start_time = '{stamp}', next_scheduled_start_time = '{stamp}'"
    details = f"json_set(state_details, '$.scheduled_time', '{then.isoformat()}')"
    prefect_rows(folder, f"UPDATE flow_run SET {times} WHERE id = '{run}'")
    prefect_rows(
        folder,
        f"UPDATE flow_run_state SET timestamp = '{stamp}', state_details = {details} "
        f"WHERE flow_run_id = '{run}'",
    )


@pytest.fixture(scope="module")
def service(folder, webhook, before_downtime):
    for run, days in zip(before_downtime.scheduled, (33, 2), strict=False):
        move_into_the_past(folder, run["id"], days=days)
    move_into_the_past(folder, before_downtime.abandoned, days=60)
    write_sales(folder, months=50)
    with served(folder, **webhook.variables) as second:
        yield second


def test_retraining_is_monthly_in_the_projects_time_zone(before_downtime):
    times = [
        datetime.fromisoformat(run["expected_start_time"]) for run in before_downtime.scheduled
    ]
    in_tokyo = [time.astimezone(UTC) + timedelta(hours=9) for time in times]
    assert {(time.day, time.hour) for time in in_tokyo} == {(1, 6)}
    assert len({time.month for time in in_tokyo}) == len(times) > 1


def test_ctrl_c_stops_everything_cleanly(before_downtime):
    assert before_downtime.stopped.returncode == 0
    assert "Traceback" not in before_downtime.stopped.stderr
    assert len(before_downtime.family) >= 3
    assert all(map(has_ended, before_downtime.family))


def test_months_missed_while_down_run_once(service, before_downtime):
    older, newer = (run["id"] for run in before_downtime.scheduled[:2])
    assert service.ending(newer)["name"] == "Published"
    assert service.state(older)["name"] == "Skipped"


def test_a_run_that_died_with_its_runner_is_crashed_and_told(service, before_downtime, webhook):
    assert service.ending(before_downtime.abandoned)["name"] == "Crashed"
    eventually(lambda: any("crashed" in note.values() for note in webhook.heard), "the webhook")


def test_an_earlier_plain_run_is_in_both_uis(service):
    (plain,) = (run for run in service.runs("Published") if run["deployment_id"] is None)
    assert plain["id"] in json.dumps(service.tracked())


def test_rollcast_run_uses_the_running_servers(service, folder, webhook):
    done = rollcast("backtest", cwd=folder, **webhook.variables)
    assert done.returncode == 0, done.stderr
    assert service.mlflow in done.stdout
    assert len(service.runs("Evaluated")) == 1


def test_a_run_from_the_prefect_form_can_be_compared_in_mlflow(service, before_downtime, tmp_path):
    service.ending(before_downtime.scheduled[1]["id"])
    with browser_page() as page:
        requested = set()
        page.on("request", lambda request: requested.add(urlsplit(request.url).hostname))
        page.goto(f"{service.prefect}/deployments/deployment/{service.deployment('retrain')['id']}")
        page.get_by_role("button", name="Run", exact=True).click()
        page.get_by_text("Custom run").click()
        page.get_by_text("Periods to forecast").wait_for()
        assert page.get_by_role("spinbutton").input_value() == "3"
        page.get_by_role("spinbutton").fill("5")
        page.screenshot(path=tmp_path / "form.png", full_page=True)
        with page.expect_response(re.compile("create_flow_run")) as created:
            page.get_by_role("button", name="Submit").click()
        run = created.value.json()["id"]
        # An open page polls and draws, on the cores that the run needs.
        page.goto("about:blank")
        assert service.ending(run)["name"] == "Trial"

        page.goto(f"{service.prefect}/runs/flow-run/{run}?tab=Artifacts")
        page.get_by_role("heading", name="sales-leaderboard").wait_for()
        page.screenshot(path=tmp_path / "artifacts.png")

        page.goto(service.mlflow_page)
        page.get_by_role("columnheader", name="rmse", exact=True).first.wait_for()
        page.get_by_text("2 matching runs").wait_for()
        page.screenshot(path=tmp_path / "months.png")
        page.get_by_role("button", name="Exit shared view").click()
        for name in ("2014-02-01 trial", "2013-12-01 retrain"):
            row = page.get_by_role("row").filter(has=page.get_by_role("link", name=name))
            row.get_by_role("checkbox", name="row selection").click()
        page.get_by_role("button", name="Compare", exact=True).click()
        horizons = page.get_by_role("row").filter(has=page.get_by_text("horizon", exact=True))
        expect(horizons.first).to_have_text(re.compile(r"horizon\s*5\s*3"), timeout=180_000)
        page.get_by_role("tabpanel").get_by_text("rmse", exact=True).first.wait_for()
        page.screenshot(path=tmp_path / "comparison.png")
    assert requested <= {"127.0.0.1", None}


def test_everything_listens_on_loopback(service):
    assert listening_addresses(service.family()) == {"127.0.0.1"}


@pytest.mark.parametrize(
    "headers", [{"origin": "http://localhost:8888"}, {"host": "other.example"}], ids=str
)
def test_another_page_can_drive_neither_api(service, headers):
    for url in (
        f"{service.prefect}/api/flows/filter",
        f"{service.mlflow}/api/2.0/mlflow/experiments/search",
    ):
        assert service.http.post(url, json={}, headers=headers).status_code == 403


def test_a_port_in_use_gets_a_clear_message_and_systemd_tries_again(tmp_path):
    write_project(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = rollcast("serve", "--prefect-port", 0, "--mlflow-port", port, cwd=tmp_path)
    message = f"Port {port} is in use. Stop what uses it, or choose another with --mlflow-port.\n"
    assert done.stderr.startswith(message)
    never_restarted = re.search(r"RestartPreventExitStatus=(.*)", UNIT.read_text())[1].split()
    assert str(done.returncode) not in ["0", *never_restarted]


@pytest.mark.parametrize("line", ['cron = "monthly"', 'timezone = "Paris"'])
def test_a_bad_schedule_is_refused_before_any_server_starts(tmp_path, line):
    write_project(tmp_path, line)
    done = rollcast("serve", *FREE_PORTS, cwd=tmp_path)
    assert done.returncode == 2
    assert f"'{line.split()[0]}' cannot be" in done.stderr
    assert not list(tmp_path.rglob("*.db"))
