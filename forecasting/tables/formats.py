"""Tables as files. Text from users' data stays text in each of them."""

import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.tables.permissions import limit_readers, take_permissions

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

SUFFIXES = (".csv", ".parquet", ".xlsx")
_STORED = ("current", "publications", "models", "snapshots", "drafts", ".staging")


def check_format_is_known(place: str) -> None:
    if not place.lower().endswith(SUFFIXES):
        raise Refusal(f"The format of {place} is unknown. End its name in {', '.join(SUFFIXES)}.")


def check_destination(path: Path) -> None:
    """Refuse, before any work is done, a file that could not be written afterwards."""
    check_format_is_known(str(path))
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent} to write {path.name} in. Create it.")
    if path.is_dir():
        raise Refusal(f"{path} is a folder. Name a file.")


def check_outside_publications(path: Path) -> None:
    """Refuse a place among what any project has stored, in any workspace."""
    resolved = path.resolve()
    for folder in (resolved, *resolved.parents):
        if folder.name.lower() in _STORED and folder.with_name("ledger.json").exists():
            raise Refusal(
                f"{path} lies among the publications of {folder.parent.name}, which never change. "
                "Choose another place."
            )


@contextmanager
def replacing(path: Path, copy_of: Sequence[Path] | None = None) -> Iterator[Path]:
    """A draft to write to, which takes the place and the permissions of `path` once it is whole.

    A link stays, and the file that it leads to is replaced.
    """
    check_destination(path)
    target = path.resolve()
    with TemporaryDirectory(dir=target.parent, prefix=_draft_prefix(target)) as folder:
        draft = Path(folder) / f"draft{path.suffix.lower()}"
        yield draft
        if path.exists():
            take_permissions(draft, path)
        if copy_of is not None:
            limit_readers(draft, copy_of)
        draft.replace(target)


def discard_drafts(path: Path) -> None:
    """Those that killed writers of `path` left. The caller knows that none is writing now."""
    target = path.resolve()
    for folder in target.parent.glob(f"{_draft_prefix(target)}*"):
        shutil.rmtree(folder, ignore_errors=True)


def _draft_prefix(target: Path) -> str:
    # Not the name itself, which may be as long as a name can be.
    return f".draft-{zlib.crc32(bytes(target)):08x}-"


def write_table(table: "pd.DataFrame", path: Path, copy_of: Sequence[Path] | None = None) -> None:
    """Write CSV, Parquet or one Excel sheet, as the suffix says."""
    with replacing(path, copy_of) as draft:
        if draft.suffix == ".csv":
            _write_csv(table, draft)
        elif draft.suffix == ".parquet":
            table.to_parquet(draft, index=False)
        else:
            from rollcast.forecasting.tables.sheets import write_sheets

            write_sheets({"Table": table}, draft)


def _write_csv(table: "pd.DataFrame", path: Path) -> None:
    import csv

    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    columns = [_for_csv(c) for c in pa.Table.from_pandas(table, preserve_index=False).columns]
    names = _defused(pa.array(map(str, table.columns))).to_pylist()
    with path.open("w", encoding="utf-8", newline="") as header:
        csv.writer(header, lineterminator="\n").writerow(names)
    # Arrow quotes all text or none. A semicolon or tab splits cells in some spreadsheets too.
    texts = (pc.unique(column) for column in columns if column.type == pa.string())
    quoted = any(pc.any(pc.match_substring_regex(t, '[,;"\t\r\n]')).as_py() for t in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, quoting_style="needed" if quoted else "none"
    )
    with path.open("ab") as body:
        pyarrow.csv.write_csv(pa.table(columns, names=names), body, options)


def _for_csv(column: "pa.ChunkedArray") -> "pa.Array":
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_timestamp(column.type):
        whole_days = pc.all(pc.equal(pc.floor_temporal(column, unit="day"), column)).as_py()
        return column.cast(pa.date32() if whole_days else pa.timestamp("s"))
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column
    coded = column.cast(pa.string()).combine_chunks().dictionary_encode()
    return _defused(coded.dictionary).take(coded.indices)


def _defused(text: "pa.Array") -> "pa.Array":
    """An apostrophe before text that a spreadsheet would run as a formula. -5 is left alone."""
    import pyarrow.compute as pc

    formula = pc.and_not(
        pc.match_substring_regex(text, r"^\s*[=+\-@]|^[\t\r]"),
        pc.match_substring_regex(text, r"^[+\-]?[0-9.]*$"),
    )
    return pc.if_else(formula, pc.binary_join_element_wise("'", text, ""), text)
