"""Users' own models: from an object, from `package.module:name`, or from an entry point."""

import hashlib
import inspect
import json
import sys
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NoReturn

import numpy as np

from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.models.functions import Function, StatsForecast
from rollcast.forecasting.models.protocol import Model, State, code_of
from rollcast.forecasting.models.wrapper import Wrapper
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.settings.credentials import in_one_line
from rollcast.forecasting.settings.validation import validated

# Columns of a backtest, beside which each model gets one.
_RESERVED = ("blend", "actual", "cutoff", "period", "level")


def imported(name: str) -> Any:
    """What `package.module:name` stands for."""
    try:
        return resolve_name(name)
    except (Exception, SystemExit) as error:
        raise Refusal(
            f"{name!r} cannot be imported. {in_one_line(error)}. Check the name, and install its "
            "package or put its file beside the project's file."
        ) from error


def own_model(target: Any, options: dict[str, Any]) -> Model:
    """From a `Model` or its class, a statsforecast model or its class, or a function."""
    code = code_of(target)
    subject = f"{code} option"
    called = {"target": target, "options": options, "built_with": _built_with(target)}
    if isinstance(target, type) and issubclass(target, Model):
        if inspect.isabstract(target):
            raise Refusal(f"{code} lacks {', '.join(target.__abstractmethods__)}. Write it.")
        model = validated(target, options, subject=subject)
    elif isinstance(target, Model):
        changed = dict(target) | options
        model = validated(type(target), changed, subject=subject) if options else target
    elif hasattr(target, "forecast") and hasattr(target, "new"):
        model = validated(StatsForecast, called, subject=subject)
        takes = target if isinstance(target, type) else lambda: None
        _check_arguments(inspect.signature(takes).bind_partial, code, **options)
    elif callable(target) and not isinstance(target, type):
        model = validated(Function, called, subject=subject)
        _check_arguments(inspect.signature(target).bind, code, "history", "horizon", **options)
    else:
        raise Refusal(
            f"{code} is not a model. Give a name, a function of the history and the horizon, "
            "a subclass of Model, or a model from statsforecast."
        )
    if not hasattr(model, "label"):
        raise Refusal(f"{code} has no name. Give the class one, as in: name = 'my_model'.")
    if model.label in _RESERVED:
        raise Refusal(f"A model cannot be named {model.label!r}, as a column is. Rename {code}.")
    return model


def _built_with(target: Any) -> str:
    """A digest of the plain arguments inside an object. They may be private, so none is stored."""
    if isinstance(target, partial):
        held = {str(place): value for place, value in enumerate(target.args)} | target.keywords
    elif inspect.isroutine(target) or isinstance(target, type):
        held = {}
    else:
        taken = inspect.signature(type(target).__init__).parameters
        held = {name: getattr(target, name) for name in taken if hasattr(target, name)}
    if not held:
        return ""
    text = json.dumps(sorted(held.items()), skipkeys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _plain(value: Any) -> Any:
    """Other objects count by their class, as their text may hold an address in memory."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else code_of(value)


def _check_arguments(bind: Any, code: str, /, *arguments: str, **options: Any) -> None:
    try:
        bind(*arguments, **options)
    except TypeError as error:
        given = ", ".join([*arguments, *options])
        raise Refusal(f"{code} cannot be given ({given}): {error}. Change either.") from None


class Unbound(Model):
    """A stored model of the user's own, as it loads: without its code."""

    code: str
    stored_label: str
    options: dict[str, Any]

    @property
    def own_code(self) -> str:
        return self.code

    @property
    def label(self) -> str:
        return self.stored_label

    def forecast(self, state: State, panel: Panel, horizon: int) -> NoReturn:
        raise self.refusal()

    def refusal(self) -> Refusal:
        return Refusal(
            f"The stored model uses {self.code}, and runs no code that you have not named. "
            "List it in 'models', or train again without it."
        )


def bound(stored: Model, named: Collection[Model]) -> Model:
    """The stored model with its own options, and the code of one that the user has named."""
    if isinstance(stored, Wrapper):
        return stored.model_copy(update={"inner": bound(stored.inner, named)})
    if not isinstance(stored, Unbound):
        return stored
    found = [model for model in map(_innermost, named) if model.own_code == stored.code]
    same = stored.label, stored.options
    found = [m for m in found if (m.label, m.model_dump(mode="json")) == same] or found
    if not found:
        raise stored.refusal()
    built_with = stored.options.get("built_with", "")
    if not (found := [m for m in found if getattr(m, "built_with", "") == built_with]):
        raise Refusal(
            f"The stored model uses {stored.code} with other arguments than it has now. "
            "Give it those that it was trained with, or train again."
        )
    if any(model != found[0] for model in found):
        raise Refusal(f"Several of the models are {stored.code}. Give each a name of its own.")
    options = dict(found[0]) | stored.options
    return validated(type(found[0]), options, subject=f"{stored.code} option")


def code_digests(models: Iterable[Model]) -> dict[str, str]:
    """Of the file that holds each of the user's models, so that an edit counts as a change."""
    modules = {code.partition(":")[0] for model in models if (code := model.own_code)}
    files = {name: getattr(sys.modules.get(name), "__file__", None) for name in sorted(modules)}
    return {
        name: hashlib.sha256(Path(file).read_bytes()).hexdigest()
        for name, file in files.items()
        if file and Path(file).is_file()
    }


def _innermost(model: Model) -> Model:
    return _innermost(model.inner) if isinstance(model, Wrapper) else model
