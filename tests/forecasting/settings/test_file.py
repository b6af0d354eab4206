import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings.file import read_project


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.delenv("ROLLCAST_WORKSPACE", raising=False)
    (tmp_path / "project").mkdir()
    return tmp_path / "project" / "rollcast.toml"


def test_paths_are_relative_to_the_file_not_to_the_current_folder(file):
    file.write_text('data = "drops/*.csv"\nout = "/srv/latest.csv"')
    settings = read_project(file)
    assert settings.data == f"{file.parent}/drops/*.csv"
    assert settings.workspace == f"{file.parent}/forecasts"
    assert settings.out == "/srv/latest.csv"


def test_the_workspace_comes_from_a_flag_then_the_environment_then_the_file(file, monkeypatch):
    file.write_text('workspace = "/from/file"')
    assert read_project(file).workspace == "/from/file"
    monkeypatch.setenv("ROLLCAST_WORKSPACE", "/from/environment")
    assert read_project(file).workspace == "/from/environment"
    assert read_project(file, {"workspace": "/from/flag"}).workspace == "/from/flag"


def test_a_file_saved_by_notepad_is_read(file):
    file.write_bytes("horizon = 6\r\n".encode("utf-8-sig"))
    assert read_project(file).horizon == 6


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "cannot be read"),
        (b"horizon = ", "not valid TOML"),
        (b"name = '\xff'", "not valid TOML"),
        (b"horizn = 3", "no setting 'horizn'. Did you mean 'horizon'"),
        (b"data = 3", "'data' cannot be 3"),
    ],
)
def test_a_bad_file_is_refused_by_name(file, content, words):
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(Refusal, match=f"rollcast.toml.*{words}"):
        read_project(file)
