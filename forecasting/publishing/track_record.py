"""How published forecasts fared against the actuals that came after them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import ratio
from rollcast.forecasting.evaluation.metrics import error_terms, inside, scores_from
from rollcast.forecasting.findings import Finding
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.publishing.earlier import Earlier
from rollcast.forecasting.publishing.layout import read_detail
from rollcast.forecasting.series.columns import INTERVALS, NARROW
from rollcast.forecasting.series.hierarchy import hierarchy_of

DRIFT_PERIODS = 6
DRIFT_POINTS = 10
DRIFT_RATIO = 1.5

_SUMS = (
    *("points", "error", "miss", "squared", "size", "naive_squared"),
    *(f"inside_{percent}" for percent in INTERVALS),
    *("total_miss", "total_size", "promised", "overridden", "override_miss", "model_miss"),
)


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """Errors pooled over the bottom level, so that no total counts twice.

    Attributes:
        sums: A row for each publication and step that has actuals. `age` counts periods back
            from the latest actual; the other columns add up over any set of rows.
    """

    sums: pd.DataFrame

    @cached_property
    def by_step(self) -> pd.DataFrame:
        return _scores(self.sums.groupby("step")[list(_SUMS)].sum()).reset_index()

    @property
    def by_cutoff(self) -> pd.DataFrame:
        """Each publication's own scores, by the name of its last period."""
        return _scores(self.sums.groupby("cutoff")[list(_SUMS)].sum())

    @cached_property
    def metrics(self) -> dict[str, float]:
        """The whole record. A figure that cannot be computed yet is left out."""
        if self.sums.empty:
            return {}
        whole = self.sums[list(_SUMS)].sum()
        figures = _scores(whole.to_frame().T).iloc[0].to_dict()
        figures["publications"] = self.sums["cutoff"].nunique()
        figures["override_gain"] = 1 - ratio(whole["override_miss"], whole["model_miss"])
        figures["overridden_points"] = whole["overridden"] or np.nan
        recent = self.sums[(self.sums["age"] < DRIFT_PERIODS) & self.sums["promised"].notna()]
        if recent["points"].sum() >= DRIFT_POINTS:
            figures["error_vs_backtest"] = ratio(recent["miss"].sum(), recent["promised"].sum())
        return {name: float(value) for name, value in figures.items() if np.isfinite(value)}

    @property
    def curves(self) -> dict[str, dict[int, float]]:
        """Each figure by periods ahead, as in `wape_by_step`."""
        return self.by_step.set_index("step").add_suffix("_by_step").to_dict()

    def describe(self) -> str:
        """The whole record in a planner's words. Empty until an actual has arrived."""
        if not (figures := self.metrics):
            return ""
        count = int(figures["publications"])
        said = [f"{count} earlier publication{'s' * (count != 1)} can be checked against actuals."]
        if "wape" in figures:
            said.append(
                f"Forecasts missed by {figures['wape']:.1%} on average, and ran "
                f"{_sided(figures['bias'], 'too high', 'too low')} overall."
            )
        if (gain := figures.get("gain_over_seasonal_naive")) is not None:
            said.append(
                f"They were {_sided(gain, 'better', 'worse')} than repeating the last season."
            )
        covered = figures[f"coverage_{NARROW}"]
        said.append(f"{covered:.1%} of actuals fell inside the {NARROW}% interval.")
        if (gain := figures.get("override_gain")) is not None:
            said.append(
                f"Overrides {'helped' if gain >= 0 else 'hurt'}: where they changed a forecast "
                f"({figures['overridden_points']:,.0f} in all), the error was "
                f"{_sided(gain, 'lower', 'higher')} than the model's."
            )
        return " ".join(said)

    @property
    def findings(self) -> tuple[Finding, ...]:
        if (drift := self.metrics.get("error_vs_backtest", 0)) <= DRIFT_RATIO:
            return ()
        message = (
            "Recent errors are {drift:.1f} times what the backtests promised. "
            "Look for a change in the business or in the data before relying on this forecast."
        )
        return (Finding.of("error_drift", 1, message, drift=drift),)


def score_earlier(earlier: Sequence[Earlier], panel: Panel) -> TrackRecord:
    scored = [_sums(publication, panel) for publication in earlier]
    if scored := [sums for sums in scored if len(sums)]:
        return TrackRecord(pd.concat(scored, ignore_index=True))
    return TrackRecord(pd.DataFrame(columns=["cutoff", "step", "age", *_SUMS], dtype=float))


def _sided(share: float, above_zero: str, below_zero: str) -> str:
    return f"{abs(share):,.1%} {above_zero if share >= 0 else below_zero}"


def _sums(earlier: Earlier, panel: Panel) -> pd.DataFrame:
    bottom = hierarchy_of(panel).bottom
    actuals = earlier.actuals(panel)[bottom]
    if np.isnan(actuals).all():
        return pd.DataFrame()
    cells: dict[str, Any] = dict(error_terms(earlier.read("forecast")[bottom], actuals))
    error = cells["error"]
    cells["points"] = ~np.isnan(error)
    cells["naive_squared"] = (earlier.seasonal_naive()[bottom] - actuals) ** 2
    for percent, bounds in INTERVALS.items():
        low, high = (earlier.read(name)[bottom] for name in bounds)
        cells[f"inside_{percent}"] = inside(low, high, actuals)
    model_error = error
    if earlier.has("model_forecast"):
        model_error = earlier.read("model_forecast")[bottom] - actuals
    cells["overridden"] = overridden = cells["points"] & (model_error != error)
    cells["override_miss"] = overridden * np.abs(error)
    cells["model_miss"] = overridden * np.abs(model_error)

    steps = np.arange(1, earlier.horizon + 1)
    sums = pd.DataFrame({name: np.nansum(values, axis=0) for name, values in cells.items()}, steps)
    sums["total_miss"] = sums["error"].abs()
    sums["total_size"] = np.abs(np.nansum(actuals, axis=0))
    promise = read_detail(earlier.folder, "promise").reindex(steps - 1, columns=["miss", "size"])
    sums["promised"] = sums["size"] * ratio(promise["miss"], promise["size"])
    sums = sums.assign(cutoff=earlier.cutoff, step=steps, age=panel.length - earlier.start - steps)
    return sums[sums["points"] > 0]


def _scores(sums: pd.DataFrame) -> pd.DataFrame:
    means = {name: ratio(sums[name], sums["points"]) for name in _SUMS}
    plain = scores_from(means)
    scores = {
        "points": sums["points"].astype(int),
        **{name: plain[name] for name in ("rmse", "wape", "bias")},
        **{f"coverage_{percent}": means[f"inside_{percent}"] for percent in INTERVALS},
        "gain_over_seasonal_naive": 1 - np.sqrt(ratio(sums["squared"], sums["naive_squared"])),
        "total_wape": ratio(sums["total_miss"], sums["total_size"]),
    }
    return pd.DataFrame(scores, sums.index)
