"""The commands and refusals that start no server."""

import json
import sys
import tomllib

import pytest
import sqlalchemy

from rollcast.deployments.cli import dispatch
from rollcast.deployments.commands import inspecting
from rollcast.forecasting.models.catalog import MODELS
from rollcast.forecasting.settings import Settings
from tests.deployments.projects import write_project, write_sales
from tests.postgres import PASSWORD
from tests.processes import finish, start
from tests.projects import webhook


@pytest.fixture
def rollcast(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ROLLCAST_WORKSPACE", raising=False)

    def call(*arguments):
        return dispatch(list(arguments)), *capsys.readouterr()

    return call


def libraries_loaded_by(folder, *arguments):
    script = (
        "import sys; from rollcast.deployments.cli import dispatch\n"
        "assert dispatch(sys.argv[1:]) == 0; print(*sys.modules, file=sys.stderr)"
    )
    done = finish(start(sys.executable, "-c", script, *arguments, cwd=folder))
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["models"]])
def test_help_loads_no_numerical_library(tmp_path, arguments):
    assert not libraries_loaded_by(tmp_path, *arguments) & {"numpy", "sqlalchemy", "prefect"}


def test_check_loads_neither_tensorflow_prefect_nor_mlflow(tmp_path):
    write_sales(tmp_path)
    loaded = libraries_loaded_by(tmp_path, "check", "sales.csv", "--models", "lstm,stl+gru")
    assert "pandas" in loaded
    assert not loaded & {"tensorflow", "prefect", "mlflow"}


def test_every_setting_is_a_flag(rollcast):
    _, text, _ = rollcast("run", "--help")
    flags = {f"--{name.replace('_', '-')}" for name in Settings.model_fields} - {"--data"}
    assert flags <= set(text.split())


def test_models_lists_every_model(rollcast):
    _, text, _ = rollcast("models")
    assert {*MODELS, "stl+MODEL"} <= {line.split()[0] for line in text.splitlines()}


def test_check_json_describes_the_table(rollcast, tmp_path):
    table = write_sales(tmp_path)
    status, text, _ = rollcast("check", "sales.csv", "--json")
    summary = json.loads(text)
    assert status == 0
    assert (summary["series"], summary["observations"]) == (3, 144)
    assert (summary["first"], summary["last"]) == ("2010-01-01", "2013-12-01")
    assert summary["total"] == pytest.approx(table["sales"].sum())
    assert not (tmp_path / "forecasts").exists()


def test_flags_go_on_top_of_the_project_file_in_this_folder(rollcast, tmp_path):
    write_project(tmp_path, 'as_of = "2012-12"')
    assert json.loads(rollcast("check", "--json")[1])["last"] == "2012-12-01"
    assert json.loads(rollcast("check", "--json", "--as-of", "2011-06")[1])["last"] == "2011-06-01"


def test_a_flag_may_repeat_and_take_a_negative_number(rollcast, tmp_path):
    (tmp_path / "a.csv").write_text("month,y\n2020-01,1\n2020-02,-999\n2020-03,gone\n2020-04,2\n")
    _, text, _ = rollcast("check", "a.csv", "--json", "--missing", "-999", "--missing", "gone")
    assert json.loads(text)["total"] == 3


def test_init_pins_what_was_detected_and_can_move_with_its_folder(rollcast, tmp_path):
    (tmp_path / "old").mkdir()
    write_sales(tmp_path / "old")
    assert rollcast("init", "old/sales.csv", "--file", "old/a.toml", "--horizon", "6")[0] == 0
    pinned = tomllib.loads((tmp_path / "old/a.toml").read_text())
    expected = {"data": "sales.csv", "horizon": 6, "keys": ["item"], "frequency": "monthly"}
    assert expected.items() <= pinned.items()
    (tmp_path / "old").rename(tmp_path / "new")
    assert json.loads(rollcast("check", "new/a.toml", "--json")[1])["series"] == 3


