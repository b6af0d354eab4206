"""What a user of the two UIs sees, on one workspace with a login, in this order."""

import io
import logging
import re

import httpx
import pandas as pd
import pytest

from tests.browser import browser_page
from tests.deployments.projects import write_project, write_sales
from tests.deployments.served import served
from tests.panels import long_table, panel_of, seasonal_values
from tests.processes import eventually, has_ended

pytestmark = pytest.mark.slow

LOGIN = "ana:correct-horse"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_project(folder := tmp_path_factory.mktemp("uis"))
    return folder


@pytest.fixture(scope="module")
def service(folder):
    with served(folder, ROLLCAST_AUTH=LOGIN) as service:
        yield service


@pytest.fixture(scope="module")
def first(service):
    run = service.start_run("retrain")
    assert service.ending(run)["name"] == "Published"
    return run


def artifact(service, run, key):
    chosen = {"flow_run_id": {"any_": [run]}, "key": {"any_": [key]}}
    return service.post("artifacts/filter", artifacts=chosen)[0]["data"]


def tags_of(tracked):
    return {tag["key"]: tag["value"] for tag in tracked.get("data", tracked)["tags"]}


def tracked_as(service, run):
    return next(one for one in service.tracked() if tags_of(one).get("prefect_run_id") == run)


def test_the_form_lists_the_models_and_the_page_says_that_the_file_decides(service):
    deployment = service.deployment("retrain")
    described = deployment["parameter_openapi_schema"]["properties"]["models"]["description"]
    assert {"ets", "arima", "croston", "stl"} <= set(re.findall(r"\w+", described))
    assert "come from `rollcast.toml`" in deployment["description"]


def test_the_leaderboard_has_few_columns_and_the_best_first(service, first):
    header, _, *rows = artifact(service, first, "sales-leaderboard").splitlines()
    assert header.count("|") <= 6
    errors = [float(row.split("|")[2]) for row in rows]
    assert len(errors) == 3 and errors == sorted(errors)


def test_files_are_behind_the_login_and_only_a_runs_own_are_served(service, first):
    url = re.search(r"<(\S+/forecast\.csv)>", artifact(service, first, "sales-links"))[1]
    assert len(pd.read_csv(io.BytesIO(service.http.get(url).content))) == 9
    assert httpx.get(url, trust_env=False).status_code == 401
    for name in ("manifest.json", "..%2F..%2Fledger.json"):
        assert service.http.get(url.replace("forecast.csv", name)).status_code == 404


def test_one_click_downloads_from_either_page(service, first, folder, tmp_path):
    links = artifact(service, first, "sales-links")
    user, password = LOGIN.split(":")
    with browser_page(1280, 900, http_credentials={"username": user, "password": password}) as page:
        page.goto(service.prefect)
        page.locator("input[type=password]").fill(LOGIN)
        page.get_by_role("button", name="Login").click()
        page.wait_for_url(re.compile("dashboard"))
        pages = {
            "forecast.csv": f"{service.prefect}/runs/flow-run/{first}?tab=Logs",
            "report.html": re.search(r"MLflow run\]\(<(\S+)>", links)[1],
        }
        for name, address in pages.items():
            page.goto(address)
            if "tab=Logs" in address:
                # The page draws only the lines that are in view.
                page.get_by_text("Oldest to newest").click()
                page.get_by_role("option", name="Newest to oldest").click()
            (link := page.locator(f"a[href$='/{name}']").first).wait_for()
            page.screenshot(path=tmp_path / f"{name}.png")
            with page.expect_download() as download:
                link.click()
            published = folder / "forecasts/sales/current" / name
            assert download.value.path().read_bytes() == published.read_bytes()


def test_an_old_runs_link_shows_its_own_models_and_a_rollback_marks_the_later_one(
    service, first, folder
):
    write_sales(folder, months=49)
    second = service.start_run("retrain")
    assert service.ending(second)["name"] == "Published"
    assert service.ending(service.start_run("rollback"))["name"] == "Restored"
    marks = [tags_of(tracked_as(service, run)).get("withdrawn") for run in (first, second)]
    assert marks == [None, "true"]
    search = f"{service.mlflow}/api/2.0/mlflow/model-versions/search"
    versions = map(tags_of, service.http.get(search).json()["model_versions"])
    assert {tags["publication"]: tags.get("withdrawn") for tags in versions} == {
        "1": None,
        "2": "true",
    }

    key = re.search(
        r"this run\].*viewStateShareKey=(\w+)", artifact(service, first, "sales-links")
    )[1]
    found = service.http.get(
        f"{service.mlflow}/api/2.0/mlflow/experiments/get-by-name?experiment_name=sales"
    )
    view = tags_of(found.json()["experiment"])[f"mlflow.sharedViewState.{key}"]
    assert tracked_as(service, first)["info"]["run_id"] in view


def test_a_held_run_shows_its_reason_and_the_forms_field(service, first, folder):
    table = write_sales(folder, months=49)
    table.assign(sales=table["sales"] * 1000).to_csv(folder / "sales.csv", index=False)
    state = service.ending(run := service.start_run("retrain"))
    assert (state["name"], "field 'force'" in state["message"]) == ("Held", True)

    def errors():
        chosen = {"flow_run_id": {"any_": [run]}, "level": {"ge_": logging.ERROR}}
        lines = [line["message"] for line in service.post("logs/filter", logs=chosen)]
        return [line for line in lines if not line.startswith("Finished in state")]

    assert eventually(errors, "the run's last line") == [state["message"]]


def test_cancelling_ends_the_workers_and_frees_the_queue(service, first, folder):
    long_table(panel_of(seasonal_values(series=300, length=48))).to_csv(
        folder / "sales.csv", index=False
    )
    run = service.start_run("backtest", parameters={"models": ["arima"]})
    workers = eventually(
        lambda: [p for p in service.family() if "LokyProcess" in " ".join(p.cmdline())], "workers"
    )
    service.post(f"flow_runs/{run}/set_state", state={"type": "CANCELLING"})
    assert service.ending(run)["name"] == "Cancelled"
    assert all(map(has_ended, workers))
    assert tracked_as(service, run)["info"]["status"] == "KILLED"
    assert service.ending(service.start_run("rollback"))["name"] == "Refused"


def test_a_restart_says_that_it_undoes_a_schedule_and_drops_an_old_name(service, folder):
    deployment = service.deployment("retrain")
    address = f"{service.prefect}/api/deployments/{deployment['id']}"
    schedule = f"{address}/schedules/{deployment['schedules'][0]['id']}"
    service.http.patch(schedule, json={"schedule": {"cron": "0 7 2 * *"}}).raise_for_status()
    service.stop()
    with served(folder) as again:
        assert "schedule of sales had changed" in again.stop().stderr
    write_project(folder, 'name = "revenue"')
    with served(folder) as renamed:
        assert [one["name"] for one in renamed.post("deployments/filter")] == ["revenue"] * 4
        assert renamed.runs("Published")
