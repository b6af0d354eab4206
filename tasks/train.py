"""Backtest and fit the models, and choose between the champion's and the challenger's."""

import logging
from functools import partial

from rollcast.forecasting.evaluation.backtest import Candidate, FailedModel
from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.runs.champion import Verdict
from rollcast.forecasting.runs.staging import Run
from rollcast.tasks.cluster import train_on_cluster
from rollcast.tasks.stage import stage

log = logging.getLogger(__name__)


def _train(run: Run, name: str, model: Model) -> Candidate | FailedModel:
    panel, windows, seed = run.inputs.panel, run.inputs.windows, run.request.settings.seed
    trained = train_on_cluster(name, model, panel, windows, seed=seed)
    if isinstance(trained, FailedModel):
        log.info("Left out %s: %s", name, trained.reason)
    else:
        log.info("Trained %s in %.1f s", name, trained.seconds)
    return trained


@partial(stage, task_run_name="train {name}")
def train_baseline(run: Run, name: str, model: Model) -> Candidate | FailedModel:
    return _train(run, name, model)


@partial(stage, task_run_name="train {name}")
def train_recurrent(run: Run, name: str, model: Model) -> Candidate | FailedModel:
    return _train(run, name, model)


@stage
def evaluate(run: Run, trained: list[Candidate | FailedModel]) -> Verdict:
    return run.plan.contest.judge(trained, run.inputs.panel, run.inputs.windows)
