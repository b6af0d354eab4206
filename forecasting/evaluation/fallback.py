"""What stands in where a model has no forecast, and how the output says so."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.naive import SeasonalNaive
from rollcast.forecasting.models.protocol import Fitted
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.drivers import noting_missing_drivers
from rollcast.forecasting.series.forecast import BASE, Forecast

FALLBACK = Fitted(SeasonalNaive(), {})
_REASONS = ("", "too little history", "no finite forecast")


def or_fallback(forecast: Forecast, fallback: Floats) -> Forecast:
    """A series that falls back gets a mean. Its quantiles and parts stay NaN."""
    return forecast.moved_to(np.where(np.isnan(forecast.mean), fallback, forecast.mean), part=BASE)


def model_labels(
    members: Mapping[str, Fitted], forecasts: Mapping[str, Forecast], panel: Panel
) -> pd.Series:
    """For each series, what forecast it and why any model or driver had no part."""
    reasons = {
        name: np.isnan(forecasts[name].mean[:, 0])
        * (1 + (panel.counts >= fitted.model.min_history(panel)))
        for name, fitted in members.items()
    }
    groups = pd.DataFrame(reasons).groupby(list(reasons))
    patterns = groups.size().index.to_frame().to_numpy()
    labels = [_label(dict(zip(members, pattern, strict=True))) for pattern in patterns]
    chosen = pd.Series(labels, dtype=str).take(groups.ngroup()).reset_index(drop=True)
    return noting_missing_drivers(chosen, panel, next(iter(forecasts.values())).mean.shape[1])


def _label(reasons: dict[str, int]) -> str:
    working = [name for name, reason in reasons.items() if not reason]
    used = "blend" if len(working) > 1 else next(iter(working), FALLBACK.model.label)
    why = [
        f"{', '.join(names)}: {text}"
        for code, text in enumerate(_REASONS)
        if code and (names := [name for name, reason in reasons.items() if reason == code])
    ]
    return f"{used} ({'; '.join(why)})" if why else used
