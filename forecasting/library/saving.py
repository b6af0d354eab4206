"""A result in a folder: a saved model as publications have, with its history and its backtest."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.evaluation.forecaster import Forecaster
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.ingest import Ingested
from rollcast.forecasting.ingest.files import input_files
from rollcast.forecasting.publishing.backtest_tables import BacktestTables
from rollcast.forecasting.publishing.layout import DETAILS
from rollcast.forecasting.publishing.records import Record, StoredFinding
from rollcast.forecasting.publishing.saved_model import (
    load_forecaster,
    load_settings,
    save_settings,
)
from rollcast.forecasting.publishing.snapshots import load_snapshot, save_snapshot
from rollcast.forecasting.result import Result
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.tables.formats import check_outside_publications
from rollcast.forecasting.tables.permissions import limit_readers, take_permissions

_INDEX, _HISTORY = "result.json", "history.parquet"


class _Index(Record):
    files: list[str]
    findings: list[StoredFinding]


class Saved(NamedTuple):
    forecaster: Forecaster
    ingested: Ingested
    settings: Settings
    backtest: BacktestTables
    findings: tuple[Finding, ...]


def save(result: Result, backtest: BacktestTables, folder: Path) -> None:
    """The folder appears whole. It replaces an earlier save, and nothing else."""
    workings, folder = result.workings, folder.resolve()
    _check_replaceable(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".draft-") as scratch:
        result.forecaster.save(draft := Path(scratch, "new"))
        save_settings(draft, workings.settings, workings.ingested, result.horizon, workings.tables)
        sources = input_files(workings.settings)
        save_snapshot(workings.ingested.panel, draft / _HISTORY, sources)
        write_backtest(backtest, draft)
        findings = [StoredFinding(**asdict(finding)) for finding in result.findings]
        index = _Index(files=sorted(_files(draft)), findings=findings)
        index.write(draft / _INDEX)
        if folder.exists():
            take_permissions(draft, folder)
            folder.rename(Path(scratch, "old"))
        limit_readers(draft, sources)
        draft.rename(folder)


def read(folder: Path, models: Sequence[Any] | None) -> Saved:
    if not (folder / _INDEX).is_file():
        raise Refusal(f"{folder} holds no saved result. Name a folder that save() has written.")
    index = _Index.read(folder / _INDEX)
    if missing := set(index.files) - set(_files(folder)):
        raise Refusal(f"{folder} has lost {min(missing)}. Restore it, or save the result again.")
    settings = load_settings(folder)
    pinned = {} if settings.value is None else {"value": settings.value}
    return Saved(
        load_forecaster(folder, models),
        Ingested(load_snapshot(folder / _HISTORY), (), pinned),
        settings,
        BacktestTables.read(folder),
        tuple(Finding(**finding.model_dump()) for finding in index.findings),
    )


def write_backtest(backtest: BacktestTables, folder: Path) -> None:
    """Where `BacktestTables.read` finds it."""
    (folder / DETAILS).mkdir()
    for name, table in backtest.details.items():
        table.to_parquet(folder / DETAILS / f"{name}.parquet", index=False)


def _check_replaceable(folder: Path) -> None:
    check_outside_publications(folder)
    ours: set[str] = set()
    with suppress(Refusal):
        ours = {_INDEX, *_Index.read(folder / _INDEX).files}
    if folder.is_file() or folder == Path.cwd() or any(f not in ours for f in _files(folder)):
        raise Refusal(f"{folder} is in use for other things. Name a new or empty folder.")


def _files(folder: Path) -> Iterator[str]:
    return (path.relative_to(folder).as_posix() for path in folder.rglob("*"))
