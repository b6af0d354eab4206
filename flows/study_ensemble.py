"""Whether interpolation and complexity filters improve a random ensemble, on each series."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import pandas as pd
from prefect import flow

from rollcast.forecasting.studies.ensemble import POINTS, plan_study
from rollcast.tasks.study_ensemble import run_trials, track_results
from rollcast.tasks.study_tracking import tracked_study


@flow(name="study-ensemble")
def study_ensemble(
    files: Sequence[Path],
    *,
    points: Sequence[int] = POINTS,
    members: int = 500,
    cell: Literal["lstm", "gru", "rnn"] = "lstm",
    value: str | None = None,
    seed: int = 0,
    workspace: Path = Path("forecasts"),
) -> pd.DataFrame:
    """Test RMSE with and without interpolation and filters, under both protocols.

    Args:
        files: One series in each.
        points: The numbers of new points in each gap to try.
        members: Networks in each ensemble. A filter keeps 1% of them.
        cell: The members' recurrent layer.
        value: The column to study, where it cannot be worked out.
        seed: Draws the members, the fractal curves and the random control.
        workspace: Holds the MLflow store, and the tables and plots under studies/ensemble.
    """
    plan = plan_study(files, points=points, members=members, cell=cell, value=value, seed=seed)
    params = {"files": [file.name for file in files], "points": [*plan.points], "seed": seed}
    params |= plan.design.model_dump()
    with tracked_study("ensemble", files, workspace=workspace, params=params) as study:
        results = [run_trials(study, one, plan) for one in plan.holdouts]
        for result in results:
            track_results(study, result)
        study.save_table("scores", pd.concat(result.scores for result in results))
        summary = pd.concat((result.summary for result in results), ignore_index=True)
        study.save_table("summary", summary)
    return summary
