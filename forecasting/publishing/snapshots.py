"""The data that a run used, as a tidy Parquet table that says how to read itself."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from rollcast.forecasting.errors import Refusal, check_format
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.ingest.tidy import tidy_settings, tidy_table
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks
from rollcast.forecasting.publishing.records import FORMAT_VERSION, Damaged, flush
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.formats import replacing

BLOCK_ROWS = 1_000_000
_ATTRIBUTE = "rollcast"


def save_snapshot(panel: Panel, file: Path, sources: Sequence[Path]) -> None:
    """Files are named by their content, so writing one again can only mend it."""
    head = tidy_table(panel.take(slice(1)))
    head.attrs[_ATTRIBUTE] = {"format_version": FORMAT_VERSION, "settings": tidy_settings(panel)}
    schema = pyarrow.parquet.read_schema(pa.BufferReader(head.to_parquet(index=False)))
    file.parent.mkdir(exist_ok=True)
    with replacing(file, sources) as draft, pyarrow.parquet.ParquetWriter(draft, schema) as writer:
        for rows in chunks(len(panel), max(BLOCK_ROWS // panel.length, 1)):
            block = tidy_table(panel.take(rows))
            writer.write_table(pa.Table.from_pandas(block, schema, preserve_index=False))
    flush(file)


def load_snapshot(file: Path) -> Panel:
    try:
        # Keys stay coded: spelled out, they are the largest part of the table.
        table = pd.read_parquet(file, read_dictionary=pyarrow.parquet.read_schema(file).names)
        pa.default_memory_pool().release_unused()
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
