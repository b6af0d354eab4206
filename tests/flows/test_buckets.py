"""A monthly project from a bucket to a bucket."""

import io
import logging
from pathlib import Path

import pandas as pd
import pytest
from prefect.logging.handlers import APILogWorker

from rollcast.deployments.cli import dispatch
from rollcast.flows.launch import launch
from rollcast.flows.retrain import retrain
from rollcast.flows.rollback import rollback
from rollcast.forecasting.errors import Failure
from rollcast.forecasting.runs import inputs
from rollcast.forecasting.runs.request import Request
from rollcast.tasks import follow
from tests.flows.observing import assert_all_agree, published
from tests.projects import Project
from tests.seaweed import KEY_ID, SECRET

pytestmark = [pytest.mark.slow, pytest.mark.ci, pytest.mark.usefixtures("quick_retries")]


@pytest.fixture
def project(bucket, tmp_path, monkeypatch):
    monkeypatch.setattr("s3fs.S3FileSystem.retries", 1)
    monkeypatch.setattr("rollcast.forecasting.ingest.files.QUIET_SECONDS", 0)
    project = Project(tmp_path)
    deliver(project, bucket, 48)
    bucket.put({"plans/overrides.csv": b"item,period,value,reason\ns001,2014-03,777,a fair\n"})
    places = {"data": "sales", "overrides": "plans/overrides.csv", "out": "out/latest.parquet"}
    project.configure(**{name: bucket / key for name, key in places.items()})
    return project


def deliver(project, bucket, months):
    project.deliver(months)
    table = pd.read_csv(project.data)
    parts = table.groupby("item")
    bucket.put(
        {
            f"sales/item={k}/0.parquet": v.drop(columns="item").to_parquet(index=False)
            for k, v in parts
        }
    )
    project.data.unlink()


def uploaded(bucket):
    return pd.read_parquet(io.BytesIO(bucket.read("out/latest.parquet")))


def down_during(monkeypatch, bucket, module, name, calls):
    """The store is down for that many calls of the function."""
    function, outages = getattr(module, name), iter(range(1, calls + 1))

    def interrupted(*arguments):
        if next(outages, None):
            bucket.relay.allowance = 0
        try:
            return function(*arguments)
        finally:
            bucket.relay.allowance = float("inf")

    monkeypatch.setattr(module, name, interrupted)


def test_outages_are_retried_out_catches_up_and_no_credential_is_stored(
    project, bucket, monkeypatch, caplog, prefect_variables, tmp_path
):
    caplog.set_level(logging.INFO)
    down_during(monkeypatch, bucket, inputs, "ingest", calls=1)
    down_during(monkeypatch, bucket, follow, "copy_out", calls=1)
    status = launch(retrain, Request(project.settings()))
    assert status.links["Copy"] == bucket / "out/latest.parquet"
    pd.testing.assert_frame_equal(first := uploaded(bucket), published(project))
    assert 777 in first["forecast"].tolist()

    deliver(project, bucket, 49)
    down_during(monkeypatch, bucket, follow, "copy_out", calls=5)
    with pytest.raises(Failure, match="cannot be reached"):
        retrain(str(project.file))
    assert published(project)["period"].min() == pd.Timestamp("2014-02-01")
    pd.testing.assert_frame_equal(uploaded(bucket), first)

    assert launch(retrain, Request(project.settings())).name == "unchanged"
    pd.testing.assert_frame_equal(uploaded(bucket), published(project))
    launch(rollback, Request(project.settings()))
    pd.testing.assert_frame_equal(uploaded(bucket), first)
    assert_all_agree(project)

    APILogWorker.drain_all()
    folders = tmp_path, Path(prefect_variables["PREFECT_HOME"])
    stored = [f.read_bytes() for folder in folders for f in folder.rglob("*") if f.is_file()]
    assert any(b"cannot be reached" in content for content in stored)
    for secret in (KEY_ID, SECRET):
        assert not any(secret.encode() in content for content in [*stored, caplog.text.encode()])
    assert all(file.stat().st_mode & 0o077 == 0 for file in project.store.snapshots.iterdir())


def test_init_keeps_urls_as_they_are(project, bucket, tmp_path):
    file, data, out = tmp_path / "new.toml", bucket / "sales/", bucket / "latest.csv"
    assert dispatch(["init", data, "--out", out, "--file", str(file)]) == 0
    for line in (f'data = "{data}"', f'out = "{out}"', 'name = "sales"'):
        assert line in file.read_text()
