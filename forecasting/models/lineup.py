"""The models that a run uses."""

from collections.abc import Sequence

from rollcast.forecasting.models.catalog import build_all
from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.settings.modelling import ModelChoice

DEFAULT_MODELS = ("naive", "drift", "seasonal_naive", "imapa", "theta", "ets", "pretrained")


def lineup(choices: Sequence[ModelChoice] | None) -> dict[str, Model]:
    return build_all(choices or DEFAULT_MODELS)
