"""No output replaces an input, lands among publications, or opens data to more readers."""

import os
import stat

import pytest

from rollcast.forecasting import forecast
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.publishing.copying import copy_out
from rollcast.forecasting.publishing.store import Store
from rollcast.forecasting.runs.request import Request
from rollcast.forecasting.tables.formats import replacing
from tests.projects import Project, publish


def in_python(project, out, **options):
    forecast(options.pop("data", project.data), out=out, models=["naive"], **options)


def in_a_run(project, out, **options):
    paths = {name: str(path) for name, path in (options | {"out": out}).items()}
    Request.prepare(project.settings(name="sales", **paths))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "plans").mkdir()
    (tmp_path / "plans/overrides.csv").write_text("item,period,value,reason\ns001,2014-02,5,x\n")
    project = Project(tmp_path)
    (tmp_path / "soft.csv").symlink_to("sales.csv")
    (tmp_path / "hard.csv").hardlink_to("sales.csv")
    (tmp_path / "settings.csv").symlink_to("rollcast.toml")
    (tmp_path / "drops [1]/2014").mkdir(parents=True)
    (tmp_path / "drops [1]/first.csv").symlink_to(project.data)
    return project


@pytest.mark.parametrize("interface", [in_python, in_a_run])
@pytest.mark.parametrize(
    ("out", "options"),
    [
        ("sales.csv", {}),
        ("plans/../sales.csv", {}),
        ("soft.csv", {}),
        ("hard.csv", {}),
        ("settings.csv", {}),
        ("sales.csv", {"data": "soft.csv"}),
        ("sales.csv", {"data": "~/sales.csv"}),
        ("sales.csv", {"data": "drops [1]"}),
        ("drops [1]/next.csv", {"data": "drops [1]"}),
        ("drops [1]/next.csv", {"data": "drops [1]/*.csv"}),
        ("drops [1]/2014/next.csv", {"data": "drops [1]/**/*.csv"}),
        *(
            (out, {setting: "plans/overrides.csv"})
            for setting in ("overrides", "events", "budget", "drivers_file")
            for out in ("plans/overrides.csv", "plans/../plans/overrides.csv")
        ),
    ],
)
def test_an_output_that_is_or_would_become_an_input_is_refused(project, interface, out, options):
    before = project.data.read_bytes()
    with pytest.raises(Refusal, match=r"an input|rollcast\.toml"):
        interface(project, out, **options)
    assert project.data.read_bytes() == before


def test_an_output_in_a_folder_that_the_glob_does_not_reach_is_written(project):
    in_python(project, "drops [1]/2014/next.csv", data="drops [1]/*.csv")
    assert (project.file.parent / "drops [1]/2014/next.csv").exists()


@pytest.mark.parametrize("interface", [in_python, in_a_run])
@pytest.mark.parametrize("place", ["current", "publications/0001", "models/0001"])
def test_an_output_among_any_projects_publications_is_refused(project, tmp_path, interface, place):
    publish(other := Store(tmp_path / "elsewhere" / "costs"))
    with pytest.raises(Refusal, match="among the publications"):
        interface(project, other.folder / place / "forecast.parquet")


def test_a_workspace_among_publications_is_refused(project):
    publish(project.store)
    with pytest.raises(Refusal, match="among the publications"):
        Request.prepare(project.settings(workspace=str(project.store.folder / "current")))


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_replaced_output_keeps_its_mode(project, tmp_path, mode):
    (out := tmp_path / "latest.csv").touch()
    out.chmod(mode)
    in_python(project, out)
    assert (stat.S_IMODE(out.stat().st_mode), out.stat().st_size > 0) == (mode, True)


@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_a_new_output_is_no_more_readable_than_the_data(project, tmp_path, mode):
    project.data.chmod(mode)
    in_python(project, out := tmp_path / "latest.csv")
    assert stat.S_IMODE(out.stat().st_mode) & ~mode == 0


def test_a_replaced_output_of_private_data_keeps_the_readers_that_it_was_given(project, tmp_path):
    project.data.chmod(0o600)
    (out := tmp_path / "latest.csv").touch()
    out.chmod(0o644)
    in_python(project, out)
    assert stat.S_IMODE(out.stat().st_mode) == 0o644


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to any group")
def test_a_replaced_output_keeps_its_group(project, tmp_path):
    (out := tmp_path / "latest.csv").touch(0o640)
    os.chown(out, -1, 4321)
    in_python(project, out)
    assert (stat.S_IMODE(out.stat().st_mode), out.stat().st_gid) == (0o640, 4321)


def test_an_output_that_is_a_link_updates_the_file_that_it_leads_to(project, tmp_path):
    (shared := tmp_path / "plans/shared.csv").write_text("last month")
    (out := tmp_path / "latest.csv").symlink_to(shared)
    in_python(project, out)
    assert out.is_symlink()
    assert shared.read_text().startswith("item,period,forecast")


def test_the_next_run_clears_its_own_half_written_files_and_no_others(project, tmp_path):
    project.store.snapshots.mkdir(parents=True)
    files = tmp_path / "a.parquet", project.store.snapshots / "b.parquet", tmp_path / "c.parquet"
    # Entered and never left, as by a writer that is killed.
    writers = [replacing(file) for file in files]
    drafts = [writer.__enter__().parent for writer in writers]
    copy_out(publish(project.store), str(files[0]), project.settings())
    assert [draft.exists() for draft in drafts] == [False, False, True]
