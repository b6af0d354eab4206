"""Decompose the whole history for people to read. No model sees the result."""

from pathlib import Path
from tempfile import TemporaryDirectory

from rollcast.forecasting import decomposition
from rollcast.forecasting.runs.staging import Run
from rollcast.forecasting.tables.formats import write_table
from rollcast.forecasting.tables.permissions import limit_readers
from rollcast.tasks.stage import stage
from rollcast.tasks.track import client_of


@stage
def decompose(run: Run) -> decomposition.Decomposition:
    components = decomposition.decompose(run.inputs.panel)
    with TemporaryDirectory() as folder:
        components.plot().savefig(Path(folder) / "decomposition.png")
        write_table(components.table, Path(folder) / "decomposition.parquet")
        for file in Path(folder).iterdir():
            limit_readers(file, run.inputs.data_files)
        client_of(run.request).log_artifacts(run.mlflow_id, folder)
    return components
