"""The tutorial's commands, as they stand on its page."""

import re
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.conftest import ROOT
from tests.deployments.served import served
from tests.processes import eventually, finish, start

pytestmark = [pytest.mark.slow, pytest.mark.ci]

PAGE = (ROOT / "docs/tutorial.md").read_text()


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_tutorial_leads_from_a_file_to_a_scheduled_forecast(tmp_path):
    install, prepare, *commands, serve = blocks("sh")
    assert install.startswith("make install\n") and serve == "rollcast serve\n"
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    def typed(block, folder):
        script = f'PATH="{Path(sys.executable).parent}:$PATH"\n{block}'
        done = finish(start("bash", "-ec", script, cwd=folder))
        assert done.returncode == 0, done.stderr
        return done.stdout

    folder = Path(typed(f"{prepare}pwd", tmp_path).strip())
    said = "".join(typed(block, folder) for block in commands)
    assert all(output in said for output in blocks("text"))
    assert (folder / "sales.csv").read_text().startswith(blocks("csv")[0])

    current = folder / "forecasts/sales/current"
    assert {"report.html", "forecast.xlsx"} <= {file.name for file in current.iterdir()}
    table = pd.read_csv(current / "forecast.csv", parse_dates=["period"])
    assert (len(table), table["period"].min()) == (46 * 12, pd.Timestamp("2015-08"))

    with served(folder) as service:
        assert len(service.runs("Published")) == 2
        planned = eventually(lambda: service.runs("Scheduled"), "the schedule")[0]
        due = pd.Timestamp(planned["expected_start_time"]).tz_convert("UTC")
        assert (due.day, due.hour) == (1, 6)
