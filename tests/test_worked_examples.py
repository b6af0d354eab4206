import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    def output(script, *arguments):
        monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    return output


def test_the_toy_lstm_continues_within_3_of_100(run):
    assert float(run("toy_lstm.py").split()[-1]) == pytest.approx(100, abs=3)


def test_the_drug_sales_lstm_beats_seasonal_naive_and_plots(run, public_data, tmp_path):
    plots = tmp_path / "plots.png"
    printed = run("drug_sales.py", public_data / "studies/antidiabetic_drugs.csv", "--out", plots)
    rmse = {name: float(value) for name, value in re.findall(r"(.+) RMSE: (.+)", printed)}
    assert rmse["LSTM"] < rmse["seasonal naive"]
    assert plots.read_bytes().startswith(b"\x89PNG")
