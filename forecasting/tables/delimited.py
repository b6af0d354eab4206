"""Tables in text: CSV, TSV and their relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv
from bs4 import UnicodeDammit

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.tables.header import TOP_ROWS, find_header
from rollcast.forecasting.tables.labels import is_period
from rollcast.forecasting.tables.table import Column, Table, tidied
from rollcast.forecasting.tables.unsettled import Unsettled

# In a tie the comma loses, because it is also found inside numbers.
_SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": " "}
_SAMPLE_BYTES = 500_000
_BLOCK_BYTES = 1 << 22


def read_delimited(raw: bytes, name: str, settings: DataSettings) -> Table:
    data, encoding = _as_utf8(raw, name, settings.encoding)
    try:
        separator = _SEPARATORS[settings.separator] if settings.separator else _separator(data)
        table = _split(data, separator, name, settings)
    except (csv.Error, pa.ArrowInvalid):
        raise Unsettled(
            f"{name} cannot be split into rows and columns.",
            "Check that it is a table and that every opening quote is closed, or give --encoding.",
        ) from None
    if encoding == "cp1252" and not settings.encoding:
        message = f"Read 1 file, {name}, as Windows-1252. If names look wrong, give --encoding."
        return table.noting(Finding("encoding", 1, message, {"file": name}))
    return table


def _as_utf8(raw: bytes, name: str, given: str | None) -> tuple[bytes, str | None]:
    """The text and its encoding. A byte order mark speaks for itself; a guess is refused."""
    allowed = [given.lower()] if given else ["utf-8", "cp1252"]
    text = UnicodeDammit(raw, user_encodings=allowed)
    guessed = text.original_encoding not in (*allowed, text.detector.sniffed_encoding)
    if guessed or text.contains_replacement_characters:
        expected = given or "UTF-8, UTF-16 or Windows-1252"
        raise Unsettled(f"{name} is not {expected} text.", "Name its encoding with --encoding.")
    return str(text.unicode_markup).encode(), text.original_encoding


def _separator(data: bytes) -> str:
    """Judged on the middle lines, away from titles and footers, and outside quotes."""
    text = re.sub(r'"[^"]*"|[\'"]| +(?= )', "", data[:_SAMPLE_BYTES].decode(errors="ignore"))
    lines = [line.strip(" ") for line in text.splitlines() if line.strip()]
    half, reach = len(lines) // 2, len(lines) // 8
    middle = lines[half - reach : half + reach + 1]
    # A title between sections has no separator, and would outvote it.
    split = [line for line in lines if re.search(r"[\t;|,]", line)]
    if 2 * len(split) > len(lines):
        middle = [*filter(set(split).__contains__, middle)] or [split[len(split) // 2]]
    sniffer = csv.Sniffer()
    sniffer.preferred = [*_SEPARATORS.values()]
    try:
        sample = "\n".join(middle[:: len(middle) // 20 + 1])
        return sniffer.sniff(sample, "".join(sniffer.preferred)).delimiter
    except csv.Error:
        return ","


def _records(data: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the number of its last line."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, record) for record in reader if record)


def _top(data: bytes, separator: str) -> list[tuple[int, list[str]]]:
    filled = (item for item in _records(data, separator) if tidied("".join(item[1])))
    # Between spaces, the mark before a commented header would count as a column.
    return [
        (line, record[1:] if separator == " " and record[0] == "#" and record[1:] else record)
        for line, record in islice(filled, TOP_ROWS)
    ]


def _split(data: bytes, separator: str, name: str, settings: DataSettings) -> Table:
    if not (top := _top(data, separator)):
        return Table.empty(name)
    header = find_header([record for _, record in top], settings, name)
    if not (widths := Counter(len(record) for _, record in top[header.body :])):
        return Table.empty(name)
    named = max(i for i, text in enumerate(header.names, 1) if text != f"column {i}" or i == 1)
    width = max(named, widths.most_common(1)[0][0])
    above = top[header.body - 1][0] if header.body else 0
    ends = islice(re.finditer(rb"\r\n?|\n|\Z", data), above)
    start = max((end.end() for end in ends), default=0)

    def place(row: int) -> str:
        lines = (line for line, _ in _records(data, separator) if line > above)
        return next((f"{name} line {line}" for line in islice(lines, row, None)), name)

    def check_fits(record: list[str], room: int, where: Callable[[], str]) -> None:
        if tidied("".join(record[room:])):
            raise Unsettled(
                f"{where()} has {len(record)} fields where the table has {room}.",
                "Name every column, put quotes around any text or number that contains "
                f"{separator!r}, or give another --separator.",
            )

    # A lone name above dates and numbers is a title.
    if header.row is not None and (named > 1 or not is_period(top[header.body][1][0])):
        for line, record in top[header.body :]:
            check_fits(record, len(top[header.row][1]), partial("{} line {}".format, name, line))

    quoted = b'"' in data
    body = pa.py_buffer(data).slice(start)
    if re.search(f'[{separator}] +"'.encode(), data[start : start + 10_000]):
        # Arrow takes a quote after a space for an ordinary character.
        body = pa.py_buffer(_without_padding(data[start:], separator))
    cells, ragged = _regular_rows(body, separator, width, quoted=quoted, threads=True)
    if ragged:
        # Arrow numbers the rows only when it reads on one thread.
        cells, ragged = _regular_rows(body, separator, width, quoted=quoted, threads=False)
        records = {r.number - 1: next(_records(r.text.encode(), separator))[1] for r in ragged}
        for row, record in records.items():
            check_fits(record, width, partial(place, row))
        cells = _with_ragged(cells, records)
    if quoted:
        _check_quotes_close(cells, name, separator)
    pairs = zip(header.names[:width], cells.columns, strict=True)
    columns = [Column(*pair, escaped=True) for pair in pairs]
    return Table(name, columns, place, separator, header.findings, header.title)


def _with_ragged(cells: pa.Table, records: dict[int, list[str]]) -> pa.Table:
    """Put short rows back in their places, padded with empty cells."""
    width = cells.num_columns
    padded = [[*record, *[""] * width][:width] for record in records.values()]
    arrays = [pa.array([c or None for c in t], pa.string()) for t in zip(*padded, strict=True)]
    places = np.delete(np.arange(len(cells) + len(records)), list(records))
    both = pa.concat_tables([cells, pa.table(arrays, schema=cells.schema)])
    return both.take(np.argsort(np.append(places, list(records)), kind="stable"))


def _without_padding(data: bytes, separator: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(r for _, r in _records(data, separator))
    return text.getvalue().encode()


def _regular_rows(
    body: pa.Buffer, separator: str, width: int, *, quoted: bool, threads: bool
) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    """The rows that have `width` fields, as text, and the others."""
    ragged = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "skip"

    positions = [str(position) for position in range(width)]
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(body),
        pyarrow.csv.ReadOptions(
            use_threads=threads, block_size=_BLOCK_BYTES, column_names=positions
        ),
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
    return cells, ragged


def _check_quotes_close(cells: pa.Table, name: str, separator: str) -> None:
    """A quote that is never closed swallows the rest of the file into one cell."""
    for column in cells.slice(max(len(cells) - 1, 0)).columns:
        for text in filter(None, column.to_pylist()):
            first, *rest = text.splitlines()
            if rest and all(
                line.count(separator) >= cells.num_columns - 1 for line in rest if line
            ):
                raise Refusal(
                    f"{name} has a quote that is not closed, at {first[:60]!r}. Close it."
                )
