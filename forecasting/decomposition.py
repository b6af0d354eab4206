"""Each series' season and trend, for people to read.

It sees the whole history, so no model may use its result: models decompose inside `fit`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from rollcast.forecasting.arrays import Floats, Ints, observed_mean, ratio
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, in_blocks, map_threads
from rollcast.forecasting.series.columns import KEY_SUFFIX
from rollcast.forecasting.series.seasons import classical, repeating_lag, spans

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIGNIFICANCE = 0.01
# Multiplying has to leave this much less unexplained, or level series would split at random.
MULTIPLICATIVE_MARGIN = 0.95
# Variation below this share of a series' size is rounding.
ROUNDING = 1e-10
CHUNK_VALUES = 2_000_000


@dataclass(frozen=True, eq=False)
class Decomposition:
    """`figures` has a row a series: season, seasonal_strength, trend_strength and kind.

    A strength is the share of variance that the component explains, from 0 to 1, and NaN for
    a series shorter than two seasons. `season` is 1 where chance could explain the pattern.
    """

    panel: Panel
    figures: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        """The figures beside the key columns. A key named like a figure gets a suffix."""
        return self.panel.keys.reset_index(drop=True).join(self.figures, suffixes=(KEY_SUFFIX, ""))

    @cached_property
    def summary(self) -> dict[str, float]:
        """The commonest season, median strengths, and shares of all series."""
        seasons = self.figures["season"]
        strengths = self.figures[["seasonal_strength", "trend_strength"]].dropna(axis=1, how="all")
        return {
            "season_length": float(seasons[seasons > 1].mode().get(0, 1)),
            "seasonal_share": float((seasons > 1).mean()),
            "multiplicative_share": float((self.figures["kind"] == "multiplicative").mean()),
            **strengths.median().to_dict(),
        }

    def describe(self) -> str:
        seasonal = self.figures[self.figures["season"] > 1]
        if seasonal.empty:
            return "No series shows a season. Finding one takes at least two full cycles."
        season, strength = self.summary["season_length"], seasonal["seasonal_strength"].median()
        if len(self.figures) == 1:
            kind = seasonal["kind"].iloc[0]
            return f"The season is {season:.0f} periods long and {kind}, strength {strength:.2f}."
        verb = "is" if len(seasonal) == 1 else "are"
        return (
            f"{len(seasonal):,} of {len(self.figures):,} series {verb} seasonal, most often over "
            f"{season:.0f} periods, with a median strength of {strength:.2f}. "
            f"The season multiplies in {(seasonal['kind'] == 'multiplicative').sum():,} of them."
        )

    def parts(self, rows: Ints) -> tuple[Floats, Floats]:
        """Trend and season, each (rows, time). A multiplicative season is a factor around one."""
        values, figures = self.panel.values[rows], self.figures.iloc[rows]
        trend, seasonal = np.empty_like(values), np.zeros_like(values)
        for (season, kind), group in figures.groupby(["season", "kind"]).indices.items():
            length = int(season) if season > 1 else _smoothing_length(self.panel)
            found = classical(values[group], season=length, multiplicative=kind == "multiplicative")
            trend[group] = found.trend
            if season > 1:
                seasonal[group] = found.seasonal
        return trend, seasonal

    def components(self, row: int) -> pd.DataFrame:
        """One series by period: observed, and the three parts that add or multiply to it."""
        values = self.panel.values[[row]]
        trend, seasonal = self.parts(np.array([row]))
        multiplies = self.figures["kind"].iloc[row] == "multiplicative"
        remainder = values / trend / seasonal if multiplies else values - trend - seasonal
        parts = {"observed": values, "trend": trend, "seasonal": seasonal, "remainder": remainder}
        (first,), (span,) = spans(values)
        frame = pd.DataFrame({name: part[0] for name, part in parts.items()}, self.panel.periods)
        return frame.iloc[first : first + span]

    def plot(self, row: int | None = None) -> "Figure":
        """One series' components; by default, those of the largest."""
        from matplotlib.figure import Figure

        if row is None:
            values = self.panel.values
            sizes = in_blocks(lambda rows: np.nansum(np.abs(values[rows]), axis=1), len(values))
            row = int(np.concatenate(sizes).argmax())
        figure = Figure(figsize=(9, 7), layout="constrained")
        parts = self.components(row)
        for axes, name in zip(figure.subplots(4, sharex=True), parts, strict=True):
            axes.plot(parts.index, parts[name], linewidth=1)
            axes.set_ylabel(name)
        names = [*self.panel.keys.iloc[row], f"{self.figures['kind'].iloc[row]} decomposition"]
        figure.suptitle(", ".join(names), parse_math=False)
        return figure


