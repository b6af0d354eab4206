"""Why a forecast is what it is: the parts that add up to it.

A driver's part is what the forecast loses when it is made again with that driver at its usual
level. That asks nothing of a model but to forecast.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rollcast.forecasting.arrays import Floats, ratio
from rollcast.forecasting.evaluation.reconcile import RECONCILIATION, reconcile
from rollcast.forecasting.models.drivers import EFFECTS
from rollcast.forecasting.models.effects.applying import taken_out
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import in_blocks
from rollcast.forecasting.planning.workings import Workings
from rollcast.forecasting.series.calendars import has_calendar
from rollcast.forecasting.series.events import comings_and_goings
from rollcast.forecasting.series.forecast import BASE, Forecast
from rollcast.forecasting.series.hierarchy import hierarchy_of
from rollcast.forecasting.series.limits import PLANNER
from rollcast.forecasting.series.seasons import classical
from rollcast.forecasting.series.usual import CATEGORY, kind_of, usual_level
from rollcast.forecasting.spilling import spilled

SEASON, HOLIDAYS = "season", "holidays"
_OWN = ("period", "forecast", "level", BASE, SEASON, HOLIDAYS, RECONCILIATION, PLANNER)
SEASONS_AVERAGED = 6


def parts_of(workings: Workings) -> dict[str, Floats]:
    """Each is (series, horizon). A total's parts are the sums of its series'."""
    panel, final = workings.panel, workings.forecast.mean
    hierarchy, states = hierarchy_of(panel), workings.forecaster.members.values()
    effects = next((f.state[EFFECTS] for f in states if EFFECTS in f.state), None)
    removed: dict[str, Floats] = {}
    plain = workings.blended
    for name, other in _without_each(workings, effects):
        before, plain = plain, workings.blended_with(other)
        removed[name] = removed.get(name, 0) + before - plain
    season = _season(panel, effects, plain)
    reconciled = reconcile(Forecast(workings.blended), panel).mean
    parts = {BASE: plain - season, SEASON: season}
    parts |= {name: removed[name] for name in reversed(removed) if name != HOLIDAYS}
    parts[HOLIDAYS] = removed.get(HOLIDAYS, np.zeros_like(plain))
    parts |= {RECONCILIATION: reconciled - workings.blended, PLANNER: final - reconciled}
    # What has ended, or not yet begun, has no base for the planner to take away.
    idle = comings_and_goings(panel)[0][:, None] & (final[hierarchy.bottom] == 0)
    idle |= ~panel.live[hierarchy.bottom, None]
    for name, part in parts.items():
        parts[name] = spilled(hierarchy.add_up(np.where(idle, 0, part[hierarchy.bottom])))
    return parts


def _without_each(workings: Workings, effects: State | None) -> Iterator[tuple[str, Panel]]:
    """The panel with one more driver at its usual level each time, from the last to the first,
    and then without its calendar. So where two drivers multiply, the later has what they share."""
    panel = workings.panel
    names = [_part_of(name, workings) for name in panel.drivers]
    for name in reversed(dict.fromkeys(names)):
        drivers = dict(panel.drivers)
        for own in np.compress(np.equal(names, name), list(drivers)):
            drivers[own] = drivers[own].copy()
            drivers[own][:, panel.length :] = _usual(own, panel, effects)
        panel = replace(panel, drivers=drivers)
        yield name, panel
    if has_calendar(panel.timeline):
        yield HOLIDAYS, replace(panel, timeline=replace(panel.timeline, plain_from=panel.length))


def _part_of(driver: str, workings: Workings) -> str:
    # A model of format 1 has its calendar among the drivers.
    if driver not in workings.ingested.panel.drivers:
        return HOLIDAYS
    name = driver.partition(CATEGORY)[0]
    return f"{name}_driver" if name in _OWN else name


def _usual(name: str, panel: Panel, effects: State | None) -> Floats:
    """No event, and the recent price. A shop's usual state is open, however often it is shut."""
    past = panel.drivers[name][:, : panel.length]
    shuts = [rule == [name, "off"] for rule in effects["closures"]] if effects else []
    if effects and any(shuts) and effects["closes"][:, shuts].mean() > 0.5:
        return np.asarray(np.fmax.reduce(past, axis=1, keepdims=True))
    return usual_level(past, kind_of(name, past), panel)


def _season(panel: Panel, effects: State | None, plain: Floats) -> Floats:
    """The history's pattern over its main cycle, as strongly as the forecast follows it."""
    season, horizon = panel.season, plain.shape[1]
    if season == 1:
        return np.zeros_like(plain)
    history = panel.values if effects is None else taken_out(effects, panel, 0)[0]
    recent = history[:, -SEASONS_AVERAGED * season :]

    def pattern_of(rows: slice) -> Floats:
        found = classical(recent[rows], season=season, multiplicative=False, ahead=horizon)
        return np.nan_to_num(found.seasonal[:, -horizon - season :])

    patterns = np.vstack(in_blocks(pattern_of, len(panel)))
    pattern, line = patterns[:, -horizon:], np.vander(np.arange(horizon), 2)
    wave = pattern - pattern @ line @ np.linalg.pinv(line)
    # Less than a cycle cannot tell the season from the trend, so it is given the benefit.
    doubt = patterns[:, :season].var(axis=1) * max(1 - horizon / season, 0)
    strength = ratio((wave * plain).sum(axis=1) + doubt, (wave**2).sum(axis=1) + doubt)
    return np.nan_to_num(strength).clip(0)[:, None] * pattern * (plain != 0)
