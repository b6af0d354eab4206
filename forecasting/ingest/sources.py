"""From files, a query or a DataFrame to one table."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import PurePath

import pyarrow as pa

from rollcast.forecasting.errors import Failure, Refusal
from rollcast.forecasting.ingest.drops import stack_drops
from rollcast.forecasting.ingest.fetching import read_file, wanted_columns
from rollcast.forecasting.ingest.listing import PARQUET, SourceFile, files_at
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables import limits
from rollcast.forecasting.tables.frames import Frame, read_frame
from rollcast.forecasting.tables.table import Table

READS = 3
DOWNLOADS_AT_ONCE = 16


class NoRows(Refusal):
    """The source is there, and holds no rows."""


def read_source(settings: DataSettings, frame: Frame | None = None) -> Table:
    """Read `frame`, or else the query or the files that the settings name."""
    if frame is not None:
        return _with_rows(read_frame(frame, "DataFrame"))
    if settings.query is not None:
        from rollcast.forecasting.tables.database import read_query

        frame = read_query(settings.query, settings.source_env)
        return _with_rows(read_frame(frame, "SQL result"))
    if not settings.data:
        raise Refusal("No data is named. Give a file, or a query in the settings.")
    try:
        return _read_unchanged(settings.data, settings)
    except OSError as error:
        raise Refusal(
            f"{error.filename or settings.data} cannot be read: {error.strerror or error}."
        ) from None


def _read_unchanged(source: str, settings: DataSettings) -> Table:
    """Files that change meanwhile are read again, whatever came of reading them."""
    files = files_at(source)
    for _ in range(READS):
        try:
            table = _read_files(files, PurePath(source).name, settings)
        except (Refusal, Failure, OSError):
            if (now := files_at(source)) == files:
                raise
        else:
            if (now := files_at(source)) == files:
                return table
        files = now
    raise Failure(f"{source} is still being written. Run again once it is whole.")


def _read_files(files: list[SourceFile], name: str, settings: DataSettings) -> Table:
    whole = (f for f in files if f.suffix not in PARQUET or not wanted_columns(f, settings))
    limits.check_bytes(sum(file.stamp.size for file in whole), name)
    tables, size = [], 0
    with ThreadPoolExecutor(DOWNLOADS_AT_ONCE if files[0].store else pa.cpu_count()) as pool:
        for table, its_size in pool.map(lambda file: read_file(file, settings), files):
            limits.check_bytes(size := size + its_size, name)
            tables.append(table)
    # A job that writes in parallel leaves parts with columns and no rows.
    parts = [t for t, f in zip(tables, files, strict=True) if len(t) or not f.is_part]
    tables = [_with_rows(table) for table in parts or tables]
    return tables[0] if len(tables) == 1 else stack_drops(tables, name, settings)


def _with_rows(table: Table) -> Table:
    if not len(table):
        raise NoRows(f"{table.name} is empty: it has no rows of data. Check how it was exported.")
    limits.check_rows(len(table), table.name)
    kept = [c for c in table.columns if not re.fullmatch(r"column \d+", c.name) or c.sample]
    return replace(table, columns=kept or table.columns)
