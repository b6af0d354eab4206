"""What a network sees of a series at one origin, in units that all series share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.kernels import fast_kernel
from rollcast.forecasting.models.smoothing import Smoother, first_observed, line
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks, map_threads
from rollcast.forecasting.series.oddities import mended

CYCLES_BACK = 3
MEMORY = 500
CHUNK_CELLS = 100_000
TRAITS = 12


class Views(NamedTuple):
    """Each array has one row for each origin. A value is `centre + scale *` what stands here.

    Attributes:
        window: The latest values, (origins, window), NaN where unknown.
        traits: Summaries of the whole history, (origins, traits).
        anchor: The forecast that the network corrects, (origins, block).
        rivals: Other forecasts that it may move toward, less the anchor, (origins, rivals, block).
        change: The mean change over a season: what an error is measured against.
        noise: The mean recent change, over one period or one season, whichever is less.
    """

    window: Floats
    traits: Floats
    anchor: Floats
    rivals: Floats
    change: Floats
    noise: Floats
    centre: Floats
    scale: Floats

    def take(self, rows: slice) -> "Views":
        return Views(*(array[rows] for array in self))


def joined(parts: Sequence[Views]) -> Views:
    return Views(*map(np.concatenate, zip(*parts, strict=True)))


def stretch(values: Floats, rows: Ints, starts: Ints, length: int) -> Floats:
    """`length` values from each start, NaN beyond either end. -> (starts, length)."""
    columns = starts[:, None] + np.arange(length)
    inside = (columns >= 0) & (columns < values.shape[1])
    return np.where(inside, values[rows[:, None], np.where(inside, columns, 0)], np.nan)


@dataclass(frozen=True)
class Viewer:
    """`block` is the number of steps forecast at once. The first guide gives the anchor."""

    window: int
    block: int
    guides: tuple[Smoother, ...]

    def at(self, panel: Panel, rows: Ints, origins: Ints) -> Views:
        """The series in `rows`, each as it was known before its origin."""
        memory = min(self.memory(panel), panel.length)

        def view(part: slice) -> Views:
            history = stretch(panel.values, rows[part], origins[part] - memory, memory)
            history = mended(history, season=panel.season)
            paths = [
                g.extend(history, panel.timeline, self.block, variants=True) for g in self.guides
            ]
            guided = np.concatenate([np.empty((len(history), 0, self.block)), *paths], axis=1)
            views = Views(*_views(history, guided, self.window, panel.timeline.whole_cycles))
            # The rivals are most of a view's size, and need little precision.
            return views._replace(rivals=views.rivals.clip(-1e4, 1e4).astype(np.float16))

        parts = chunks(max(len(rows), 1), max(CHUNK_CELLS // memory, 1))
        return joined(map_threads(view, parts))

    def latest(self, panel: Panel) -> Views:
        """Every series at the panel's end. Networks with the same viewer share the work."""
        ends = np.full(len(panel), panel.length)
        return panel.once(self, lambda: self.at(panel, np.arange(len(panel)), ends))

    def memory(self, panel: Panel) -> int:
        return max(MEMORY, self.window, (CYCLES_BACK + 1) * int(panel.timeline.whole_cycles[-1]))


@fast_kernel
def _views(history: Floats, paths: Floats, window: int, cycles: Ints) -> tuple:
    count, guides, block = paths.shape
    season, others = cycles[0], max(guides - 1, 0)
    windows = np.full((count, window), np.nan, np.float32)
    traits = np.zeros((count, TRAITS), np.float32)
    anchors = np.zeros((count, block), np.float32)
    rivals = np.zeros((count, others + CYCLES_BACK * len(cycles), block), np.float32)
    changes, noises = np.ones(count, np.float32), np.ones(count, np.float32)
    centres, scales = np.full(count, np.nan), np.zeros(count)
    for row in range(count):
        series = history[row, first_observed(history[row]) :]
        seen = series[~np.isnan(series)]
        if len(seen) == 0:
            continue
        centres[row] = centre = seen[-1] if seen.min() == seen.max() else seen[-season:].mean()
        # The whole history sets a floor, for a window that happens to be flat.
        scale = max(np.abs(seen[-window:] - centre).mean(), 0.1 * np.abs(seen - centre).mean())
        if scale == 0:
            continue
        scales[row], scaled = scale, (series - centre) / scale
        windows[row, max(window - len(scaled), 0) :] = scaled[-window:]
        changes[row] = max(_mean_change(scaled, season), 0.05)
        recent = scaled[-window:]
        noises[row] = max(min(_mean_change(recent, season), _mean_change(recent, 1)), 0.02)
        traits[row] = _traits(scaled, seen, scale, window, season)
        if guides:
            anchors[row] = (paths[row, 0] - centre) / scale
        for other in range(others):
            rivals[row, other] = (paths[row, other + 1] - centre) / scale - anchors[row]
        for number in range(CYCLES_BACK * len(cycles)):
            cycle, back = cycles[number // CYCLES_BACK], number % CYCLES_BACK + 1
            _repeat(scaled, cycle, back, season, anchors[row], rivals[row, others + number])
    return windows, traits, anchors, rivals, changes, noises, centres, scales


@fast_kernel
def _repeat(
    series: Floats, cycle: int, back: int, season: int, anchor: Floats, rival: Floats
) -> None:
    """The cycle that began `back` cycles ago, moved to today's level."""
    start = len(series) - back * cycle
    level_from = start if cycle == season else start - season
    if level_from >= 0:
        level = np.nanmean(series[level_from : level_from + season])
        for step in range(len(rival)):
            difference = series[start + step % cycle] - level - anchor[step]
            rival[step] = 0.0 if np.isnan(difference) else difference


@fast_kernel
def _mean_change(series: Floats, lag: int) -> float:
    """1 where no two values are that far apart."""
    total = count = 0.0
    for t in range(lag, len(series)):
        change = abs(series[t] - series[t - lag])
        if not np.isnan(change):
            total, count = total + change, count + 1
    return total / count if count else 1.0


@fast_kernel
def _traits(scaled: Floats, seen: Floats, scale: float, window: int, season: int) -> Floats:
    recent, n = scaled[-window:], len(scaled)
    yearly = recent[season:] - recent[: max(len(recent) - season, 0)]
    intercept, slope = line(scaled)
    size = np.abs(seen[-window:]).mean() / scale
    return np.array(
        [
            np.arcsinh(np.nanmean(scaled)),
            np.arcsinh(slope * window),
            np.arcsinh(intercept + slope * n),
            np.log(_mean_change(scaled, season) + 0.02),
            np.log(_mean_change(recent, season) + 0.02),
            np.log(_mean_change(scaled, 1) + 0.02),
            np.log(_mean_change(recent, 1) + 0.02),
            np.log(_mean_change(yearly, 1) + 0.02),
            np.log(min(size, 1000.0) + 0.1) / 2 - 1,
            np.log(min(len(seen) / window, 3.0)),
            (seen[-window:] == 0).mean(),
            1.0 * (seen.min() < 0),
        ]
    )
