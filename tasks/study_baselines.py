"""The stages of the baselines study."""

import logging

import pandas as pd

from rollcast.forecasting.studies.baselines import (
    Baseline,
    BaselinesPlan,
    plot_baselines,
    run_baselines,
    score_baselines,
)
from rollcast.forecasting.studies.holdout import Holdout
from rollcast.tasks.stage import stage
from rollcast.tasks.study_tracking import Study

log = logging.getLogger(__name__)


@stage
def train_baselines(holdout: Holdout, plan: BaselinesPlan) -> list[Baseline]:
    log.info("Training the baselines on %s", holdout.name)
    return run_baselines(holdout, plan.design, seed=plan.seed)


@stage
def track_baselines(study: Study, holdout: Holdout, baselines: list[Baseline]) -> pd.DataFrame:
    """A run for each protocol and model."""
    scores = score_baselines(holdout, baselines)
    for row in scores.to_dict("records"):
        params = {key: row.pop(key) for key in ("series", "protocol", "model")}
        metrics = {f"rmse_{part}": error for part, error in row.items()}
        study.log_run(" ".join(params.values()), params=params, metrics=metrics)
    study.save_figure(f"{holdout.name}-forecasts", plot_baselines(holdout, baselines))
    return scores
