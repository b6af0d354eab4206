"""All of Rollcast's logic, usable without Prefect or MLflow."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rollcast.forecasting.pipeline import forecast

__all__ = ["forecast"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `rollcast --help` does not wait for pandas.
    if name == "forecast":
        from rollcast.forecasting.pipeline import forecast

        return forecast
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