def decompose(panel: Panel) -> Decomposition:
    """Measure each of the calendar's cycles in every series, and keep the clearest."""
    cycles = [round(cycle) for cycle in panel.timeline.cycles]
    if panel.timeline.frequency == "undated":
        cycles = repeating_lag(panel.values)

    def measure(rows: slice) -> pd.DataFrame:
        values = panel.values[rows]
        best = _measure(values, cycles[0] if cycles else _smoothing_length(panel), bool(cycles))
        for season in cycles[1:]:
            # Whole cycles only: each distinct length is a separate call, and a slow one here.
            first, length = spans(values)
            partial = np.arange(panel.length) < (first + length % season)[:, None]
            other = _measure(np.where(partial, np.nan, values), season, True)
            gain = other["seasonal_strength"] - best["seasonal_strength"]
            # A longer cycle may contain the shorter one, so it has to be clearly stronger.
            best = best.mask((other["season"] > 1) & (gain > 0.1), other, axis=0)
        return best

    parts = map_threads(measure, chunks(len(panel), max(CHUNK_VALUES // panel.length, 1)))
    return Decomposition(panel, pd.concat(parts, ignore_index=True))


def _smoothing_length(panel: Panel) -> int:
    """The moving average that gives the trend of a series with no season."""
    return panel.season if panel.season > 1 else 5


def _squares(values: Floats) -> Floats:
    """Each row's sum of squares about its mean."""
    return np.nansum((values - observed_mean(values, axis=1)[:, None]) ** 2, axis=1)


def _measure(values: Floats, season: int, is_cycle: bool) -> pd.DataFrame:
    trend, added = classical(values, season=season, multiplicative=False)
    factors = classical(values, season=season, multiplicative=True).seasonal
    detrended = values - trend
    multiplied = trend * (factors - 1)
    left = _squares(detrended - added), _squares(detrended - multiplied)
    multiplies = ~np.isnan(factors[:, 0]) & (left[1] < MULTIPLICATIVE_MARGIN * left[0])
    remainder = np.where(multiplies, left[1], left[0])
    rounding = np.nansum(values**2, axis=1) * ROUNDING**2
    count = (~np.isnan(detrended)).sum(axis=1)
    # Without its degrees of freedom, two cycles of noise would look half seasonal.
    freedom = np.where(count > season, count - season, np.nan)
    noise = ratio(remainder + rounding, freedom)

    def strength(squares: Floats) -> Floats:
        share = np.nan_to_num(1 - ratio(noise * (count - 1), squares))
        return np.where(np.isnan(noise), np.nan, share.clip(0, 1))

    variation = _squares(detrended)
    statistic = ratio((variation - remainder).clip(0) / (season - 1), noise)
    seasonal = is_cycle & (fdtrc(season - 1, freedom, statistic) < SIGNIFICANCE)
    adjusted = values - np.where(multiplies[:, None], multiplied, added)
    return pd.DataFrame(
        {
            "season": np.where(seasonal, season, 1),
            "seasonal_strength": strength(variation) if is_cycle else np.nan,
            "trend_strength": strength(_squares(adjusted)),
            "kind": np.where(seasonal & multiplies, "multiplicative", "additive"),
        }
    )
