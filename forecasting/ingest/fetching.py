"""From one file, on this machine or in a bucket, to its table."""

from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest.listing import CODECS, PARQUET, WORKBOOKS, SourceFile
from rollcast.forecasting.ingest.units import measured_in
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables import limits
from rollcast.forecasting.tables.buckets import reaching
from rollcast.forecasting.tables.delimited import read_delimited
from rollcast.forecasting.tables.parquet import read_parquet, unpacked_size
from rollcast.forecasting.tables.table import Column, Table, folded
from rollcast.forecasting.tables.workbook import read_workbook

# Below this, one request for the whole object is quicker than one for each column.
WHOLE_OBJECT_BYTES = 8_000_000


def read_file(file: SourceFile, settings: DataSettings) -> tuple[Table, int]:
    """The table, with the file's partitions as columns, and the bytes of Parquet once unpacked."""
    table = _fetch_and_read(file, settings)
    size = sum(unpacked_size(column.cells) for column in table.columns) if file.is_part else 0
    present = {folded(column.name) for column in table.columns}
    partitions = [
        _constant(key, text, len(table))
        for key, text in file.partition_values.items()
        if folded(key) not in present
    ]
    return replace(table, columns=[*partitions, *table.columns]), size


def content_of(file: SourceFile) -> bytes:
    if file.store is None:
        return Path(file.place).read_bytes()
    with reaching(str(file.place)):
        return bytes(file.store.cat_file(file.place))


def wanted_columns(file: SourceFile, settings: DataSettings) -> set[str]:
    """Empty for all. Before rows are added up, any column may show a subtotal or a repeat."""
    if settings.time is None or settings.keys is None or settings.value is None:
        return set()
    if settings.aggregate in ("sum", "count") and not settings.verbatim:
        return set()
    named = [*settings.time, *settings.keys, settings.value, *settings.side_columns]
    return set(map(folded, named)) - set(map(folded, file.partition_values))


def _constant(name: str, text: str, length: int) -> Column:
    cells = pa.DictionaryArray.from_arrays(np.zeros(length, np.int32), [text], safe=False)
    return Column(name, pa.chunked_array([cells]))


def _fetch_and_read(file: SourceFile, settings: DataSettings) -> Table:
    if not file.stamp.size:
        return Table.empty(file.name)
    if file.store is None:
        return _read_local(Path(file.place), file, settings)
    url, wanted = str(file.place), wanted_columns(file, settings)
    if wanted and file.suffix in PARQUET and file.stamp.size > WHOLE_OBJECT_BYTES:
        with reaching(url), file.store.open(url, cache_type="none") as stream:
            return read_parquet(stream, file.name, wanted, also=measured_in)
    with TemporaryDirectory() as folder:
        (copy := Path(folder) / PurePosixPath(url).name).write_bytes(content_of(file))
        return _read_local(copy, file, settings)


def _read_local(path: Path, file: SourceFile, settings: DataSettings) -> Table:
    suffix = file.suffix
    if suffix in WORKBOOKS:
        return read_workbook(path, settings)
    if suffix in PARQUET or (not suffix and _starts_like_parquet(path)):
        return read_parquet(path, file.name, wanted_columns(file, settings), also=measured_in)
    if suffix == ".zip":
        raise Refusal(f"{path.name} is a zip archive. Unpack it, and name the file or its folder.")
    raw = _unpacked(path, CODECS[suffix]) if suffix in CODECS else path.read_bytes()
    return read_delimited(raw, file.name, settings)


def _starts_like_parquet(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(4) == b"PAR1"


def _unpacked(path: Path, codec: str) -> bytes:
    blocks: list[bytes] = []
    with pa.input_stream(path, compression=codec) as stream:
        while block := stream.read(1 << 24):
            blocks.append(block)
            limits.check_bytes(sum(map(len, blocks)), path.name)
    return b"".join(blocks)
