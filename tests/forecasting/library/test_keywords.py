import inspect
import pydoc
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from rollcast.forecasting import Refusal, backtest, forecast
from tests.conftest import ROOT


@pytest.mark.parametrize("call", [forecast, backtest])
def test_help_shows_each_keyword_with_its_type_default_and_meaning(call):
    parameters = inspect.signature(call).parameters
    assert (parameters["windows"].annotation, parameters["windows"].default) == (int, 3)
    assert {"horizon", "models", "keys", "levels", "out"} <= parameters.keys()
    assert "cron" not in parameters
    assert "seed: The same data, settings and seed" in pydoc.render_doc(call)


@pytest.mark.parametrize(("models", "message"), [([], "is empty"), (5, "is not a model")])
def test_models_that_are_none_are_refused_before_the_data_is_read(models, message):
    with pytest.raises(Refusal, match=message):
        forecast("absent.csv", models=models)


@pytest.mark.slow
def test_a_type_checker_knows_the_keywords(tmp_path):
    lines = [
        "from pathlib import Path",
        "from rollcast.forecasting import forecast",
        "forecast(Path('a'), horizon=3, keys='item', models=['ets', len], out=Path('b')).save('c')",
        "forecast('a', horizn=3)",
        "forecast('a', horizon='soon')",
    ]
    (program := tmp_path / "program.py").write_text("\n".join(lines))
    subprocess.run(["make", "-s", ".namespace"], cwd=ROOT, check=True)
    # As a user has it, without this project's configuration.
    options = ["--config-file=", "--explicit-package-bases", "--cache-dir", tmp_path / "cache"]
    command = [sys.executable, "-m", "mypy", *options, "--follow-imports=silent", program]
    said = subprocess.run(command, cwd=Path(ROOT, ".namespace"), capture_output=True, text=True)
    errors = [line for line in said.stdout.splitlines() if "program.py" in line and "error" in line]
    assert [line.split(":")[1] for line in errors] == ["4", "5"], said.stdout


@pytest.mark.parametrize(("given", "ours"), [({"h": 3}, "horizon"), ({"level": [80]}, "quantiles")])
def test_a_keyword_of_statsforecast_is_answered_with_ours(given, ours):
    with pytest.raises(Refusal, match=f"Did you mean '{ours}'"):
        forecast("sales.csv", **given)


@pytest.mark.parametrize("name", ["events", "overrides", "budget", "drivers_file"])
def test_a_table_given_for_a_file_is_refused_with_what_to_do(name):
    with pytest.raises(Refusal, match=f"'{name}' takes the path of a file.*Save the table"):
        forecast("sales.csv", **{name: pd.DataFrame({"period": ["2026-01"], "value": [1]})})


def test_a_projects_file_is_not_read_as_data(tmp_path):
    (project := tmp_path / "rollcast.toml").write_text('data = "sales.csv"\nhorizon = 6\n')
    with pytest.raises(Refusal, match="each setting as a keyword"):
        forecast(project)
