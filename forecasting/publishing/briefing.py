"""A publication in a few lines: the total, how it has moved, and where to look first."""

import numpy as np

from rollcast.forecasting.publishing.changes import CAUSES
from rollcast.forecasting.publishing.summary import Summary
from rollcast.forecasting.result import Result
from rollcast.forecasting.series.columns import amount
from rollcast.forecasting.tables.wording import counted

SERIES_NAMED = 3
_CAUSES = dict(zip(CAUSES, ("new actuals", "drivers", "the planner"), strict=True))


def total_change(summary: Summary) -> dict[str, float]:
    """The bottom level's `changes`, summed. Empty for a first publication."""
    if (changes := summary.changes).empty:
        return {}
    if "level" in changes:
        changes = changes[changes["level"] == changes["level"].iloc[-1]]
    sums = changes.select_dtypes("number").sum()
    return dict(zip(("previous", "forecast", "change", *CAUSES), sums, strict=True))


def briefing(result: Result, summary: Summary) -> tuple[str, ...]:
    panel = result.panel
    ends = (panel.timeline.name(panel.length + step) for step in (0, result.horizon - 1))
    lines = [f"Total for {' to '.join(dict.fromkeys(ends))}: {amount(summary.total)}"]
    if not (result.addable and result.workings.settings.adds_over_time):
        lines = []
    elif moved := total_change(summary):
        # Sums of the same numbers in another order differ in their last digits.
        least = 1e-9 * max(abs(moved["previous"]), abs(moved["forecast"]))
        share = f" ({moved['change'] / abs(moved['previous']):+.1%})" if moved["previous"] else ""
        causes = [f"{v} {_signed(moved[k])}" for k, v in _CAUSES.items() if abs(moved[k]) > least]
        said = f"{_signed(moved['change'])}{share}: {', '.join(causes)}" if causes else "none"
        lines.append(f"Change since the last publication, in the periods that both cover: {said}")
    if count := summary.attention.series:
        lines.append(f"{counted(count, 'series')} need{'s' * (count == 1)} attention:")
        first = summary.attention.listed.drop_duplicates("row").head(SERIES_NAMED)
        lines += [f"  {row.series}: {row.reason}. {row.detail}" for row in first.itertuples()]
    return tuple(lines)


def _signed(value: float) -> str:
    return ("-" if np.signbit(value) else "+") + amount(abs(value))
