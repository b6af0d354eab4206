"""The table of model names. Modules load on first use, so listing models imports no library."""

from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.metadata import entry_points, requires
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple

from rollcast.forecasting.errors import Refusal, not_installed
from rollcast.forecasting.settings.modelling import ModelChoice
from rollcast.forecasting.settings.validation import suggestion, validated

if TYPE_CHECKING:
    from rollcast.forecasting.models.protocol import Model

ENTRY_POINTS = "rollcast.models"


class Entry(NamedTuple):
    """Where a class is, when it helps, and the extra that it needs, named as its module is."""

    location: str
    helps: str
    extra: str | None = None


MODELS = {
    "naive": Entry("naive:Naive", "Repeats the last value. Prices and other random walks."),
    "drift": Entry("naive:Drift", "Extends the average change. Steady growth."),
    "seasonal_naive": Entry("naive:SeasonalNaive", "Repeats the last season. The bar to clear."),
    "ets": Entry("ets:ExponentialSmoothing", "Smooths level, trend and season. Most series."),
    "theta": Entry("theta:Theta", "Smoothing with half the trend. Short or noisy series."),
    "pretrained": Entry("pretrained.model:Pretrained", "Has seen shocks and launches. Any series."),
    "rnn": Entry("recurrent.networks:RNN", "The simplest recurrent network. Short memory."),
    "lstm": Entry("recurrent.networks:LSTM", "A gated network. Many related series."),
    "gru": Entry("recurrent.networks:GRU", "A lighter gated network. Many related series."),
    "nnetar": Entry("recurrent.networks:NNETAR", "A feed-forward network. Nonlinear cycles."),
    "trees": Entry("trees.model:Trees", "Boosted trees. Many daily or weekly series, drivers."),
    "ensemble": Entry("ensemble.model:Ensemble", "500 small networks, filtered. A few series."),
    "croston": Entry("intermittent:Croston", "Demand size over the wait for it. Steady spares."),
    "tsb": Entry("intermittent:TSB", "Demand size times its chance. Items that die out."),
    "imapa": Entry("imapa:IMAPA", "Smooths totals over several spans. Any sparse demand."),
    "esn": Entry("esn:EchoState", "A fixed random network. Long, smooth or chaotic signals."),
    "arima": Entry("arima:ARIMA", "Seasonal ARIMA, orders from the data. Takes drivers."),
    "dlm": Entry("dlm:DLM", "A regression whose coefficients move. Gaps, changing drivers."),
    "tbats": Entry("tbats:TBATS", "Fourier seasons of any length. Slow: a few series.", "tbats"),
    "prophet": Entry("prophet:Prophet", "Trend, seasons and holidays. Daily data.", "prophet"),
    "chronos": Entry("chronos:Chronos", "Chronos-2, pre-trained. Slow. Reads drivers.", "chronos"),
}
WRAPPERS = {
    "drivers": Entry(
        "drivers:Drivers", "Adds known drivers. Applied by itself when there are any."
    ),
    "additive": Entry("decomposing:Additive", "Removes a fixed season of constant size."),
    "multiplicative": Entry(
        "decomposing:Multiplicative", "Removes a season that grows with level."
    ),
    "stl": Entry("decomposing:STL", "Removes a season whose shape changes slowly."),
    "mstl": Entry("decomposing:MSTL", "Removes several seasons. Daily and hourly data."),
    "linear": Entry("interpolating:Linear", "Adds points on straight lines. Short series."),
    "fractal": Entry("interpolating:Fractal", "Adds points as rough as the series. Short series."),
}


def installed() -> dict[str, str]:
    """The models that other packages offer, each as `package.module:name`. None is imported."""
    points = entry_points(group=ENTRY_POINTS)
    return {p.name: f"{p.module}:{p.attr}" for p in points if p.name not in MODELS | WRAPPERS}


