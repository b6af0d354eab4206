"""The data that a run used, as a tidy Parquet table that says how to read itself."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rollcast.forecasting.errors import Refusal, check_format
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.ingest.tidy import tidy_settings, tidy_table
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.publishing.records import FORMAT_VERSION, Damaged, flush
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.formats import write_table

_ATTRIBUTE = "rollcast"


def save_snapshot(panel: Panel, file: Path, sources: Sequence[Path]) -> None:
    """Files are named by their content, so writing one again can only mend it."""
    table = tidy_table(panel)
    table.attrs[_ATTRIBUTE] = {"format_version": FORMAT_VERSION, "settings": tidy_settings(panel)}
    file.parent.mkdir(exist_ok=True)
    write_table(table, file, copy_of=sources)
    flush(file)
    del table
    pa.default_memory_pool().release_unused()


def load_snapshot(file: Path) -> Panel:
    try:
        table = pd.read_parquet(file)
    except (OSError, ValueError):
        table = pd.DataFrame()
    if (settings := snapshot_settings(table)) is not None:
        with suppress(Refusal):
            return ingest(settings, table).panel
    raise Damaged(f"{file} is missing or damaged.")


def snapshot_settings(table: pd.DataFrame) -> DataSettings | None:
    """How to read a table that came from a snapshot. None for any other table."""
    if (note := table.attrs.get(_ATTRIBUTE)) is None:
        return None
    check_format(note["format_version"], FORMAT_VERSION, "The snapshot")
    return DataSettings(**note["settings"])
