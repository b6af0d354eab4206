"""The stage that pre-trains the network."""

import logging

from rollcast.forecasting.pretraining.training import WEIGHTS, Progress, Recipe, pretrain
from rollcast.tasks import tracking_runs
from rollcast.tasks.stage import stage
from rollcast.tasks.study_tracking import Study

log = logging.getLogger(__name__)


@stage
def train_on_simulations(study: Study, recipe: Recipe) -> list[Progress]:
    """MLflow gets the losses at each checkpoint, and then the weights."""
    history, run = [], study.run.info.run_id
    for progress in pretrain(recipe, study.folder):
        history.append(progress)
        rounds, training, validation = progress
        log.info("Round %s of %s: validation loss %.4f", rounds, recipe.rounds, validation)
        losses = {"training_loss": {rounds: training}, "validation_loss": {rounds: validation}}
        study.client.log_batch(run, tracking_runs.metrics(losses))
    study.client.log_artifact(run, str(study.folder / WEIGHTS))
    return history
