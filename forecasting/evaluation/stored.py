"""A forecaster on disk. These schemas are the format: no name in them may change."""

from pathlib import Path

import numpy as np
from pydantic import BaseModel, InstanceOf

from rollcast.forecasting.models.protocol import Fitted
from rollcast.forecasting.models.saving import load_state, save_state

Array = InstanceOf[np.ndarray]


class StoredBlend(BaseModel):
    """(models,) weights for each kind of series."""

    regular: Array
    sparse: Array


class StoredIntervals(BaseModel):
    """A row for regular series and one for sparse ones. Quantiles: 0.1, 0.9, 0.025 and 0.975."""

    slopes: Array
    quantiles: Array


class StoredForecaster(BaseModel):
    """Format 1. Each member is its recipe and the state that its `learn` returned."""

    members: dict[str, InstanceOf[Fitted]]
    blend: StoredBlend
    intervals: dict[str, StoredIntervals]
    horizon: int
    step_correlation: Array

    def write(self, folder: Path) -> None:
        save_state(dict(self), folder)

    @classmethod
    def read(cls, folder: Path) -> "StoredForecaster":
        return cls.model_validate(load_state(folder))
