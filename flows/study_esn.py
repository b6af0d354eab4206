"""Tune an echo state network on one series, and test it k steps ahead."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from prefect import flow

from rollcast.forecasting.studies.esn import SPLITS, compare, plan_study
from rollcast.tasks.study_esn import track_split, tune_and_test
from rollcast.tasks.study_tracking import tracked_study


@flow(name="study-esn")
def study_esn(
    file: Path,
    *,
    splits: Sequence[str] = SPLITS,
    steps: Sequence[int] | None = None,
    value: str | None = None,
    seed: int = 0,
    workspace: Path = Path("forecasts"),
) -> pd.DataFrame:
    """Test MSE for each split and k, beside that of repeating the last value.

    Args:
        file: One series, with or without dates.
        splits: Percentages for training, validation and test, as in 80/10/10.
        steps: Each k, the number of steps ahead that is tuned for and scored.
            By default, those of 1, 2, 10, 50 and 100 that the series is long enough for.
        value: The column to study, where it cannot be worked out.
        seed: Draws the reservoirs.
        workspace: Holds the MLflow store, and the tables and plots under studies/esn.
    """
    plan = plan_study(file, splits=splits, steps=steps, value=value)
    params = {"file": file.name, "splits": [*splits], "steps": [*plan.steps], "seed": seed}
    with tracked_study("esn", [file], workspace=workspace, params=params) as study:
        outcomes = [tune_and_test(plan, split, seed) for split in plan.splits]
        for outcome in outcomes:
            track_split(study, outcome)
        scores = compare(outcomes)
        study.save_table("scores", scores)
    return scores
