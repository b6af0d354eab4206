"""The table of model names. Modules load on first use, so listing models imports no library."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.settings.modelling import ModelChoice
from rollcast.forecasting.settings.validation import suggestion, validated

if TYPE_CHECKING:
    from rollcast.forecasting.models.protocol import Model


class Entry(NamedTuple):
    location: str
    helps: str


MODELS = {
    "naive": Entry("naive:Naive", "Repeats the last value. Prices and other random walks."),
    "drift": Entry("naive:Drift", "Extends the average change. Steady growth."),
    "seasonal_naive": Entry("naive:SeasonalNaive", "Repeats the last season. The bar to clear."),
}


def build(choice: ModelChoice) -> "Model":
    """A model from its name, or from a table of its name and options."""
    options = {"name": choice} if isinstance(choice, str) else dict(choice)
    name = str(options.pop("name", ""))
    if name not in MODELS:
        raise Refusal(f"There is no model {name!r}. {suggestion(name, list(MODELS))}")
    module, kind = MODELS[name].location.split(":")
    model = getattr(import_module(f"{__package__}.{module}"), kind)
    return validated(model, options, subject=f"{name} option")


def build_all(choices: Sequence[ModelChoice]) -> dict[str, "Model"]:
    """Models by distinct names: a second `lstm` with other options is `lstm_2`."""
    models: dict[str, Model] = {}
    for model in map(build, choices):
        if model not in models.values():
            same = sum(other.label == model.label for other in models.values())
            models[f"{model.label}_{same + 1}" if same else model.label] = model
    return models
