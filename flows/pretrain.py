"""Make the weights of the model `pretrained`."""

from dataclasses import asdict
from pathlib import Path

import pandas as pd
from prefect import flow

from rollcast.forecasting.pretraining.training import WEIGHTS, Recipe
from rollcast.tasks.pretrain import train_on_simulations
from rollcast.tasks.study_tracking import tracked_study


@flow
def pretrain(recipe: Recipe, *, workspace: Path = Path("forecasts")) -> Path:
    """Train the network on simulated histories, and return the file of its weights.

    Args:
        recipe: How long to train, and from which seed. The same recipe resumes where it stopped.
        workspace: Holds the MLflow store, and the checkpoint and weights under studies/pretrain.
    """
    with tracked_study("pretrain", [], workspace=workspace, params=asdict(recipe)) as study:
        study.save_table("losses", pd.DataFrame(train_on_simulations(study, recipe)))
    return study.folder / WEIGHTS
