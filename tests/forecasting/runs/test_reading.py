"""A run works on whole files, as they are once it holds the lock."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from rollcast.forecasting.errors import Failure
from rollcast.forecasting.runs import inputs
from rollcast.forecasting.runs.request import Request
from tests.projects import Project, publish


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_run_that_waited_reads_the_file_that_has_arrived_since(project):
    waiting = Request.prepare(project.settings())
    assert waiting.read() is waiting.inputs
    project.deliver(49)
    assert waiting.read().cutoff == "2014-01-01"


def test_a_run_that_waited_for_another_to_publish_asks_the_database_again(project, monkeypatch):
    def load(months):
        project.deliver(months)
        with closing(sqlite3.connect(database)) as connection:
            pd.read_csv(project.data).to_sql("sales", connection, index=False, if_exists="replace")

    database = project.file.with_name("sales.db")
    monkeypatch.setenv("ROLLCAST_SOURCE_URL", f"sqlite:///{database}")
    del project.options["data"]
    project.configure(name="sales", query="SELECT * FROM sales")
    load(48)
    waiting = Request.prepare(project.settings())
    load(49)
    publish(project.store, "2014-01-01")
    assert waiting.read().cutoff == "2014-01-01"


def add_a_row(project):
    with project.data.open("a") as file:
        file.write("s006,2013-12-01,5\n")


def test_a_file_that_grows_while_it_is_read_is_not_accepted(project, monkeypatch):
    ingest = inputs.ingest
    monkeypatch.setattr(
        inputs, "ingest", lambda settings: (ingest(settings), add_a_row(project))[0]
    )
    with pytest.raises(Failure, match=r"sales\.csv is still being written"):
        Request(project.settings()).read()


def test_a_file_that_changed_a_moment_ago_is_watched_before_it_is_read(project, monkeypatch):
    add_a_row(project)
    monkeypatch.setattr("time.sleep", lambda seconds: seconds > 0 and add_a_row(project))
    with pytest.raises(Failure, match="still being written"):
        Request(project.settings()).read()
