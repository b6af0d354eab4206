import sys

import pandas as pd

from rollcast.deployments import terminal
from tests.processes import finish, start


def test_a_table_aligns_and_leaves_unknown_values_blank(capsys):
    board = {"model": ["blend", "ets"], "rmse": [12345.6, None], "mase": [0.5, 1.25], "x": None}
    terminal.say_table(pd.DataFrame(board))
    assert capsys.readouterr().out.splitlines() == [
        "model    rmse   mase",
        "blend  12,346  0.500",
        "ets            1.250",
    ]


def test_users_text_cannot_send_commands_to_the_terminal(capsys):
    terminal.say("a\x1b[2J\x9b[b]é")
    assert capsys.readouterr().out == "a\ufffd[2J\ufffd[b]é\n"


def test_once_diverted_only_rollcasts_words_reach_the_terminal(tmp_path):
    script = """
import logging, os, pathlib, subprocess
from rollcast.deployments import terminal
terminal.divert_noise(pathlib.Path("logs/run.log"))
print("python noise")
os.write(2, b"native noise")
subprocess.run(["echo", "child noise"])
logging.getLogger("rollcast.tasks").info("progress")
terminal.say("result")
"""
    done = finish(start(sys.executable, "-c", script, cwd=tmp_path))
    assert (done.stdout, done.stderr) == ("result\n", "progress\n")
    assert (tmp_path / "logs/run.log").read_text().count("noise") == 3
