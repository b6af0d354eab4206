"""A study in MLflow: a parent run with its tables and figures, and a child run for each setting."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from mlflow import MlflowClient
from mlflow.entities import Run

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.tables.formats import check_outside_publications, write_table
from rollcast.tasks import tracking_runs
from rollcast.tasks.tracking_store import experiment_id, open_store

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Study:
    client: MlflowClient
    run: Run
    folder: Path

    def log_run(self, name: str, *, params: Mapping[str, Any], metrics: Mapping[str, Any]) -> None:
        """One child run. A metric that is a mapping is a curve by step."""
        child = tracking_runs.start_child(
            self.client, self.run, name, options=params, figures=metrics
        )
        self.client.set_terminated(child)

    def save_table(self, name: str, table: pd.DataFrame) -> None:
        path = self.folder / f"{name}.csv"
        write_table(table, path)
        self.client.log_artifact(self.run.info.run_id, str(path))

    def save_figure(self, name: str, figure: "Figure") -> None:
        path = self.folder / f"{name}.png"
        figure.savefig(path, dpi=110)
        self.client.log_artifact(self.run.info.run_id, str(path))


@contextmanager
def tracked_study(
    name: str, files: Sequence[Path], *, workspace: Path, params: Mapping[str, Any]
) -> Iterator[Study]:
    """The folder holds the latest files. MLflow keeps those of every run."""
    folder = workspace / "studies" / name
    check_outside_publications(folder)
    for file in files:
        if file.resolve().parent == folder.resolve():
            raise Refusal(f"The study writes over the files in {folder}. Move {file.name} out.")
    folder.mkdir(parents=True, exist_ok=True)
    client = open_store(workspace)
    experiment = experiment_id(client, workspace, f"study-{name}")
    run = client.create_run(experiment, run_name=name)
    status = "FAILED"
    try:
        client.log_batch(run.info.run_id, params=tracking_runs.params(params))
        yield Study(client, run, folder)
        status = "FINISHED"
    finally:
        client.set_terminated(run.info.run_id, status)
