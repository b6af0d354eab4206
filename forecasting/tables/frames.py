"""Tables whose cells have types: DataFrames, Arrow tables and Parquet files."""

from pathlib import Path
from typing import Protocol

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.tables.limits import check_bytes, check_rows
from rollcast.forecasting.tables.table import Column, Table, header_names


class ArrowStream(Protocol):
    """The interface through which Polars, PyArrow and DuckDB hand over a table."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Frame = pd.DataFrame | pd.Series | ArrowStream


def read_parquet(path: Path) -> Table:
    try:
        footer = pyarrow.parquet.read_metadata(path)
        check_rows(footer.num_rows, path.name)
        groups = map(footer.row_group, range(footer.num_row_groups))
        chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        # A run of equal values takes no room in the file, and eight bytes each in memory.
        size = sum(max(chunk.total_uncompressed_size, 8 * chunk.num_values) for chunk in chunks)
        check_bytes(size, path.name)
        # Text that repeats is stored once, so it is measured before it is spelled out.
        plain = {chunk.path_in_schema for chunk in chunks if not chunk.has_dictionary_page}
        coded = [name for name in footer.schema.to_arrow_schema().names if name not in plain]
        with pyarrow.parquet.ParquetFile(path, read_dictionary=coded) as file:
            cells = file.read()
        check_bytes(sum(_unpacked_size(part) for c in cells for part in c.chunks), path.name)
        return read_frame(cells, path.name)
    except pa.ArrowException as error:
        raise Refusal(
            f"{path.name} cannot be read as Parquet ({error}). Export it again."
        ) from None


def read_frame(frame: Frame, name: str) -> Table:
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    elif not isinstance(frame, pd.DataFrame):
        frame = _through_arrow(frame)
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


def _through_arrow(stream: ArrowStream) -> pd.DataFrame:
    try:
        cells = pa.RecordBatchReader.from_stream(stream).read_all()
    except (TypeError, pa.ArrowInvalid):
        raise Refusal(
            f"The data is a {type(stream).__name__}, which is not a table. "
            "Give a path, or a pandas, Polars or Arrow table."
        ) from None
    frame: pd.DataFrame = cells.to_pandas(date_as_object=False)
    return frame


def _unpacked_size(cells: pa.Array) -> int:
    if not pa.types.is_dictionary(cells.type) or pa.types.is_primitive(cells.type.value_type):
        return int(cells.nbytes)
    lengths = pc.binary_length(cells.dictionary).take(cells.indices)
    return int(pc.sum(lengths, min_count=0).as_py() + cells.indices.nbytes)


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
        codes = series.cat.codes.to_numpy()
        return _cells(series.cat.categories.to_series()).take(pa.array(codes, mask=codes < 0))
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        series = series.dt.tz_localize(None)
    cells = pa.array(
        series.astype("str") if series.dtype.kind in "Ocm" else series, from_pandas=True
    )
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
