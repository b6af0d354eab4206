"""A user's table before anything in it is understood."""

import re
import unicodedata
from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.tables.wording import listed, quoted

# Each row's position among the distinct texts, and those texts.
Coded = tuple[Ints, pd.Index]

_SAMPLE = 200
_PADDING = " \t\r\n\0\xa0\u200b\u3000\ufeff"


def tidied(text: str) -> str:
    return unicodedata.normalize("NFC", text).strip(_PADDING)


def folded(text: str) -> str:
    """Equal for texts that differ only in case, spacing or character width."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


@dataclass(frozen=True, eq=False)
class Column:
    """`escaped`: a leading apostrophe may be there only to keep a formula from running."""

    name: str
    cells: pa.ChunkedArray
    escaped: bool = False

    @property
    def words(self) -> list[str]:
        return re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name)))

    @property
    def is_unnamed(self) -> bool:
        return bool(re.fullmatch(r"column \d+|unnamed: \d+", folded(self.name)))

    @property
    def is_text(self) -> bool:
        return _plain_type(self.cells.type) in (pa.string(), pa.large_string())

    @property
    def is_numeric(self) -> bool:
        """Whether the source stores numbers, as opposed to text that may spell them."""
        kinds = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
        return any(is_kind(self.cells.type) for is_kind in kinds)

    @property
    def plain_cells(self) -> pa.ChunkedArray:
        """For Arrow's functions of text, which take no dictionary. It may be many times larger."""
        is_coded = pa.types.is_dictionary(self.cells.type)
        return self.cells.cast(pa.large_string()) if is_coded else self.cells

    @cached_property
    def coded(self) -> Coded:
        """Padding is removed, and an empty cell is the text ''."""
        encoded = _encoded(self.cells)
        merged, labels = pd.factorize(pd.Series(self._as_text(encoded.dictionary), dtype="str"))
        codes = encoded.indices.to_numpy()
        return (codes if len(labels) == len(merged) else merged[codes]), labels

    @property
    def labels(self) -> pd.Index:
        return self.coded[1]

    @cached_property
    def sample(self) -> list[str]:
        """Filled cells from all over the column."""
        cells = self.cells.drop_null() if self.cells.null_count else self.cells
        # Not evenly spaced: a fixed stride could meet the same period in every series.
        rows = np.random.default_rng(0).choice(len(cells), min(len(cells), _SAMPLE), replace=False)
        # Arrow's take would first join the chunks of a long column.
        picked = (
            cells.take(rows)
            if len(cells) < 100_000
            else pa.array([cells[int(row)].as_py() for row in rows], _plain_type(cells.type))
        )
        return [text for text in self._as_text(picked).to_pylist() if text]

    def texts(self) -> pd.Index:
        codes, labels = self.coded
        return labels.take(codes)

    def text(self, row: int) -> str:
        return str(self._as_text(self.cells.slice(row, 1))[0])

    def take(self, rows: Ints) -> "Column":
        return replace(self, cells=self.cells.take(rows))

    def _as_text(self, cells: pa.Array) -> pa.Array:
        text = pc.utf8_trim(cells.cast(pa.large_string()).fill_null(""), _PADDING)
        if self.escaped and pc.any(pc.starts_with(text, "'")).as_py():
            text = pc.replace_substring_regex(text, r"^'([=+\-@\t\r])", r"\1")
        if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
            return pa.array(pd.Series(text, dtype="str").str.normalize("NFC"))
        return text


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of one length.

    Attributes:
        place: Where a row is in the source, as in "sales.csv line 7". It may be slow.
        separator: The one between the fields, if the numbers were text.
        title: The last text that stood alone in a row above the data.
    """

    name: str
    columns: list[Column]
    place: Callable[[int], str]
    separator: str | None = None
    findings: tuple[Finding, ...] = ()
    title: str = ""

    @classmethod
    def empty(cls, name: str) -> "Table":
        return cls(name, [], lambda row: name)

    def __len__(self) -> int:
        return len(self.columns[0].cells) if self.columns else 0

    def column(self, name: str) -> Column:
        """The column of this name, in any letter case."""
        found = [column for column in self.columns if column.name == name] or [
            column for column in self.columns if folded(column.name) == folded(name)
        ]
        if len(found) > 1:
            raise Refusal(f"{self.name} has {len(found)} columns named {quoted(name)}. Rename one.")
        if not found:
            raise Refusal(
                f"{self.name} has no column {quoted(name)}. Choose from: {names(self.columns)}."
            )
        return found[0]

    def cell(self, column: Column, row: int) -> str:
        """A cell's place and text, to begin a sentence with."""
        return f"{self.place(row)}: {quoted(column.text(row))} in column {quoted(column.name)}"

    def take(self, rows: Ints) -> "Table":
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, place=lambda row: self.place(int(rows[row])))

    def noting(self, finding: Finding) -> "Table":
        return replace(self, findings=(*self.findings, finding))


def _encoded(cells: pa.ChunkedArray) -> pa.DictionaryArray:
    """Every entry of the dictionary is in use, and an empty cell has one too."""
    if not pa.types.is_dictionary(cells.type):
        return pc.dictionary_encode(cells, null_encoding="encode").combine_chunks()
    stored = cells.combine_chunks()
    used = pc.dictionary_encode(stored.indices, null_encoding="encode")
    entries = stored.dictionary.take(used.dictionary)
    return pa.DictionaryArray.from_arrays(used.indices, entries, safe=False)


def _plain_type(kind: pa.DataType) -> pa.DataType:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def rewritten(texts: pd.Series | pd.Index, pattern: str, replacement: str) -> pd.Series:
    """Like `str.replace`, which leaves Arrow for a Python loop on many patterns."""
    return pd.Series(pc.replace_substring_regex(pa.array(texts), pattern, replacement), dtype="str")


def names(columns: Sequence[Column]) -> str:
    return listed((quoted(column.name) for column in columns), most=15)


def text_column(name: str, texts: Sequence[str] | pd.Index) -> Column:
    return Column(name, pa.chunked_array([pa.array(list(texts), pa.string())]))


def end_to_end(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Join columns. Those of different types meet as text."""
    types = {part.type for part in parts} - {pa.null()}
    kind = types.pop() if len(types) == 1 else pa.large_string()
    return pa.chunked_array([chunk for part in parts for chunk in part.cast(kind).chunks], kind)


def header_names(cells: Sequence[str]) -> list[str]:
    return [tidied(cell) or f"column {number}" for number, cell in enumerate(cells, 1)]


def combined(parts: Sequence[tuple[Ints, Sized]], length: int) -> tuple[Ints, int]:
    """Number the distinct combinations of (codes, what they stand for), keeping their order."""
    codes, count = (parts[0][0], len(parts[0][1])) if parts else (np.zeros(length, np.int32), 1)
    for part, labels in parts[1:]:
        size = len(labels)
        pairs = np.multiply(codes, size, dtype=np.int32 if count * size < 2**31 else np.int64)
        pairs += part
        if count * size <= 4 * length:
            used = np.zeros(count * size, bool)
            used[pairs] = True
            codes, count = pairs if used.all() else (used.cumsum() - 1)[pairs], int(used.sum())
        else:
            codes, distinct = pd.factorize(pairs, sort=True)
            count = len(distinct)
    return codes, count


def a_row_of_each(codes: Ints, count: int) -> Ints:
    rows = np.zeros(count, np.int64)
    rows[codes] = np.arange(len(codes))
    return rows