def build(choice: Any) -> "Model":
    """A model from its name, from a table of its name and options, or from the user's own object.

    In `{"name": "stl+lstm", "window": 12, "stl": {"robust": True}}`, plain options go to the
    innermost model, and a wrapper's are a table under its name.
    """
    from rollcast.forecasting.models.own import imported, own_model

    def innermost(name: str, options: dict[str, Any]) -> "Model":
        if name == "trees" and "regressor" in options:
            from rollcast.forecasting.models.trees.regressor import WithRegressor

            given = options.pop("regressor")
            return WithRegressor.of(imported(given) if isinstance(given, str) else given, options)
        if name in MODELS:
            return _create(name, MODELS[name], options)
        offered = {} if ":" in name else installed()
        if ":" not in name and name not in offered:
            raise _unknown(name, [*MODELS, *offered])
        return own_model(imported(offered.get(name, name)), options)

    if isinstance(choice, dict) and not isinstance(choice.get("name", ""), str):
        return own_model(choice["name"], {k: v for k, v in choice.items() if k != "name"})
    return _wrapped(choice, innermost) if isinstance(choice, str | dict) else own_model(choice, {})


def rebuild(recipe: ModelChoice) -> "Model":
    """`build` for what the user did not write: it imports no code. See `own.bound`."""
    from rollcast.forecasting.models.own import Unbound
    from rollcast.forecasting.models.protocol import OWN_CODE

    def innermost(name: str, options: dict[str, Any]) -> "Model":
        if code := options.pop(OWN_CODE, None):
            return Unbound(code=code, stored_label=name, options=options)
        if ":" in name or (name not in MODELS and name in installed()):
            raise Refusal(f"Only the project's file may name code, such as {name!r}. Add it there.")
        if name not in MODELS:
            raise _unknown(name, list(MODELS))
        return _create(name, MODELS[name], options)

    return _wrapped(recipe, innermost)


def _wrapped(choice: ModelChoice, innermost: Callable[[str, dict[str, Any]], "Model"]) -> "Model":
    options = {"name": choice} if isinstance(choice, str) else dict(choice)
    label = str(options.pop("name", ""))
    *wrappers, name = (part.strip() for part in label.split("+"))
    _check_wrappers(wrappers, name)
    tables: dict[str, Any] = {wrapper: options.pop(wrapper, {}) for wrapper in reversed(wrappers)}
    model = innermost(name, options)
    for wrapper, table in tables.items():
        if not isinstance(table, dict):
            raise Refusal(f"In {label!r}, {wrapper!r} is {table!r}. Give a table of its options.")
        model = _create(wrapper, WRAPPERS[wrapper], table | {"inner": model})
    return model


def _unknown(name: str, known: list[str]) -> Refusal:
    if not name:
        return Refusal("A model has no name. List models, as in ['ets', {'name': 'theta'}].")
    if name in WRAPPERS:
        return Refusal(f"{name!r} wraps another model. Name one after it, as in '{name}+ets'.")
    return Refusal(f"There is no model {name!r}. {suggestion(name, known)}")


def _check_wrappers(wrappers: list[str], name: str) -> None:
    for wrapper in wrappers:
        if wrapper in MODELS:
            raise Refusal(f"{wrapper!r} cannot wrap a model. Separate models with commas.")
        if wrapper not in WRAPPERS:
            raise Refusal(f"There is no wrapper {wrapper!r}. {suggestion(wrapper, list(WRAPPERS))}")
        if wrappers.count(wrapper) > 1:
            raise Refusal(f"{wrapper!r} wraps {name!r} more than once. Name it once.")


def _create(name: str, entry: Entry, options: dict[str, Any]) -> "Model":
    if entry.extra and not find_spec(entry.extra):
        # The module's name may be a stranger's package, so the extra's own requirement is given.
        needs = (line.partition(";") for line in requires("rollcast") or ())
        package = next(need for need, _, marker in needs if f'"{entry.extra}"' in marker)
        raise not_installed(f"The model {name!r}", package)
    module, kind = entry.location.split(":")
    model = getattr(import_module(f"{__package__}.{module}"), kind)
    return validated(model, options, subject=f"{name} option")


def build_all(choices: Sequence[Any]) -> dict[str, "Model"]:
    """Models by distinct names: a second `lstm` with other options is `lstm_2`."""
    models: dict[str, Model] = {}
    for model in map(build, choices):
        if model not in models.values():
            same = sum(other.label == model.label for other in models.values())
            models[f"{model.label}_{same + 1}" if same else model.label] = model
    return models
