"""Parquet files, of which only the wanted columns are loaded."""

from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.tables.frames import read_frame
from rollcast.forecasting.tables.limits import check_bytes, check_rows
from rollcast.forecasting.tables.table import Column, Table, folded, header_names, text_column

_TEXT = (pa.string(), pa.large_string())


def read_parquet(
    source: Path | BinaryIO, name: str, wanted: Collection[str], *, also: Callable[[Column], object]
) -> Table:
    """Every column, unless the file has all that are `wanted`. Text may stay a dictionary.

    `also` chooses further columns of text, each by its name and its least and greatest cells.
    """
    try:
        footer = pyarrow.parquet.read_metadata(source)
        check_rows(footer.num_rows, name)
        groups = map(footer.row_group, range(footer.num_row_groups))
        chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        names = footer.schema.to_arrow_schema().names
        chosen = _chosen(names, chunks, wanted, also)
        chunks = [chunk for chunk in chunks if chosen is None or chunk.path_in_schema in chosen]
        # A run of equal values takes no room in the file, and eight bytes each in memory.
        check_bytes(sum(max(c.total_uncompressed_size, 8 * c.num_values) for c in chunks), name)
        # Text that repeats is stored once, so it is measured before it is spelled out.
        plain = {chunk.path_in_schema for chunk in chunks if not chunk.has_dictionary_page}
        if chosen is not None:
            # Keys that seldom repeat within a file are read much faster as they are.
            varied = (c for c in chunks if c.total_uncompressed_size > 8 * c.num_values)
            plain |= {chunk.path_in_schema for chunk in varied}
        coded = [label for label in names if label not in plain]
        with pyarrow.parquet.ParquetFile(source, metadata=footer, read_dictionary=coded) as file:
            cells = file.read(chosen, use_threads=isinstance(source, Path))
        check_bytes(sum(map(unpacked_size, cells)), name)
    except pa.ArrowException as error:
        raise Refusal(f"{name} cannot be read as Parquet ({error}). Export it again.") from None
    if _needs_pandas(cells.schema):
        return read_frame(cells, name)
    columns = map(Column, header_names(cells.column_names), map(_as_cells, cells))
    return Table(name, list(columns), lambda row: f"{name} row {row + 1}")


def unpacked_size(cells: pa.ChunkedArray) -> int:
    if not pa.types.is_dictionary(cells.type) or pa.types.is_primitive(cells.type.value_type):
        return int(cells.nbytes)
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in cells.chunks)
    return 4 * len(cells) + sum(pc.sum(part, min_count=0).as_py() for part in lengths)


def _chosen(
    names: list[str],
    chunks: list[pyarrow.parquet.ColumnChunkMetaData],
    wanted: Collection[str],
    also: Callable[[Column], object],
) -> list[str] | None:
    sought = set(map(folded, wanted))
    if not sought or not sought <= set(map(folded, names)):
        return None
    extremes: dict[str, list[str]] = defaultdict(list)
    for chunk in chunks:
        known = chunk.statistics
        if known and known.has_min_max and known.logical_type.type == "STRING":
            extremes[chunk.path_in_schema] += [known.min, known.max]
    return [
        label
        for label in names
        if folded(label) in sought
        or (label in extremes and also(text_column(label, extremes[label])))
    ]


def _needs_pandas(schema: pa.Schema) -> bool:
    """For an index, headers of several rows, time zones, periods and nested types."""
    saved = schema.pandas_metadata or {}
    indexed = any(
        index in schema.names if isinstance(index, str) else index["name"] or index["start"]
        for index in saved.get("index_columns", ())
    )
    extended = any(b"ARROW:extension:name" in (field.metadata or {}) for field in schema)
    nested = len(saved.get("column_indexes", ())) > 1
    return indexed or extended or nested or not all(map(_is_simple, schema.types))


def _is_simple(kind: pa.DataType) -> bool:
    if pa.types.is_timestamp(kind):
        return kind.tz is None
    numbers = pa.types.is_integer(kind) or pa.types.is_decimal(kind)
    others = (*_TEXT, pa.float32(), pa.float64(), pa.date32(), pa.bool_())
    return numbers or kind in others or (pa.types.is_dictionary(kind) and kind.value_type in _TEXT)


def _as_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(cells.type):
        # Narrow codes would overflow when files with different texts are joined.
        return cells.cast(pa.dictionary(pa.int32(), cells.type.value_type))
    if pa.types.is_decimal(cells.type):
        # Arrow's own cast to a float can be off in the last digit.
        return cells.cast(pa.string())
    if pa.types.is_floating(cells.type) and pc.any(blank := pc.is_nan(cells)).as_py():
        return pc.if_else(blank, None, cells)
    return cells
