"""`kill -9` at every write, rename and call from the commit path on. `-s` names each of them."""

import signal
import sqlite3
from collections import Counter
from contextlib import closing
from itertools import count

import pytest

from rollcast.flows.retrain import retrain
from rollcast.forecasting.runs.status import Held
from tests.flows import commit_path, forks
from tests.flows.observing import assert_all_agree
from tests.projects import HISTORY, Project, assert_whole, webhook

pytestmark = [pytest.mark.slow, pytest.mark.ci, pytest.mark.usefixtures("prefect_api")]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """With everything that can follow the ledger."""
    (tmp_path / "warehouse.db").touch()
    with webhook() as (url, bodies):
        monkeypatch.setenv("HOOK", url)
        monkeypatch.setenv("WAREHOUSE", f"sqlite:///{tmp_path}/warehouse.db")
        followers = {"out": "latest.csv", "publish_env": "WAREHOUSE", "webhook_env": "HOOK"}
        project = Project(tmp_path, keep=2, **followers)
        project.heard = bodies
        retrain(str(project.file))
        yield project


def restate(project, number):
    project.deliver(48, HISTORY + number)


def table_of(project, version):
    return (project.store.folder / f"publications/{version:04}/forecast.csv").read_bytes()


def in_view(project):
    with closing(sqlite3.connect(project.file.with_name("warehouse.db"))) as database:
        return [row[0] for row in database.execute("SELECT publication FROM sales_forecast")]


def assert_readers_see_a_whole_forecast(project, versions):
    assert_whole(project.store.folder / "current")
    assert project.store.current().version in versions
    committed = [version for version in versions if version in project.store.ledger().versions]
    tables = [table_of(project, version) for version in committed]
    assert project.file.with_name("latest.csv").read_bytes() in tables
    assert in_view(project) in [[version] * 18 for version in committed]


def assert_all_follow(project, status):
    version = project.store.current().version
    assert_readers_see_a_whole_forecast(project, [version])
    assert_all_agree(project)
    assert (project.heard[-1]["status"], project.heard[-1]["version"]) == (status, version)
    for publication in project.store.publications():
        assert_whole(publication.folder)


def run_on_broken_data(project):
    project.deliver(48, HISTORY * 1000)
    with pytest.raises(Held):
        commit_path.publish(project)


def test_a_publication_killed_at_any_step_is_caught_up_by_the_next_run(project):
    restate(project, -1)
    commit_path.publish(project)
    struck = Counter()
    for step in count():
        before = project.store.current().version
        restate(project, step + 1)
        if not (ended := forks.exit_status(forks.start(commit_path.publish_until, project, step))):
            break
        assert ended == -signal.SIGKILL
        assert_readers_see_a_whole_forecast(project, [before, before + 1])
        committed = project.store.current().version > before
        struck["after the commit" if committed else "before the commit"] += 1
        if step % 2:
            run_on_broken_data(project)
            assert_all_follow(project, "published")
            restate(project, step + 1)
        assert commit_path.publish(project).name == ("unchanged" if committed else "published")
        assert project.store.current().version == before + 1
        assert_all_follow(project, "published")
    print(f"Publishing: {dict(struck)}")
    assert min(struck["before the commit"], struck["after the commit"]) >= 5


def test_a_rollback_killed_at_any_step_is_caught_up_by_the_next_run(project):
    struck = Counter()
    for step in count():
        if project.store.current().version == 1:
            restate(project, step + 1)
            bad = commit_path.publish(project).version
        if not (
            ended := forks.exit_status(forks.start(commit_path.roll_back_until, project, step))
        ):
            break
        assert ended == -signal.SIGKILL
        assert_readers_see_a_whole_forecast(project, [1, bad])
        committed = project.store.current().version == 1
        struck["after the commit" if committed else "before the commit"] += 1
        assert commit_path.publish(project).name == "unchanged"
        assert_all_follow(project, "restored" if committed else "published")
    print(f"Rolling back: {dict(struck)}")
    assert struck["before the commit"] and struck["after the commit"] >= 5
