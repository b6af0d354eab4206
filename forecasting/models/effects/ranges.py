"""What each driver does to the whole panel, in the terms of a planner: "10% off sells 24% more"."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rollcast.forecasting.arrays import ratio
from rollcast.forecasting.models.effects.learning import effects_of
from rollcast.forecasting.models.effects.regression import MAX_LOG_EFFECT
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.usual import usual_level

PRICE_CHANGE, LEVEL_CHANGE = -0.1, 0.1
_COLUMNS = ["driver", "change", "effect", "lo_80", "hi_80"]


def effect_ranges(panel: Panel) -> pd.DataFrame:
    """A row for each driver. `effect` and its bounds are shares of sales, in the same period.

    `change` is a share of the usual level, or NaN for an event of the usual size.
    """
    if not panel.drivers:
        return pd.DataFrame(columns=_COLUMNS)
    effects, rows = effects_of(panel), []
    weights = effects["levels"][:-1] * panel.live
    weights[: hierarchy_of(panel).totals] = 0
    for term, name in enumerate(effects["drivers"]):
        closes = any(name == rule for rule, _ in effects["closures"])
        if effects["lagged"][term] or (closes and not effects["slopes"][:, term].any()):
            continue
        kind = effects["kinds"][name]
        change = {"price": PRICE_CHANGE, "level": LEVEL_CHANGE, "event": np.nan}[kind]
        usual = np.nan_to_num(usual_level(panel.drivers[name], kind, panel)[:, 0])
        move = {
            "price": np.log1p(change),
            "level": change * usual / effects["sizes"][:, term],
            "event": 1,
        }[kind]
        # Errors are taken to agree from series to series, as those of the panel's slope do.
        doubt = np.sqrt(effects["variances"][:-1, term]) * np.abs(move)
        totals = effects["slopes"][:-1, term] * move + np.outer(ndtri([0.5, 0.1, 0.9]), doubt)
        factors = np.exp(totals.clip(-MAX_LOG_EFFECT, MAX_LOG_EFFECT))
        shares = np.where(effects["multiplies"][:-1], factors - 1, totals)
        rows.append([name, change, *ratio(shares @ weights, weights.sum())])
    return pd.DataFrame(rows, columns=_COLUMNS)