def test_init_and_check_read_a_query_and_keep_no_password(
    rollcast, tmp_path, postgres, monkeypatch
):
    monkeypatch.setenv("ROLLCAST_SOURCE_URL", url := postgres.database())
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    write_sales(tmp_path).to_sql("sales", engine, index=False)
    status, said, _ = rollcast("init", "--query", "SELECT * FROM sales", "--name", "sales")
    assert status == 0
    assert PASSWORD not in said + (tmp_path / "rollcast.toml").read_text()
    assert json.loads(rollcast("check", "--json")[1])["observations"] == 144


def test_init_never_overwrites_a_project(rollcast, tmp_path):
    write_project(tmp_path, "# mine")
    assert rollcast("init", "sales.csv")[0] == 2
    assert "# mine" in (tmp_path / "rollcast.toml").read_text()


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        ("", ["run", "sales.csv"], "sales.csv"),
        ("month,y\n2020-01,1\n2020-02,lots\n2020-03,3\n2020-04,4\n", ["run", "sales.csv"], "lots"),
        ("month,y\n2020-01,1\n2020-01,2\n2020-02,3\n", ["run", "sales.csv"], "--aggregate"),
        (None, ["run", "sales.csv", "--value", "revenue"], "revenue"),
        (None, ["run", "sales.csv", "--horizon", "0"], "'horizon'"),
        (None, ["run", "sales.csv", "--horizn", "3"], "--horizon"),
        (None, ["run", "sales.csv", "--models", "lsmt"], "'lstm'"),
        (None, ["run", "sales.csv", "--name", "../up"], "../up"),
        (None, ["run", "sales.csv", "--out", "a.pdf"], ".xlsx"),
        (None, ["run", "absent.csv"], "absent.csv"),
        (None, ["run"], "rollcast run sales.csv"),
        (None, ["forecast", "sales.csv"], "rollcast run"),
        (None, ["backtest", "sales.csv", "--against", "absent.csv"], "absent.csv"),
        (None, ["history"], "Nothing is published"),
        (None, ["rollback", "3"], "Nothing is published"),
        (None, ["serve", "sales.csv"], "rollcast init"),
        (None, ["study", "esn", "sales.csv", "--steps", "1,x"], "--steps"),
        (None, ["rnu"], '"run"'),
    ],
)
def test_bad_input_gets_one_message_and_status_2_before_anything_starts(
    rollcast, tmp_path, content, arguments, words
):
    write_sales(tmp_path)
    if content is not None:
        (tmp_path / "sales.csv").write_text(content)
    status, out, err = rollcast(*arguments)
    assert (status, out) == (2, "")
    assert words in err
    assert len(err.splitlines()) <= 2
    assert not (tmp_path / "forecasts").exists()


def test_an_unexpected_error_is_one_line_and_status_1(rollcast, tmp_path, monkeypatch):
    write_sales(tmp_path)
    monkeypatch.setattr(inspecting, "_read", lambda _: 1 / 0)
    message = "Rollcast could not finish. ZeroDivisionError: division by zero\n"
    assert rollcast("check", "sales.csv") == (1, "", message)


@pytest.mark.parametrize("command", ["run", "serve", "forecast", "backtest", "rollback", "study"])
def test_windows_is_refused_at_once_and_pointed_to_wsl(rollcast, tmp_path, monkeypatch, command):
    monkeypatch.setattr("platform.system", lambda: "Windows")
    status, _, said = rollcast(command)
    assert status == 2 and "WSL" in said
    assert rollcast(command, "--help")[0] == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["run", "forecast"])
@pytest.mark.parametrize("line", ['value = "absent"', "horizn = 3", "seed = 'x'"])
def test_a_refusal_before_any_server_starts_is_posted(
    rollcast, tmp_path, monkeypatch, command, line
):
    write_project(tmp_path, 'webhook_env = "HOOK"', line)
    with webhook() as (url, heard):
        monkeypatch.setenv("HOOK", url)
        status, _, said = rollcast(command)
        rollcast("backtest")
    assert status == 2
    assert [(n["project"], n["status"], n["message"]) for n in heard] == [
        ("sales", "refused", said.strip())
    ]
