"""Single recurrent networks on each series, beside seasonal naive and Rollcast's default."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from prefect import flow

from rollcast.forecasting.studies.baselines import plan_study
from rollcast.tasks.study_baselines import track_baselines, train_baselines
from rollcast.tasks.study_tracking import tracked_study


@flow(name="study-baselines")
def study_baselines(
    files: Sequence[Path],
    *,
    seeds: int = 5,
    value: str | None = None,
    seed: int = 0,
    workspace: Path = Path("forecasts"),
) -> pd.DataFrame:
    """Train, test and step RMSE of an LSTM, a GRU and an RNN, under both protocols.

    Args:
        files: One series in each.
        seeds: Networks of each kind, whose errors are averaged.
        value: The column to study, where it cannot be worked out.
        seed: Draws the weights and the batches.
        workspace: Holds the MLflow store, and the tables and plots under studies/baselines.
    """
    plan = plan_study(files, seeds=seeds, value=value, seed=seed)
    params = {"files": [file.name for file in files], "seed": seed, **plan.design.model_dump()}
    with tracked_study("baselines", files, workspace=workspace, params=params) as study:
        tables = []
        for holdout in plan.holdouts:
            baselines = train_baselines(holdout, plan)
            tables.append(track_baselines(study, holdout, baselines))
        scores = pd.concat(tables, ignore_index=True)
        study.save_table("scores", scores)
    return scores[["series", "protocol", "model", "train", "test", "step"]]
