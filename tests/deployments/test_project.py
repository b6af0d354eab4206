import pytest

from rollcast.deployments.project import settings_of
from tests.deployments.projects import write_project


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ROLLCAST_WORKSPACE", raising=False)
    write_project(tmp_path, 'levels = ["total"]')


@pytest.mark.parametrize("data", ["sales.csv", "downloads/sales.xlsx"])
def test_data_that_publishes_to_the_folders_project_gets_its_settings(tmp_path, capsys, data):
    settings = settings_of(data, {"horizon": 7})
    assert (settings.levels, settings.horizon) == (["total"], 7)
    assert settings.data == str(tmp_path / data)
    assert "Using rollcast.toml" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("data", "flags"),
    [("costs.csv", {}), ("sales.csv", {"name": "trial"}), ("sales.csv", {"workspace": "other"})],
)
def test_data_for_another_project_does_not(data, flags):
    assert not settings_of(data, flags).levels


def test_a_query_that_publishes_to_the_project_gets_its_settings():
    settings = settings_of(None, {"query": "SELECT 1", "name": "sales"})
    assert (settings.levels, settings.data) == (["total"], None)


def test_a_mistake_in_another_projects_settings_is_no_obstacle(tmp_path):
    write_project(tmp_path, "horizn = 3")
    assert settings_of("costs.csv", {}).horizon is None
