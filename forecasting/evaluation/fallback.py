"""What stands in where a model has no forecast, and how the output says so."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats
from rollcast.forecasting.models.naive import SeasonalNaive
from rollcast.forecasting.models.protocol import Fitted
from rollcast.forecasting.panel import Panel

FALLBACK = Fitted(SeasonalNaive(), {})
_REASONS = ("", "too little history", "no finite forecast")


def or_fallback(forecasts: Floats, fallback: Floats) -> Floats:
    return np.where(np.isnan(forecasts), fallback, forecasts)


def model_labels(
    members: Mapping[str, Fitted], forecasts: Mapping[str, Floats], panel: Panel
) -> pd.Categorical:
    """For each series, what forecast it and why any model did not."""
    reasons = {
        name: np.isnan(forecasts[name][:, 0]) * (1 + (panel.counts >= f.model.min_history(panel)))
        for name, f in members.items()
    }
    groups = pd.DataFrame(reasons).groupby(list(reasons))
    patterns = groups.size().index.to_frame().to_numpy()
    labels = [_label(dict(zip(members, pattern, strict=True))) for pattern in patterns]
    return pd.Categorical.from_codes(groups.ngroup().to_numpy(), labels)


def _label(reasons: dict[str, int]) -> str:
    working = [name for name, reason in reasons.items() if not reason]
    used = "blend" if len(working) > 1 else next(iter(working), FALLBACK.model.label)
    why = [
        f"{', '.join(names)}: {text}"
        for code, text in enumerate(_REASONS)
        if code and (names := [name for name, reason in reasons.items() if reason == code])
    ]
    return f"{used} ({'; '.join(why)})" if why else used
