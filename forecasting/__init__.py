"""All of Rollcast's logic, usable without Prefect or MLflow."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rollcast.forecasting.errors import Failure, Refusal
    from rollcast.forecasting.library.calls import backtest, forecast
    from rollcast.forecasting.library.trained import load
    from rollcast.forecasting.models.protocol import Model

__all__ = ["Failure", "Model", "Refusal", "backtest", "forecast", "load"]

# Loaded on first use, so that `rollcast --help` does not wait for pandas.
_HOMES = {
    "Failure": "errors",
    "Model": "models.protocol",
    "Refusal": "errors",
    "backtest": "library.calls",
    "forecast": "library.calls",
    "load": "library.trained",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
