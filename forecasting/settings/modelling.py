"""Settings that say what to forecast with."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from rollcast.forecasting.settings.validation import Options, split_commas

MAX_HORIZON = 10_000

ModelChoice = str | dict[str, Any]
Metric = Literal["rmse", "mae", "mase", "wape", "pinball"]


class ModellingSettings(Options):
    horizon: int | None = Field(default=None, ge=1, le=MAX_HORIZON)
    """Periods to forecast. By default 5 years, 8 quarters, 12 months, 13 weeks, 28 days, 48 hours
    or 12 undated steps."""

    models: Annotated[list[ModelChoice] | None, BeforeValidator(split_commas)] = Field(
        default=None, min_length=1
    )
    """Models to backtest and blend, as `rollcast models` lists them, or package.module:name."""

    windows: int = Field(default=3, ge=1, le=100)
    """How many past dates the backtest forecasts from."""

    metric: Metric | None = None
    """What the blend's weights and the champion are judged by. By default, weights go by errors
    relative to each series' size, and the champion by RMSE."""

    seed: int = Field(default=0, ge=0, lt=2**32)
    """The same data, settings and seed give the same numbers."""
