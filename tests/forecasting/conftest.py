from pathlib import Path

import openpyxl
import pytest

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.settings.data import DataSettings


@pytest.fixture
def read(tmp_path):
    """Ingest a DataFrame, a path, or the text or bytes of a file named sales.csv."""

    def read(source, **options):
        if not isinstance(source, str | bytes | Path):
            return ingest(DataSettings(**options), source)
        if isinstance(source, str | bytes):
            content, source = source, tmp_path / "sales.csv"
            source.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ingest(DataSettings(data=str(source), **options))

    return read


@pytest.fixture
def refusal(read):
    """The message with which a source is refused."""

    def refusal(source, **options):
        with pytest.raises(Refusal) as refused:
            read(source, **options)
        return str(refused.value)

    return refusal


@pytest.fixture
def workbook(tmp_path):
    def workbook(*cells, stray=None):
        book = openpyxl.Workbook()
        for row in cells:
            book.active.append(row)
        if stray:
            book.active[stray] = "x"
        book.save(path := tmp_path / "book.xlsx")
        return path

    return workbook
