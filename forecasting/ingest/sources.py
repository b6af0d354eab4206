"""From a file, a folder, a query or a DataFrame to one table."""

import glob
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.drops import stack_drops
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables import limits
from rollcast.forecasting.tables.delimited import read_delimited
from rollcast.forecasting.tables.table import Column, Table, header_names
from rollcast.forecasting.tables.workbook import read_workbook

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_PARQUET = (".parquet", ".pq")
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_IN_FOLDERS = (".csv", ".tsv", ".txt", *_CODECS, *_PARQUET, *_WORKBOOKS)


class NoRows(Refusal):
    """The source is there, and holds no rows."""


def read_source(settings: DataSettings, frame: pd.DataFrame | pd.Series | None = None) -> Table:
    """Read `frame`, or else the query or the files that the settings name."""
    if frame is not None:
        return _with_rows(_from_frame(frame, "DataFrame"))
    if settings.query is not None:
        from rollcast.forecasting.tables.database import read_query

        frame = read_query(settings.query, settings.source_env)
        return _with_rows(_from_frame(frame, "SQL result"))
    if not settings.data:
        raise Refusal("No data is named. Give a file, or a query in the settings.")
    path = Path(settings.data).expanduser()
    try:
        files = _files(path)
        limits.check_bytes(sum(file.stat().st_size for file in files), path.name)
        tables = [_with_rows(_read_file(file, settings)) for file in files]
    except OSError as error:
        raise Refusal(
            f"{error.filename or path} cannot be read: {error.strerror or error}."
        ) from None
    return tables[0] if len(tables) == 1 else stack_drops(tables, path.name, settings)


def _files(path: Path) -> list[Path]:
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
        return _read_parquet(path)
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


def _read_parquet(path: Path) -> Table:
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            limits.check_rows(file.metadata.num_rows, path.name)
            return _from_frame(file.read().to_pandas(date_as_object=False), path.name)
    except pa.ArrowException as error:
        raise Refusal(
            f"{path.name} cannot be read as Parquet ({error}). Export it again."
        ) from None


def _from_frame(frame: pd.DataFrame | pd.Series, name: str) -> Table:
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    parts = [
        (level.name, level.to_series())
        for level in levels
        if not _counts_rows(level) and level.name not in frame
    ]
    parts += list(frame.items())
    texts = [_header_parts(label) for label, _ in parts]
    repeats = len({tuple(text[-1:]) for text in texts}) < len(texts)
    labels = header_names([" ".join(text if repeats else text[-1:]) for text in texts])
    columns = [Column(label, _cells(part)) for label, (_, part) in zip(labels, parts, strict=True)]
    return Table(name, columns, lambda row: f"{name} row {row + 1}")


def _counts_rows(level: pd.Index) -> bool:
    """An unnamed index of whole numbers does, unless they are years."""
    if level.name is not None or level.dtype.kind not in "iu":
        return False
    return not (len(level) and level.min() > 1800 and level.max() < 2100)


def _header_parts(label: object) -> list[str]:
    levels = label if isinstance(label, tuple) else (label,)
    return [str(level) for level in levels if level not in (None, "")]


def _cells(series: pd.Series) -> pa.ChunkedArray:
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = pd.Series(np.asarray(series))
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        series = series.dt.tz_localize(None)
    cells = pa.array(
        series.astype("str") if series.dtype.kind in "Ocm" else series, from_pandas=True
    )
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _with_rows(table: Table) -> Table:
    if not len(table):
        raise NoRows(f"{table.name} is empty: it has no rows of data. Check how it was exported.")
    limits.check_rows(len(table), table.name)
    kept = [c for c in table.columns if not re.fullmatch(r"column \d+", c.name) or c.sample]
    return replace(table, columns=kept or table.columns)
