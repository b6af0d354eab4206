"""How the page writes numbers."""

from typing import Any

import numpy as np

from rollcast.forecasting.publishing.headings import PERCENTAGES
from rollcast.forecasting.series.columns import amount


def signed(value: float) -> str:
    return "+" * int(value > 0) + amount(value)


def percent(share: float, with_sign: bool = False) -> str:
    return f"{share:{'+' if with_sign else ''}z,.1%}"


def chance(share: float) -> str:
    """A forecast is never certain."""
    return "under 1%" if share < 0.01 else "over 99%" if share > 0.99 else f"{share:.0%}"


def cell(value: Any, column: str) -> str:
    if isinstance(value, str):
        return value
    if not np.isfinite(value):
        return ""
    if own := {"gap": signed, "chance": chance}.get(column):
        return own(value)
    if column in PERCENTAGES:
        return percent(value, column in ("bias", "gain_over_seasonal_naive"))
    return f"{value:,.3f}" if column.startswith(("mase", "rmse_vs")) else amount(value)
