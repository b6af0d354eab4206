"""Which past periods resemble a future one. The calendar decides, so one network fits them all."""

import numpy as np
import pandas as pd

from rollcast.forecasting.arrays import Ints
from rollcast.forecasting.timeline import Timeline

SEASON_LAGS, OTHER_LAGS = 7, 7
LAGS = SEASON_LAGS + OTHER_LAGS
# From this day of the month on, a day is counted from the month's end.
MONTH_END_FROM = 26
# The furthest step that the network is trained on.
_REACH = {"hourly": 336, "daily": 371, "weekly": 78, "monthly": 36, "quarterly": 16, "yearly": 10}


def reach(timeline: Timeline) -> int:
    return _REACH.get(timeline.frequency, 60)


def memory(timeline: Timeline) -> int:
    """How many of the latest periods the network reads."""
    longest = int(timeline.whole_cycles[-1])
    return max(144, (SEASON_LAGS + 1) * timeline.season, 4 * longest + timeline.season)


def lag_distances(timeline: Timeline, origin: int, steps: Ints) -> Ints:
    """How far each step (from 1) lies after each known period like it, (steps, LAGS).

    First come the latest periods at the same point of the season. The others are the same day
    of earlier months and years, the same hour of earlier weeks, or the neighbours of the first.
    """
    ahead = steps[:, None]
    seasons = _cycles_back(ahead, timeline.cycles[0] if timeline.cycles else 1, SEASON_LAGS)
    if timeline.frequency == "daily":
        weekday = _cycles_back(ahead, int(timeline.whole_cycles[-1]), 3)
        others = np.hstack([weekday, _same_day_of_month(timeline, origin, steps)])
    elif len(timeline.cycles) > 1:
        week = _cycles_back(ahead, timeline.cycles[-1], 4)
        others = np.hstack([week, _around(seasons[:, :1], ahead), week[:, :1] + 1])
    else:
        around = [_around(seasons[:, [back]], ahead) for back in range(3)]
        others = np.hstack([*around, _cycles_back(ahead, timeline.season, SEASON_LAGS + 1)[:, -1:]])
    return np.hstack([seasons, others])


def _cycles_back(ahead: Ints, cycle: float, count: int) -> Ints:
    skipped = np.ceil((ahead - 0.5) / cycle)
    return np.maximum(np.rint(cycle * (skipped + np.arange(count))), ahead).astype(np.int64)


def _around(distances: Ints, ahead: Ints) -> Ints:
    return np.maximum(distances + np.array([-1, 1]), ahead)


def _same_day_of_month(timeline: Timeline, origin: int, steps: Ints) -> Ints:
    """In the three latest months that hold it, and in the latest year."""
    targets = origin - 1 + steps
    dates = pd.DatetimeIndex(timeline.labels(targets))
    days = dates.to_numpy().astype("M8[D]")
    months = days.astype("M8[M]")[:, None]
    late = (dates.day >= MONTH_END_FROM)[:, None]
    offset = days[:, None] - (months + late.astype("m8[M]")).astype("M8[D]")

    def columns(back: Ints) -> Ints:
        found = (months + (late - back).astype("m8[M]")).astype("M8[D]") + offset
        if timeline.weekdays_only:
            found = np.where(late, np.busday_offset(found, 0, roll="backward"), found)
        return timeline.columns(found)

    last_month = timeline.labels(np.array([origin - 1])).to_numpy().astype("M8[M]")
    skipped = (months - last_month).astype(np.int64)
    skipped += columns(skipped) >= origin
    back = np.hstack([skipped + np.arange(3), 12 * -(-skipped // 12)])
    return np.maximum(targets[:, None] - columns(back), steps[:, None])
