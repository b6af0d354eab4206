import sys
import time

import pytest

from rollcast.forecasting.library import progress


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0.05)
    monkeypatch.setattr(progress, "TICK_SECONDS", 0.02)


def slow(name):
    time.sleep(0.5)
    return name.upper()


def test_a_notebook_hears_of_a_model_while_it_trains_and_a_log_hears_nothing(capsys, monkeypatch):
    assert progress.with_progress(slow, ["lstm"]) == ["LSTM"]
    assert capsys.readouterr().err == ""
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    progress.with_progress(slow, ["lstm"])
    said = capsys.readouterr().err
    assert "Trained 0 of 1 models in 00:00, now lstm" in said
    assert "Trained 1 of 1 models" in said


def test_an_error_ends_the_work_before_every_model_has_started():
    started = []

    def train(name):
        started.append(name)
        return 1 / 0 if name == "0" else slow(name)

    with pytest.raises(ZeroDivisionError):
        progress.with_progress(train, [*map(str, range(1000))])
    assert len(started) < 1000
