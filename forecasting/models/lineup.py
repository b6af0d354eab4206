"""The models that a run uses."""

from collections.abc import Sequence

from rollcast.forecasting.models.catalog import build_all
from rollcast.forecasting.models.protocol import Model
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.settings.modelling import ModelChoice

DEFAULT_MODELS = ("seasonal_naive", "imapa", "theta", "ets", "pretrained")
MIN_SERIES_FOR_TREES = 10


def lineup(choices: Sequence[ModelChoice] | None, panel: Panel | None = None) -> dict[str, Model]:
    """The defaults depend on the panel. Without one, they are those that every panel gets."""
    trees = ("trees",) if panel is not None and _suits_trees(panel) else ()
    return build_all(choices or DEFAULT_MODELS + trees)


def _suits_trees(panel: Panel) -> bool:
    """They learn across series, from drivers and dates. Plain months give them nothing to find."""
    dated = panel.timeline.frequency in ("daily", "weekly")
    return len(panel) >= MIN_SERIES_FOR_TREES and (dated or bool(panel.drivers))
