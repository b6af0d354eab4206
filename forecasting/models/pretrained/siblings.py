"""The season of a series' siblings, which lends a young or noisy one its shape."""

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, Ints, ratio
from rollcast.forecasting.kernels import fast_kernel
from rollcast.forecasting.models.loops import minus
from rollcast.forecasting.models.pretrained.components import compressed, moving_trend, season_of
from rollcast.forecasting.models.pretrained.past_shocks import without_past_shocks
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.models.smoothing import first_observed
from rollcast.forecasting.panel import Panel

MOST_VALUES = 100_000
# A family's season is drawn toward the whole panel's as if by this many more members.
PANEL_PULL = 1


def learn_siblings(panel: Panel) -> State:
    """The seasons of a sample of the series, and the key column whose values share them best."""
    cycles = [cycle for cycle in panel.timeline.whole_cycles if 1 < cycle < panel.length]
    cycle = int(max(cycles, default=1))
    rows = np.flatnonzero((panel.counts >= cycle) & panel.live & ~panel.sparse & (cycle > 1))
    sample = panel.take(np.random.default_rng(0).permutation(rows)[: MOST_VALUES // cycle])
    history = without_past_shocks(sample.values, panel.timeline)
    seasons = _seasons(history, panel.season, cycle).astype(np.float32)
    options = [
        {"key": key, "families": _families(sample, key), "ids": sample.ids, "seasons": seasons}
        for key in [None, *panel.keys]
    ]
    best = min(options, key=lambda option: np.nansum(np.abs(_of_others(option, sample) - seasons)))
    return best | {"start": str(panel.future(1)[0])}


def sibling_seasons(state: State, panel: Panel) -> Floats:
    """The cycle that follows the panel's end, (series, cycle). NaN where there is no sibling."""
    label = pd.Index([state["start"]], dtype=int if panel.timeline.first is None else "M8[s]")
    return np.roll(
        _of_others(state, panel), panel.timeline.columns(label)[0] - panel.length, axis=1
    )


def _of_others(state: State, panel: Panel) -> Floats:
    """Each series' own season is left out: it would seem to confirm itself."""
    # A last column counts the members, and a last row stands for none.
    members = np.pad(state["seasons"], ((0, 0), (0, 1)), constant_values=1).astype(float)
    own = np.pad(members, ((0, 1), (0, 0)))[panel.rows_in(state["ids"])]
    others = members.sum(axis=0) - own
    whole = ratio(others, others[:, -1:])
    if state["key"] is None:
        return whole[:, :-1]
    sums = pd.DataFrame(members).groupby(state["families"]).sum()
    family = sums.reindex(_families(panel, state["key"]), fill_value=0).to_numpy() - own
    family += PANEL_PULL * whole
    return family[:, :-1] / family[:, -1:]


def _families(panel: Panel, key: str | None) -> Ints:
    if key not in panel.keys:
        return np.zeros(len(panel), np.uint64)
    return pd.util.hash_pandas_object(panel.keys[key], index=False).to_numpy()


@fast_kernel
def _seasons(history: Floats, season: int, cycle: int) -> Floats:
    seasons = np.zeros((len(history), cycle))
    for row in range(len(history)):
        series = compressed(history[row, first_observed(history[row]) :], season)[0]
        pattern = season_of(minus(series, moving_trend(series, cycle)), cycle)[0]
        for phase in range(cycle):
            seasons[row, phase] = pattern[phase]
    return seasons
