"""Settings that say what to forecast with."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from rollcast.forecasting.settings.validation import Options, split_commas

MAX_HORIZON = 10_000

ModelChoice = str | dict[str, Any]
Metric = Literal["rmse", "mae", "mase", "wape", "pinball"]


class ModellingSettings(Options):
    horizon: int | None = Field(default=None, ge=1, le=MAX_HORIZON)
    """Periods to forecast. By default 12 months, 8 quarters, 13 weeks, 28 days or 48 hours."""

    models: Annotated[list[ModelChoice] | None, BeforeValidator(split_commas)] = Field(
        default=None, min_length=1
    )
    """Models to backtest and blend, as `rollcast models` lists them, or package.module:name."""

    windows: int = Field(default=3, ge=1, le=100)
    """Rolling cutoffs in the backtest."""

    metric: Metric | None = None
    """What the blend's weights and the champion are judged by. By default, weights go by errors
    relative to each series' size, and the champion by RMSE."""

    seed: int = Field(default=0, ge=0, lt=2**32)
    """The same data, settings and seed give the same numbers."""
