"""From a file, a folder, a query or a DataFrame to one table."""

import glob
import re
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.drops import stack_drops
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables import limits
from rollcast.forecasting.tables.delimited import read_delimited
from rollcast.forecasting.tables.frames import Frame, read_frame, read_parquet
from rollcast.forecasting.tables.table import Table
from rollcast.forecasting.tables.workbook import read_workbook

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_IN_FOLDERS = (".csv", ".tsv", ".txt", *_CODECS, *_PARQUET, *_WORKBOOKS)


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
    path = Path(settings.data).expanduser()
    try:
        files = files_at(path)
        limits.check_bytes(sum(file.stat().st_size for file in files), path.name)
        tables = [_with_rows(_read_file(file, settings)) for file in files]
    except OSError as error:
        raise Refusal(
            f"{error.filename or path} cannot be read: {error.strerror or error}."
        ) from None
    return tables[0] if len(tables) == 1 else stack_drops(tables, path.name, settings)


def files_at(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if path.is_dir():
        found = [file for file in path.iterdir() if file.suffix.lower() in _IN_FOLDERS]
    else:
        # The folders above a pattern may have brackets in their names.
        root = next((parent for parent in path.parents if parent.is_dir()), Path())
        matches = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
        found = [root / match for match in matches]
    # Excel keeps a lock file named ~$... beside an open workbook.
    files = [file for file in found if file.is_file() and not file.name.startswith((".", "~$"))]
    if not files:
        problem = "holds no CSV, Parquet or Excel file" if path.is_dir() else "does not exist"
        raise Refusal(f"{path} {problem}. Check the path.")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), str(file)))


def _read_file(path: Path, settings: DataSettings) -> Table:
    suffix = path.suffix.lower()
    if not path.stat().st_size:
        return Table.empty(path.name)
    if suffix in _WORKBOOKS:
        return read_workbook(path, settings)
    if suffix in _PARQUET:
        return read_parquet(path)
    if suffix == ".zip":
        raise Refusal(f"{path.name} is a zip archive. Unpack it, and name the file or its folder.")
    raw = _unpacked(path, _CODECS[suffix]) if suffix in _CODECS else path.read_bytes()
    return read_delimited(raw, path.name, settings)


def _unpacked(path: Path, codec: str) -> bytes:
    blocks: list[bytes] = []
    with pa.input_stream(path, compression=codec) as stream:
        while block := stream.read(1 << 24):
            blocks.append(block)
            limits.check_bytes(sum(map(len, blocks)), path.name)
    return b"".join(blocks)


def _with_rows(table: Table) -> Table:
    if not len(table):
        raise NoRows(f"{table.name} is empty: it has no rows of data. Check how it was exported.")
    limits.check_rows(len(table), table.name)
    kept = [c for c in table.columns if not re.fullmatch(r"column \d+", c.name) or c.sample]
    return replace(table, columns=kept or table.columns)
