"""What the section for analysts shows beside the backtest's own tables."""

from typing import Any

import pandas as pd

from rollcast.forecasting.arrays import ratio
from rollcast.forecasting.models.catalog import MODELS
from rollcast.forecasting.publishing.summary import Summary

FINDINGS = ("fallback", "failed_model", "decomposition", "renamed_key", "gaps_in_totals", "one_off")
METHODS = {"blend": "The published mix of the others"} | {
    name: entry.helps.partition(". ")[0] for name, entry in MODELS.items()
}
_CHARTED_MODELS = 3


def error_by_step(summary: Summary) -> list[dict[str, Any]]:
    """Curves of WAPE in per cent, from the first step on."""
    by_step, live = summary.backtest.by_step, summary.track_record.by_step
    curves = {}
    if len(by_step):
        best = summary.backtest.leaderboard["model"].head(_CHARTED_MODELS)
        for model in dict.fromkeys(["blend", *best]):
            curves[model] = by_step[by_step["model"] == model]
    if len(summary.backtest.by_level):
        # The curves above pool all levels, and the track record holds the bottom one alone.
        promise = summary.backtest.promise
        wape = ratio(promise["miss"], promise["size"])
        curves["blend, without totals"] = pd.DataFrame({"step": promise.index + 1, "wape": wape})
    curves["as published"] = live
    return [
        {"name": name, "y": _from_the_first_step(known)}
        for name, curve in curves.items()
        if len(known := curve.dropna(subset="wape").set_index("step")["wape"])
    ]


def _from_the_first_step(wape: pd.Series) -> list[float | None]:
    percents = (100 * wape).round(3).to_dict()
    return [percents.get(step) for step in range(1, int(wape.index.max()) + 1)]
