"""The echo state network study: tune on validation error, then score k steps ahead on a test."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.ingest import ingest
from rollcast.forecasting.models.esn import Search, Trial, try_settings
from rollcast.forecasting.models.reservoir import Reservoir
from rollcast.forecasting.parallel import chunks, one_blas_thread
from rollcast.forecasting.series.seasons import spans
from rollcast.forecasting.settings.data import DataSettings

SPLITS = ("60/20/20",)
STEPS = (1, 2, 10, 50, 100)
MAX_VALUES = 200_000
MAX_STEP = 1_000
MIN_TRAINING = 20
CHUNK_ORIGINS = 256


class Split(NamedTuple):
    """Training ends before position `training`, and validation before `validation`."""

    name: str
    training: int
    validation: int

    @classmethod
    def parse(cls, name: str, length: int) -> "Split":
        shares = re.fullmatch(r"(\d{1,2})/(\d{1,2})/(\d{1,2})", name.strip())
        if not shares or sum(map(int, shares.groups())) != 100:
            raise Refusal(
                f"The split {name!r} is not three whole percentages that add up to 100. "
                "Give training, validation and test, as in 60/20/20."
            )
        training, validation, _ = map(int, shares.groups())
        return cls(shares[0], length * training // 100, length * (training + validation) // 100)


@dataclass(frozen=True, eq=False)
class EchoStatePlan:
    """One series, NaN in its gaps, and what to try on it."""

    values: Floats
    splits: tuple[Split, ...]
    steps: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One split's results, in the data's units.

    Attributes:
        settings: A row a setting: its options, and its validation MSE under each k.
        scores: A row for each k: the setting chosen, and its test MSE beside the last value's.
        forecasts: By position in the test part: `actual`, and under each k the forecast made
            k steps before.
    """

    split: Split
    settings: pd.DataFrame
    scores: pd.DataFrame
    forecasts: pd.DataFrame


def plan_study(
    file: Path,
    *,
    splits: Sequence[str] = SPLITS,
    steps: Sequence[int] | None = None,
    value: str | None = None,
) -> EchoStatePlan:
    """Read the series, and refuse splits or steps that it cannot support."""
    panel = ingest(DataSettings(data=str(file), value=value)).panel
    if len(panel) > 1:
        raise Refusal(f"{file} holds {len(panel):,} series. Give the study a file with one.")
    (first,), (length,) = spans(panel.values)
    values = panel.values[0, first : first + length]
    if length > MAX_VALUES:
        raise Refusal(f"{file} has {length:,} periods. Give the study at most {MAX_VALUES:,}.")
    if not splits or not all(1 <= step <= MAX_STEP for step in steps or ()):
        raise Refusal(f"Give the study a split, and steps from 1 to {MAX_STEP:,}.")
    parsed = tuple(dict.fromkeys(Split.parse(name, int(length)) for name in splits))
    for split in parsed:
        training = values[: split.training]
        if len(training) < MIN_TRAINING or np.nanmin(training) == np.nanmax(training):
            raise Refusal(
                f"The split {split.name} of {file} leaves too little to train on. "
                f"Give training at least {MIN_TRAINING} values that are not all equal."
            )
    reach, tightest = min((_reach(values, split), split.name) for split in parsed)
    steps = steps or [step for step in STEPS if step <= max(reach, 1)]
    if reach < max(steps):
        raise Refusal(
            f"The split {tightest} of {file} can score at most {reach} steps ahead, not "
            f"{max(steps)}. Ask for fewer steps, or give validation and test more of the data."
        )
    return EchoStatePlan(values, parsed, tuple(sorted(set(steps))))


def _reach(values: Floats, split: Split) -> int:
    """A forecast k steps ahead is scored on the k-th value of a part, or on a later one."""
    parts = values[split.training : split.validation], values[split.validation :]
    return min(int(np.flatnonzero(~np.isnan(part)).max(initial=-1)) + 1 for part in parts)


def run_split(plan: EchoStatePlan, split: Split, search: Search, *, seed: int) -> Outcome:
    """Each k gets the setting with the lowest validation error at that k."""
    training = plan.values[: split.training]
    centre, scale = np.nanmean(training), np.nanstd(training)
    actuals = (plan.values - centre) / scale
    # Carried forward, because interpolation would read the value after a gap.
    signal = pd.Series(actuals).ffill().to_numpy()
    known = slice(split.validation)
    tried = try_settings(
        search,
        signal[known],
        actuals[known],
        training=split.training,
        steps=plan.steps[-1],
        seed=seed,
    )
    # These matrices are too narrow for BLAS threads, which only wait on each other.
    with one_blas_thread():
        trials = [*tried]
    options = pd.DataFrame([t.shape._asdict() | {"penalty": t.penalty} for t in trials])
    errors = pd.DataFrame({k: [t.errors[k - 1] * scale**2 for t in trials] for k in plan.steps})
    chosen = errors.fillna(np.inf).idxmin()
    forecasts = pd.DataFrame({"actual": plan.values}).iloc[split.validation :]
    origins = np.arange(split.validation - 1, len(signal) - 1)
    for row, steps in chosen.groupby(chosen).groups.items():
        paths = _forecast(trials[row], signal, split, [*steps], seed)
        for k, path in zip(steps, paths.T, strict=True):
            forecasts[k] = pd.Series(centre + scale * path, origins + k)
    scores = []
    for k, row in chosen.items():
        last = pd.Series(centre + scale * signal[origins], origins + k)
        tested = {"esn_mse": forecasts[k], "last_value_mse": last}
        scores.append(
            {"split": split.name, "k": k}
            | {name: ((f - forecasts["actual"]) ** 2).mean() for name, f in tested.items()}
            | {"validation_mse": errors.at[row, k]}
            | {name: options.at[row, name] for name in options}
        )
    return Outcome(split, options.join(errors), pd.DataFrame(scores), forecasts)


def _forecast(trial: Trial, signal: Floats, split: Split, steps: list[int], seed: int) -> Floats:
    """From every origin of the test part, (origins, steps)."""
    reservoir = Reservoir.draw(trial.shape, seed)
    features = reservoir.run(signal)[split.validation - 1 : -1]
    learnt = signal[: split.training]
    paths = (
        reservoir.roll(features[rows], trial.readout[None], max(steps), learnt=learnt)[0]
        for rows in chunks(len(features), CHUNK_ORIGINS)
    )
    return np.vstack([path[:, np.array(steps) - 1] for path in paths])


def compare(outcomes: Sequence[Outcome]) -> pd.DataFrame:
    """Every split's scores. `best_split` marks the lowest validation error at each k."""
    scores = pd.concat([outcome.scores for outcome in outcomes], ignore_index=True)
    if len(outcomes) > 1:
        lowest = scores.groupby("k")["validation_mse"].transform("min")
        scores["best_split"] = scores["validation_mse"] == lowest
    return scores
