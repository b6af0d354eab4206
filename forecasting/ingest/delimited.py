"""Tables in text: CSV, TSV and their relatives."""

import codecs
import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest.header import TOP_ROWS, find_header
from rollcast.forecasting.ingest.numbers import is_number
from rollcast.forecasting.ingest.table import Column, Table, tidied
from rollcast.forecasting.settings.data import DataSettings

# In a tie the comma loses, because it is also found inside numbers.
_SEPARATORS = "\t;|,"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK_BYTES = 1 << 22


def read_delimited(raw: bytes, name: str, settings: DataSettings) -> Table:
    data, decoding = _as_utf8(raw, name, settings.encoding)
    try:
        return _split(data, name, settings, decoding)
    except (csv.Error, pa.ArrowInvalid):
        raise Refusal(
            f"{name} cannot be split into rows and columns. "
            "Check that it is a table, and that every opening quote is closed."
        ) from None


def _as_utf8(raw: bytes, name: str, encoding: str | None) -> tuple[bytes, tuple[Finding, ...]]:
    findings: tuple[Finding, ...] = ()
    if encoding is None:
        if raw.isascii():
            return raw, findings
        # The first that fits wins, because the library's scores take some UTF-8 for cp1252.
        matches = charset_normalizer.from_bytes(raw, cp_isolation=_ENCODINGS, threshold=math.inf)
        encoding = min((m.encoding for m in matches), key=_ENCODINGS.index, default=None)
        if encoding is None:
            raise Refusal(f"{name} is not UTF-8, UTF-16 or Windows-1252 text. Give --encoding.")
        if encoding == "cp1252":
            message = f"Read 1 file, {name}, as Windows-1252. If names look wrong, give --encoding."
            findings = (Finding("encoding", 1, message),)
    try:
        return raw.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), findings
    except UnicodeError:
        raise Refusal(f"{name} is not {encoding} text. Give another --encoding.") from None


def _records(data: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the number of its last line."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, record) for record in reader if record)


def _top(data: bytes, separator: str) -> list[tuple[int, list[str]]]:
    filled = (item for item in _records(data, separator) if tidied("".join(item[1])))
    return list(islice(filled, TOP_ROWS))


def _rows_alike(data: bytes, separator: str) -> int:
    """How many of the top rows this separator splits into the same number of columns."""
    try:
        widths = Counter(len(record) for _, record in _top(data, separator))
    except csv.Error:
        return 0
    alike = max((count for width, count in widths.items() if width > 1), default=0)
    return alike if alike > 1 or widths[1] < 2 else 0


def _split(data: bytes, name: str, settings: DataSettings, notes: tuple[Finding, ...]) -> Table:
    # csv.Sniffer is misled by title rows and by decimal commas.
    alike = {separator: _rows_alike(data, separator) for separator in _SEPARATORS}
    separator = max(alike, key=alike.__getitem__)
    if not alike[separator]:
        separator = " " if _rows_alike(data, " ") else ","
    if settings.decimal == "comma" and all(is_number(",".join(r)) for _, r in _top(data, ",")[1:]):
        separator = ";"
    if not (top := _top(data, separator)):
        return Table(name, [], lambda row: name)
    header = find_header([record for _, record in top], settings, name)
    above = top[header.body - 1][0] if header.body else 0
    ends = islice(re.finditer(rb"\r\n?|\n|\Z", data), above)
    start = max((end.end() for end in ends), default=0)
    usual = Counter(len(record) for _, record in top[header.body :]).most_common(1)
    named = max(i for i, text in enumerate(header.names, 1) if text != f"column {i}" or i == 1)
    width = max(named, usual[0][0] if usual else 0)
    labels = header.names[:width]
    if not usual:
        return Table(name, [], lambda row: name)

    quoted = b'"' in data
    body = pa.py_buffer(data).slice(start)
    if quoted and re.search(f'[{separator}] +"'.encode(), data[start : start + 10_000]):
        # Arrow takes a quote after a space for an ordinary character.
        body = pa.py_buffer(_without_padding(data[start:], separator))
    ragged: list[str] = []
    cells = _regular_rows(body, separator, width, quoted, ragged)
    regular = len(cells)
    extra = sorted(record for text in ragged for _, record in _records(text.encode(), separator))

    def place(row: int) -> str:
        records = (item for item in _records(data, separator) if item[0] > above)
        if row < regular:
            lines = islice((line for line, record in records if len(record) == width), row, None)
        else:
            lines = islice((line for line, record in records if record == extra[row - regular]), 1)
        return next((f"{name} line {line}" for line in lines), name)

    for row, record in enumerate(extra, regular):
        if tidied("".join(record[width:])):
            raise Refusal(
                f"{place(row)} has {len(record)} fields where the table has {width}. "
                f"Put quotes around any text or number that contains {separator!r}."
            )
    if extra:
        padded = [[*record, *[""] * width][:width] for record in extra]
        arrays = [
            pa.array([c or None for c in texts], pa.string()) for texts in zip(*padded, strict=True)
        ]
        cells = pa.concat_tables([cells, pa.table(arrays, schema=cells.schema)])
    if quoted:
        _check_quotes_close(cells, regular, name, separator)
    columns = [Column(*pair, escaped=True) for pair in zip(labels, cells.columns, strict=True)]
    return Table(name, columns, place, separator, notes + header.findings)


def _without_padding(data: bytes, separator: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(r for _, r in _records(data, separator))
    return text.getvalue().encode()


def _regular_rows(
    body: pa.Buffer, separator: str, width: int, quoted: bool, ragged: list[str]
) -> pa.Table:
    """The rows that have `width` fields, as text. The others are added to `ragged`."""

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row.text)
        return "skip"

    positions = [str(position) for position in range(width)]
    return pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(column_names=positions, block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=quoted, invalid_row_handler=set_aside
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(positions, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )


def _check_quotes_close(cells: pa.Table, regular: int, name: str, separator: str) -> None:
    """A quote that is never closed swallows the rest of the file into one cell."""
    for column in cells.slice(max(regular - 1, 0)).columns:
        for text in filter(None, column.to_pylist()):
            first, *rest = text.splitlines()
            if rest and all(
                line.count(separator) >= cells.num_columns - 1 for line in rest if line
            ):
                raise Refusal(
                    f"{name} has a quote that is not closed, at {first[:60]!r}. Close it."
                )
