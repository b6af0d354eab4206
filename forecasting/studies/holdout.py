"""The series of the recurrent studies, their 70/30 split, and the two protocols.

Under the paper's protocol the whole series is detrended, scaled and interpolated before it is
split, and variants are picked by test error. With no peeking, only the training part is seen.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.evaluation.metrics import plain_scores
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.models.ensemble.scaling import Scaling
from rollcast.forecasting.models.naive import SeasonalNaive
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.seasons import spans
from rollcast.forecasting.settings.data import DataSettings
from rollcast.forecasting.settings.modelling import ModellingSettings
from rollcast.forecasting.settings.validation import validated

Protocol = Literal["paper", "no_peeking"]
PROTOCOLS: tuple[Protocol, ...] = get_args(Protocol)

TRAINING_PERCENT = 70
MIN_OBSERVATIONS = 30
MAX_PERIODS = 5_000


@dataclass(frozen=True, eq=False)
class Holdout:
    """A panel of one series, which starts and ends with an observation."""

    name: str
    panel: Panel

    @property
    def cut(self) -> int:
        """Periods in the training part."""
        return self.panel.length * TRAINING_PERCENT // 100

    @cached_property
    def filled(self) -> Floats:
        """(1, time). A gap repeats the value before it, which needs nothing from the future."""
        return pd.DataFrame(self.panel.values).ffill(axis=1).to_numpy()

    def scaling(self, protocol: Protocol, cut: int) -> Scaling:
        return Scaling.of(self.filled if protocol == "paper" else self.filled[:, :cut])

    @cached_property
    def unit(self) -> float:
        """The range of the whole detrended series. Errors are reported in it, as in the paper."""
        return float(self.scaling("paper", self.cut).span.item())

    def rmse(self, forecasts: Floats, *, start: int) -> Floats:
        """Of forecasts (..., periods) from column `start` on, over the observed periods."""
        actuals = self.panel.values[0, start : start + forecasts.shape[-1]]
        return np.asarray(plain_scores(forecasts, actuals, axis=-1)["rmse"] / self.unit)

    def seasonal_naive(self, cut: int, horizon: int) -> Floats:
        return SeasonalNaive().forecast({}, self.panel.until(cut), horizon)[0]


def check_seed(seed: int) -> int:
    return validated(ModellingSettings, {"seed": seed}, subject="option").seed


def read_holdouts(files: Sequence[Path], *, value: str | None = None) -> list[Holdout]:
    """Each file's series, under the file's name."""
    names = [file.stem for file in files]
    if not files:
        raise Refusal("The study has no series. Name at least one file.")
    if repeated := [name for name in names if names.count(name) > 1]:
        raise Refusal(
            f"Two files are called {repeated[0]!r}, and so would their results be. Rename one."
        )
    return [_read(file, value) for file in files]


def _read(file: Path, value: str | None) -> Holdout:
    panel = ingest(DataSettings(data=str(file), value=value)).panel
    if len(panel) > 1:
        raise Refusal(f"{file} holds {len(panel):,} series. Give the study files with one each.")
    (first,), (length,) = spans(panel.values)
    if length > MAX_PERIODS:
        raise Refusal(f"{file} has {length:,} periods. Give the study at most {MAX_PERIODS:,}.")
    if panel.counts[0] < MIN_OBSERVATIONS:
        raise Refusal(
            f"{file} has {panel.counts[0]} observations. The study needs {MIN_OBSERVATIONS}."
        )
    values = panel.values[:, first : first + length]
    holdout = Holdout(file.stem, replace(panel, values=values, drivers={}))
    if holdout.unit <= 1e-12 * np.nanmax(np.abs(values)):
        raise Refusal(f"{file} is a straight line, so errors have no scale. Study another series.")
    return holdout
