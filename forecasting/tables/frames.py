"""Tables whose cells have types: DataFrames and Arrow tables."""

from typing import Protocol, TypeAlias

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.tables.table import Column, Table, header_names


class ArrowStream(Protocol):
    """The interface through which Polars, PyArrow and DuckDB hand over a table."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


Frame: TypeAlias = pd.DataFrame | pd.Series | ArrowStream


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
        indices = pa.array(codes, pa.int32(), mask=codes < 0)
        entries = _cells(series.cat.categories.to_series())
        if not Column("", entries).is_text:
            return entries.take(indices)
        return pa.chunked_array([pa.DictionaryArray.from_arrays(indices, entries.combine_chunks())])
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.start_time
    if isinstance(series.dtype, pd.DatetimeTZDtype):
        series = series.dt.tz_localize(None)
    cells = pa.array(
        series.astype("str") if series.dtype.kind in "Ocm" else series, from_pandas=True
    )
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
