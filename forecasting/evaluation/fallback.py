"""What stands in where a model has no forecast, and how the output says so."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.naive import SeasonalNaive
from rollcast.forecasting.models.protocol import Fitted
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.drivers import lacks_future
from rollcast.forecasting.series.forecast import BASE, Forecast

FALLBACK = Fitted(SeasonalNaive(), {})
_MODEL_REASONS = {"short_history": "too little history", "not_finite": "no finite forecast"}
_DRIVER_REASONS = {"missing_driver": " (no future {})"}


def or_fallback(forecast: Forecast, fallback: Floats) -> Forecast:
    """A series that falls back gets a mean. Its quantiles and parts stay NaN."""
    return forecast.moved_to(np.where(np.isnan(forecast.mean), fallback, forecast.mean), part=BASE)


def fallbacks(
    members: Mapping[str, Fitted], forecasts: Mapping[str, Forecast], panel: Panel
) -> pd.DataFrame:
    """True where a series did without a model or a driver. Columns are (kind of reason, name)."""
    lacks = {}
    for name, fitted in members.items():
        absent = np.isnan(forecasts[name].mean[:, 0])
        short = panel.counts < fitted.model.min_history(panel)
        lacks["short_history", name], lacks["not_finite", name] = absent & short, absent & ~short
    horizon = next(iter(forecasts.values())).mean.shape[1]
    for name, driver in panel.drivers.items():
        lacks["missing_driver", name] = lacks_future(driver, panel, horizon)
    return pd.DataFrame(lacks)


def model_labels(
    members: Mapping[str, Fitted], forecasts: Mapping[str, Forecast], panel: Panel
) -> pd.Series:
    """For each series, what forecast it and why any model or driver had no part."""
    lacks = fallbacks(members, forecasts, panel)
    packed = pd.DataFrame(np.packbits(lacks.to_numpy(), axis=1))
    patterns = packed.groupby(list(packed), sort=False).ngroup()
    examples = lacks[~patterns.duplicated()].to_numpy()
    labels = [_label(list(members), list(lacks.columns[row])) for row in examples]
    return pd.Series(labels, dtype=str).take(patterns).reset_index(drop=True)


def _label(models: list[str], lacking: list[tuple[str, str]]) -> str:
    absent = {name for kind, name in lacking if kind in _MODEL_REASONS}
    working = [name for name in models if name not in absent]
    used = "blend" if len(working) > 1 else next(iter(working), FALLBACK.model.label)
    why = [
        f"{', '.join(names)}: {text}"
        for reason, text in _MODEL_REASONS.items()
        if (names := [name for kind, name in lacking if kind == reason])
    ]
    drivers = "".join(_DRIVER_REASONS.get(kind, "").format(name) for kind, name in lacking)
    return (f"{used} ({'; '.join(why)})" if why else used) + drivers
