"""A publication and a rollback that can be killed at any step of their commit, or after it.

They run the flows' own stages, less the drawing and without Prefect, so that each takes a moment.
"""

import os
import sys
from contextlib import ExitStack
from itertools import count
from unittest.mock import patch

import sqlalchemy as sql

from rollcast.flows import forecast
from rollcast.flows.launch import carry_out
from rollcast.flows.rollback import roll_back
from rollcast.forecasting.decomposition import decompose
from rollcast.forecasting.runs.request import Request
from tests.flows.forks import kill

_CHANGES = {"os.rename", "os.symlink", "os.mkdir", "os.remove", "os.rmdir", "shutil.rmtree"}
_WITHOUT_DRAWING = {
    "rollcast.flows.forecast.decompose": lambda run: decompose(run.inputs.panel),
    "rollcast.flows.forecast.track": lambda *_: None,
    "rollcast.forecasting.publishing.report.write_report": lambda file, *_, **__: file.touch(),
    "rollcast.forecasting.publishing.workbook.write_workbook": lambda *_, **__: None,
}


def publish(project):
    with ExitStack() as stack:
        for name, stand_in in _WITHOUT_DRAWING.items():
            stack.enter_context(patch(name, stand_in))
        return carry_out(Request(project.settings()), forecast.stages)


def publish_until(project, step):
    """Steps are counted from when the files are staged."""
    register = forecast.register
    forecast.register = lambda *arguments: _arm(project, step) or register(*arguments)
    publish(project)


def roll_back_until(project, step):
    _arm(project, step)
    roll_back(Request(project.settings()), None)


def _arm(project, step):
    """Die just before this step: a change to a file, a database's commit or the webhook."""
    steps, folder = count(), str(project.file.parent)

    def reach(what):
        if next(steps) == step:
            print(f"{step}: {what}".replace(folder, ""), flush=True)
            kill()

    def on_audit(event, arguments):
        writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if event == "urllib.Request":
            reach("webhook")
        elif writes or event in _CHANGES:
            path = str(arguments[1 if event in ("os.rename", "os.symlink") else 0])
            is_idle = event == "os.mkdir" and os.path.exists(path)  # noqa: PTH110
            # MLflow's own files count for nothing until its database names them.
            if path.startswith(folder) and "/mlflow/" not in path and not is_idle:
                reach(f"{event} {path}")

    def on_statement(connection, _cursor, statement, *_):
        if statement.startswith(("INSERT", "UPDATE", "DELETE")):
            connection.info["wrote"] = " ".join(statement.split()[:3])

    def on_commit(connection):
        if statement := connection.info.pop("wrote", None):
            reach(f"commit of {statement}")

    sys.addaudithook(on_audit)
    sql.event.listen(sql.Engine, "before_cursor_execute", on_statement)
    sql.event.listen(sql.Engine, "commit", on_commit)
