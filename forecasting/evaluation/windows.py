"""The rolling cutoffs on which every model is scored."""

from dataclasses import dataclass

import numpy as np

from rollcast.forecasting.arrays import Floats, Ints
from rollcast.forecasting.errors import Refusal
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.settings.modelling import Metric

MIN_SCORED_HISTORY = 2
MIN_LATE_PERIODS = 3
SAMPLE_ERRORS = 50_000


@dataclass(frozen=True)
class Windows:
    """A cutoff is the number of periods that a model sees. Cutoffs rise.

    `lead_in` is an earlier cutoff that is not scored. It gives weights one more window.
    `metric` is what the user has asked to judge by, if anything.
    """

    cutoffs: tuple[int, ...]
    horizon: int
    lead_in: tuple[int, ...] = ()
    metric: Metric | None = None

    @property
    def with_lead_in(self) -> "Windows":
        return Windows((*self.lead_in, *self.cutoffs), self.horizon, metric=self.metric)

    def actuals(self, panel: Panel) -> Floats:
        """What followed each cutoff, (windows, series, horizon).

        NaN marks what is not scored: gaps, series too new at the cutoff, and all that lies
        past the panel's end. So a panel that was cut hides later errors from whoever learns.
        """
        actuals = np.full((len(self.cutoffs), len(panel), self.horizon), np.nan)
        for window, cutoff in zip(actuals, self.cutoffs, strict=True):
            known = panel.values[:, cutoff : cutoff + self.horizon]
            if panel.borrowed is not None:
                own = cutoff + np.arange(known.shape[1]) >= panel.borrowed[:, None]
                known = np.where(own, known, np.nan)
            past = panel.until(cutoff)
            scored = past.live & (past.counts >= MIN_SCORED_HISTORY)
            window[scored, : known.shape[1]] = known[scored]
        return actuals

    def sample(self, panel: Panel) -> Ints:
        """Rows enough to learn weights and widths from, so that the cost of that is bounded."""
        return sample_rows(panel, SAMPLE_ERRORS // (max(len(self.cutoffs), 1) * self.horizon))


def sample_rows(panel: Panel, most: int) -> Ints:
    """The same rows at every cutoff. A smaller sample is part of a larger one."""
    return np.sort(np.random.default_rng(0).permutation(len(panel))[: max(most, 1)])


def check_horizon(panel: Panel, horizon: int) -> None:
    """Python, Excel and databases have no date after the year 9999, and holidays look one ahead."""
    if panel.timeline.first is not None:
        room = int(panel.timeline.columns(np.array(["9998-01-01"], "M8[s]"))[0]) - panel.length
        if horizon > room:
            raise Refusal(
                f"A horizon of {horizon:,} {panel.timeline.unit}s runs past the last date that "
                f"can be written. Give a horizon of at most {room:,}."
            )


def plan_windows(panel: Panel, *, horizon: int, count: int) -> Windows:
    """Up to `count` windows that end with the data, overlapping only where history is short."""
    half = max((panel.length + 1) // 2, MIN_SCORED_HISTORY)
    latest = max(panel.length - horizon, half)
    if half < 2 * panel.season <= panel.length - MIN_LATE_PERIODS:
        # The final fit will know the season, so the backtest should, even if windows are cut short.
        half = 2 * panel.season
        latest = max(panel.length - horizon, (half + panel.length) // 2)
    stride = int(np.clip((latest - half) // max(count - 1, 1), 1, horizon))
    cutoffs = [latest - stride * back for back in reversed(range(count))]
    return windows_at(tuple(c for c in cutoffs if half <= c < panel.length), horizon, panel)


def windows_at(cutoffs: tuple[int, ...], horizon: int, panel: Panel) -> Windows:
    """These cutoffs, with a lead-in before them where there is room."""
    if not cutoffs or cutoffs[0] <= MIN_SCORED_HISTORY:
        return Windows(cutoffs, horizon)
    lead_in = max(cutoffs[0] - horizon, 3 * cutoffs[0] // 4)
    # Where the windows miss the time of year that comes next, the lead-in covers it.
    cycle = int(panel.timeline.whole_cycles[-1])
    if panel.length >= 2 * cycle:
        lead_in = min(lead_in, panel.length - cycle)
    return Windows(cutoffs, horizon, (lead_in,))
