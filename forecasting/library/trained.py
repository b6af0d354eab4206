"""What `forecast` returns: a result that can forecast again, be saved, and write its report."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import pandas as pd

from rollcast.forecasting.decomposition import decompose
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.ingest.files import input_files, originals_of
from rollcast.forecasting.library import saving
from rollcast.forecasting.library.display import as_html
from rollcast.forecasting.library.keywords import Data, Place, model_choices, settings_for
from rollcast.forecasting.pipeline import reuse
from rollcast.forecasting.publishing.backtest_tables import BacktestTables
from rollcast.forecasting.publishing.contents import write_contents
from rollcast.forecasting.publishing.layout import REPORT
from rollcast.forecasting.result import Result
from rollcast.forecasting.settings import Settings
from rollcast.forecasting.settings.modelling import ModellingSettings
from rollcast.forecasting.tables.buckets import delivering
from rollcast.forecasting.tables.formats import check_outside_publications, write_table
from rollcast.forecasting.tables.permissions import limit_readers, take_permissions

# These belong to one call, and do not carry over to the next data.
_OF_ONE_CALL = {"data", "query", "as_of", "out"}
_OF_TRAINING = {*ModellingSettings.model_fields, "frequency"} - {"horizon"}


@dataclass(frozen=True, eq=False, repr=False)
class TrainedResult(Result):
    """`inherited` is the backtest of the training, for a result that was made without one."""

    inherited: BacktestTables | None = None

    @classmethod
    def of(cls, result: Result, inherited: BacktestTables | None = None) -> Self:
        given = {field.name: getattr(result, field.name) for field in fields(Result)}
        return cls(**given, inherited=inherited)

    @property
    def leaderboard(self) -> pd.DataFrame:
        return self.inherited.leaderboard if self.inherited else super().leaderboard

    def predict(self, data: Data, **changes: Any) -> Self:
        """The same fitted models on newer data, read as the first was. Nothing is trained.

        Settings that do not need training may change, such as `horizon` or `overrides`.
        """
        if fixed := sorted(changes.keys() & _OF_TRAINING):
            raise Refusal(f"predict() trains nothing, so {fixed[0]!r} is fixed. Call forecast().")
        workings = self.workings
        options = workings.settings.model_dump(exclude_defaults=True, exclude=_OF_ONE_CALL)
        settings, frame = settings_for(data, options | workings.ingested.pinned | changes)
        result = self.of(reuse(self.forecaster, ingest(settings, frame), settings), self._backtest)
        write_out(result.table, settings)
        return result

    def save(self, folder: Place) -> None:
        """Write the fitted models, the settings and the history, for `load`. Nothing is pickled."""
        saving.save(self, self._backtest, Path(folder))

    def report(self, file: Place) -> None:
        """Write the report, one HTML page that opens offline."""
        path, settings = Path(file), self.workings.settings
        if path.suffix.lower() != ".html" or path.is_dir() or not path.parent.is_dir():
            raise Refusal(f"{path} cannot hold a report. Name a .html file in an existing folder.")
        check_outside_publications(path)
        if path.exists() and any(map(path.samefile, input_files(settings))):
            raise Refusal(f"{path} is an input. Name another file.")
        name = settings.name or (Path(settings.data).stem if settings.data else self.value_name)
        with TemporaryDirectory(dir=path.parent, prefix=".draft-") as scratch:
            saving.write_backtest(self._backtest, folder := Path(scratch))
            parts = decompose(self.panel)
            write_contents(folder, self, name=name, decomposition=parts, trained_in=folder)
            if path.exists():
                take_permissions(folder / REPORT, path)
            if sources := input_files(settings, "data"):
                limit_readers(folder / REPORT, sources)
            (folder / REPORT).replace(path)

    @cached_property
    def _backtest(self) -> BacktestTables:
        if self.evaluation is not None:
            return BacktestTables.of(self.evaluation)
        return self.inherited or BacktestTables.read(None)

    def _repr_html_(self) -> str:
        from matplotlib.figure import Figure

        timeline, start = self.panel.timeline, self.panel.length
        title = (
            f"Forecast of {self.value_name} for {self.panel.live.sum():,} series, "
            f"{timeline.name(start)} to {timeline.name(start + self.horizon - 1)}"
        )
        return as_html(title, self.leaderboard, self.findings, self.plot(figure=Figure()))


def load(folder: Place, *, models: Any = None) -> TrainedResult:
    """The result that `save` wrote. Give any models of your own again: none is imported for you."""
    saved = saving.read(Path(folder), model_choices(models))
    result = reuse(saved.forecaster, saved.ingested, saved.settings)
    return TrainedResult.of(replace(result, findings=saved.findings), saved.backtest)


def write_out(table: pd.DataFrame, settings: Settings) -> None:
    if settings.out:
        with delivering(settings.out) as path:
            write_table(table, path, originals_of(path, settings))
