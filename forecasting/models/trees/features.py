"""What the trees know of a period: the series before the origin, the date, drivers and keys."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Floats, Ints, ratio
from rollcast.forecasting.models.protocol import State
from rollcast.forecasting.panel import Panel
from rollcast.forecasting.parallel import chunks
from rollcast.forecasting.series.usual import expected_sign, kind_of

MAX_CATEGORIES = 1_000
CHUNK_VALUES = 250_000
# The least unit of a series, as a share of its level, for one that has hardly moved of late.
LEAST_SCALE = 0.04


class Cells(NamedTuple):
    """Periods to forecast. Each sees its series before `origins`, and lies `steps` after that."""

    rows: Ints
    origins: Ints
    steps: Ints


class Table(NamedTuple):
    """A row for each cell, whose value is forecast as (value - centre) / scale.

    Attributes:
        features: The keys' columns come first. `signs` says which way each may move a forecast.
        moves: Those features that are in the target's units, with zero for unknown.
    """

    features: Floats
    signs: list[int]
    moves: Floats
    centre: Floats
    scale: Floats


class _Means:
    """Means over any stretch of a series, in constant time. NaN where it holds nothing."""

    def __init__(self, values: Floats, rows: Ints) -> None:
        self.length = values.shape[1]
        sums = np.zeros((len(values), self.length + 1))
        counts = np.zeros(sums.shape, np.int32)
        known = ~np.isnan(values)
        np.copyto(sums[:, 1:], values, where=known)
        counts[:, 1:] = known
        # In place, as copies of a long history cost more than the sums.
        self.sums, self.counts = (
            x.cumsum(axis=1, dtype=x.dtype, out=x).ravel() for x in (sums, counts)
        )
        self.offsets = rows * (self.length + 1)

    def __call__(self, start: Ints, stop: Ints) -> Floats:
        start, stop = (self.offsets + edge.clip(0, self.length) for edge in (start, stop))
        return ratio(self.sums[stop] - self.sums[start], self.counts[stop] - self.counts[start])


def choose_features(panel: Panel) -> State:
    """The drivers, and the values of each key that groups series."""
    groups = {key: panel.keys[key].dropna().unique().tolist() for key in panel.keys}
    most = min(len(panel) / 2, MAX_CATEGORIES)
    return {
        "keys": {key: values for key, values in groups.items() if 1 < len(values) <= most},
        "drivers": {name: kind_of(name, d[:, : panel.length]) for name, d in panel.drivers.items()},
    }


def table_of(chosen: State, panel: Panel, cells: Cells) -> Table:
    """`cells` are in the order of their series. A few series at a time, to bound the memory."""
    tables = []
    for rows in chunks(max(len(panel), 1), max(CHUNK_VALUES // panel.length, 1)):
        some = slice(*np.searchsorted(cells.rows, [rows.start, rows.stop]))
        own = Cells(cells.rows[some] - rows.start, cells.origins[some], cells.steps[some])
        tables.append(_table(chosen, panel.take(rows), own))
    features, signs, *others = zip(*tables, strict=True)
    return Table(np.concatenate(features), signs[0], *map(np.concatenate, others))


def _table(chosen: State, panel: Panel, cells: Cells) -> Table:
    columns = []
    for key, values in chosen["keys"].items():
        codes = pd.Index(values).get_indexer(panel.keys.get(key, [None] * len(panel)))
        columns.append(np.where(codes < 0, np.nan, codes)[cells.rows])
    moves, shape, centre, scale = _history(panel, cells)
    columns += [*shape, *_dates(panel, cells), *moves]
    signs = [0] * len(columns)
    for column, sign in _drivers(chosen["drivers"], panel, cells):
        columns.append(column)
        signs.append(sign)
    return Table(np.array(columns, np.float32).T, signs, np.nan_to_num(moves).T, centre, scale)


def _spans(panel: Panel) -> tuple[int, int]:
    """The short cycle, such as a week of days, or else 1. And the long one, mostly a year."""
    cycles = panel.timeline.whole_cycles
    return int(cycles[0]) if len(cycles) > 1 else 1, int(cycles[-1])


def _first_known(*choices: Floats) -> Floats:
    found = choices[0]
    for choice in choices[1:]:
        found = np.where(np.isnan(found), choice, found)
    return found


def _history(panel: Panel, cells: Cells) -> tuple[list[Floats], list[Floats], Floats, Floats]:
    """The moves, the other features of the series, the centre and the scale."""
    rows, origins, steps = cells
    week, year = _spans(panel)
    values, times, quarter = panel.values, origins + steps, 13 * week
    mean, long = _Means(values, rows), max(year, quarter)

    def before(means: _Means, count: int) -> Floats:
        return means(origins - count, origins)

    def in_phase(cycle: int, count: int) -> Floats:
        """(count, cells): the latest values at the same point of a cycle."""
        latest = times - cycle * (steps // cycle + 1)
        columns = latest - cycle * np.arange(count)[:, None]
        return np.where(columns >= 0, values[rows, columns.clip(0)], np.nan)

    def averaged(lagged: Floats) -> Floats:
        return ratio(np.nansum(lagged, axis=0), (~np.isnan(lagged)).sum(axis=0))

    ever = mean(0 * origins, origins)
    counts = sorted({1, 2, week, 2 * week, 4 * week, quarter, long})
    recent = {count: before(mean, count) for count in counts}
    level = _first_known(recent[quarter], ever)
    now = _first_known(recent[4 * week], level)
    changes = _Means(np.abs(np.diff(values, axis=1, prepend=np.nan)), rows)
    noise = _first_known(before(changes, long), changes(0 * origins, origins), 0 * level)
    size = (np.abs(level) + np.abs(_first_known(recent[long], ever))) / 2
    centre, scale = (now + level) / 2, noise + LEAST_SCALE * size
    levels = [*recent.values(), ever]
    if week > 1:
        lagged = in_phase(week, 13)
        levels += [lagged[0], averaged(lagged[:4]), centre]
        centre = centre + np.nan_to_num(averaged(lagged) - level)
    moves, shape = [], []
    if year > 1:
        back = year * (steps // year + 1)
        for lag in (back, back + year):
            then = mean(origins - lag - quarter, origins - lag)
            # A year's neighbours may lie past the origin only if the year is very short.
            around = mean(times - lag - week, np.minimum(times - lag + week + 1, origins))
            same = mean(times - lag, times - lag + 1)
            if lag is back:
                levels += [same, around]
                moves += [mean(origins - lag - 2 * week, origins - lag) - then]
            moves += [same - then, around - then]
            if lag is back:
                repeats = _repetition(values, year, cells)
                moves += [repeats * (same - then), repeats * (around - then)]
                shape += [repeats]
    features = [ratio(move, scale) for move in (*(each - centre for each in levels), *moves)]
    zeros = _Means(np.where(np.isnan(values), np.nan, values == 0), rows)
    shape += [steps.astype(float), ratio(centre, scale), before(zeros, quarter)]
    return features, shape, centre, scale


def _repetition(values: Floats, year: int, cells: Cells) -> Floats:
    """How far the series has followed the year before: the slope of the one on the other."""
    earlier = np.pad(values, ((0, 0), (year, 0)), constant_values=np.nan)[:, :-year]
    start = np.take_along_axis(values, np.isnan(values).argmin(axis=1, keepdims=True), axis=1)
    now, then = values - start + 0 * earlier, earlier - start + 0 * values
    x, y, xx, xy = (
        _Means(each, cells.rows)(cells.origins - 2 * year, cells.origins)
        for each in (then, now, then**2, then * now)
    )
    return ratio(xy - x * y, xx - x**2).clip(0, 1)


def _dates(panel: Panel, cells: Cells) -> Iterator[Floats]:
    times, timeline = cells.origins + cells.steps, panel.timeline
    if timeline.first is None:
        yield times % panel.season
        return
    dates = pd.DatetimeIndex(timeline.middles(np.arange(times.max(initial=0) + 1)))
    parts = {
        "hourly": ("hour", "day_of_week"),
        "daily": ("day_of_week", "day", "day_of_year"),
        "weekly": ("day", "day_of_year"),
    }
    for part in parts.get(timeline.frequency, ("month",)):
        yield getattr(dates, part).to_numpy()[times]


def _drivers(kinds: State, panel: Panel, cells: Cells) -> Iterator[tuple[Floats, int]]:
    """Each driver in the period and beside it, and what it has been of late, with their signs."""
    origins, times, week = cells.origins, cells.origins + cells.steps, _spans(panel)[0]
    for name, kind in kinds.items():
        driver, sign = panel.drivers.get(name, np.full((1, 1), np.nan)), expected_sign(name, kind)
        mean = _Means(driver, cells.rows if len(driver) > 1 else 0 * cells.rows)
        usual, planned = mean(origins - 13 * week, origins), mean(times, times + 1)
        last = mean(origins - 1, origins)
        if kind == "price":
            yield from ((ratio(planned, usual), sign), (ratio(last, usual), 0))
            continue
        yield from ((column, 0) for column in (planned, mean(times - 1, times), last, usual))
        if week > 1 and not sign:
            # People shop before a closed day. Past the plan's end, the week before stands in.
            after = (mean(times + 1 - lag, times + 2 - lag) for lag in (0, week))
            yield _first_known(*after), 0
