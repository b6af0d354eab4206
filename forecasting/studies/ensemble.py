"""The ensemble study's trials: every member's forecast for each protocol and interpolation."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

import numpy as np

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.interpolation import MAX_POINTS, Interpolation, interpolate
from rollcast.forecasting.models.ensemble.design import Design
from rollcast.forecasting.models.ensemble.filters import MemberForecasts
from rollcast.forecasting.models.ensemble.method import forecast_members, train_ensemble
from rollcast.forecasting.settings.validation import validated
from rollcast.forecasting.studies.holdout import Holdout, Protocol, check_seed, read_holdouts

# Part of each saved trial's name. Raise it when the method changes, so that none is reused.
FORMAT_VERSION = 1
POINTS = (1, 3, 7)
VALIDATION_PERCENT = 25


class Variant(NamedTuple):
    interpolation: Interpolation
    points: int


class Trial(NamedTuple):
    """One ensemble, which forecasts the test part, or the end of the training part."""

    protocol: Protocol
    part: Literal["test", "validation"]
    variant: Variant

    def periods(self, holdout: Holdout) -> range:
        """The columns that it forecasts."""
        if self.part == "test":
            return range(holdout.cut, holdout.panel.length)
        return range(holdout.cut * (100 - VALIDATION_PERCENT) // 100, holdout.cut)


@dataclass(frozen=True, eq=False)
class EnsemblePlan:
    holdouts: list[Holdout]
    design: Design
    points: tuple[int, ...]
    seed: int

    @property
    def trials(self) -> list[Trial]:
        """The trials of one series."""
        variants = [Variant("none", 0)]
        for points in self.points:
            variants += [Variant("linear", points), Variant("fractal", points)]
        return [
            trial
            for variant in variants
            for trial in (
                Trial("paper", "test", variant),
                Trial("no_peeking", "validation", variant),
                Trial("no_peeking", "test", variant),
            )
        ]


def plan_study(
    files: Sequence[Path],
    *,
    points: Sequence[int] = POINTS,
    members: int = 500,
    cell: str = "lstm",
    value: str | None = None,
    seed: int = 0,
) -> EnsemblePlan:
    """Read the series, and refuse what the study cannot run."""
    if not points or not all(1 <= count <= MAX_POINTS for count in points):
        raise Refusal(f"The points cannot be {list(points)}. Give numbers from 1 to {MAX_POINTS}.")
    design = validated(Design, {"members": members, "cell": cell}, subject="study option")
    counts, seed = tuple(sorted(set(points))), check_seed(seed)
    return EnsemblePlan(read_holdouts(files, value=value), design, counts, seed)


def run_trial(holdout: Holdout, trial: Trial, design: Design, *, seed: int) -> MemberForecasts:
    """Every member's forecast of the trial's periods, in the series' units."""
    (kind, points), periods = trial.variant, trial.periods(holdout)
    cut, density = periods.start, points + 1
    scaling = holdout.scaling(trial.protocol, cut)
    scaled = scaling.apply(holdout.filled)
    if trial.protocol == "paper":
        # The training part runs up to the first test value, on a curve drawn towards it.
        curve = interpolate(scaled, kind, points=points, seed=seed)[:, : cut * density]
    else:
        curve = interpolate(scaled[:, :cut], kind, points=points, seed=seed)
    ahead = (periods.stop - 1) * density + 1 - curve.shape[1]
    members = train_ensemble(design, curve, season=holdout.panel.season, density=density, seed=seed)
    (forecasts,) = forecast_members(members, curve, points=ahead, density=density, measured=ahead)
    return MemberForecasts(scaling.undo(forecasts.paths, start=cut), forecasts.gaps)


def resume_trial(
    holdout: Holdout, trial: Trial, design: Design, *, seed: int, folder: Path
) -> MemberForecasts:
    """The trial as saved in `folder` for the same data and settings, or else run and saved."""
    series = (holdout.filled.tolist(), holdout.panel.season)
    inputs = (FORMAT_VERSION, series, trial, design.model_dump_json(), seed)
    path = folder / f"{hashlib.sha256(repr(inputs).encode()).hexdigest()[:24]}.npz"
    if not path.exists():
        forecasts = run_trial(holdout, trial, design, seed=seed)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".draft-") as drafts:
            np.savez(draft := Path(drafts, path.name), paths=forecasts.paths, gaps=forecasts.gaps)
            draft.replace(path)
    with np.load(path) as saved:
        return MemberForecasts(saved["paths"], saved["gaps"])
