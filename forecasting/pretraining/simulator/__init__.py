"""Business histories from random numbers alone. To add a family, write a function and list it."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from rollcast.forecasting.models.pretrained.lags import memory
from rollcast.forecasting.pretraining.simulator import (
    calendar,
    gaps,
    life_cycles,
    noise,
    orders,
    seasons,
    shocks,
    stock_outs,
    trends,
    units,
)
from rollcast.forecasting.pretraining.simulator.draft import Draft
from rollcast.forecasting.settings.data import Frequency
from rollcast.forecasting.timeline import Timeline

FAMILIES: tuple[Callable[[Draft], None], ...] = (
    trends.growth,
    trends.random_walk,
    trends.swings,
    trends.cycles,
    trends.explosions,
    seasons.seasons,
    seasons.weekends,
    calendar.holidays,
    calendar.month_turns,
    calendar.trading_days,
    noise.noise,
    shocks.steps,
    shocks.recoveries,
    orders.one_offs,
    orders.latest_orders,
    orders.promotions,
    # The families above add to the logarithms, and those below change the values.
    units.amounts,
    calendar.closures,
    stock_outs.stock_outs,
    life_cycles.launches,
    life_cycles.phase_outs,
    units.counts,
    gaps.short_histories,
    gaps.gaps,
)
_LONGEST = {"yearly": 50, "quarterly": 100}


def random_timeline(rng: np.random.Generator, frequency: Frequency) -> Timeline:
    if frequency == "undated":
        cycle = rng.choice([1, 13, int(rng.integers(2, 13)), int(rng.integers(13, 100))])
        return Timeline(frequency, undated_cycles=(int(cycle),) if cycle > 1 else ())
    monday = pd.Timestamp("1990-01-01") + pd.Timedelta(weeks=int(rng.integers(1500)))
    if frequency in ("daily", "hourly", "weekly"):
        weekdays_only = frequency == "daily" and rng.random() < 0.15
        first = monday + pd.Timedelta(days=int(rng.integers(5)))
        return Timeline(frequency, first, weekdays_only=weekdays_only)
    return Timeline(frequency, monday.replace(month=1, day=1))


def simulate(rng: np.random.Generator, timeline: Timeline, *, series: int, future: int) -> Draft:
    """Histories of one random length, each followed by `future` periods."""
    longest = _LONGEST.get(timeline.frequency, memory(timeline))
    origin = int(longest * min(rng.uniform(0.25, 1.15) ** (1 + (longest > 300)), 1))
    logs = np.zeros((series, origin + future), np.float32)
    typical = 0.09 if timeline.frequency in ("daily", "weekly") else 0.045
    volatility = (typical * np.exp(1.05 * rng.standard_normal((series, 1)))).clip(0.002, 0.55)
    # Some hourly series are read off a meter, and have next to no noise.
    volatility *= np.where(
        rng.random((series, 1)) < 0.3 * (timeline.frequency == "hourly"), 0.04, 1
    )
    draft = Draft(rng, timeline, origin, volatility.astype(np.float32), logs, logs.copy())
    for family in FAMILIES:
        family(draft)
    return draft
