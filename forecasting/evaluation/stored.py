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


class StoredGate(BaseModel):
    leeway: float


class StoredIntervals(BaseModel):
    """For regular series, and for sparse ones."""

    stretch: Array


class StoredFormat1Intervals(BaseModel):
    """A row for regular series and one for sparse ones. Quantiles: 0.1, 0.9, 0.025 and 0.975."""

    slopes: Array
    quantiles: Array


class StoredForecaster(BaseModel):
    """Each member is its recipe and the state that its `learn` returned.

    `guide` is the member that guides the intervals, or a model that does only that. Format 1 has
    no guide and no gate.
    """

    members: dict[str, InstanceOf[Fitted]]
    blend: StoredBlend
    intervals: dict[str, StoredIntervals | StoredFormat1Intervals]
    horizon: int
    step_correlation: Array
    guide: str | InstanceOf[Fitted] | None = None
    gate: StoredGate | None = None

    def write(self, folder: Path) -> None:
        save_state(dict(self), folder)

    @classmethod
    def read(cls, folder: Path) -> "StoredForecaster":
        return cls.model_validate(load_state(folder))
