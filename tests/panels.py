"""Small panels for tests."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.forecasting.panel import Panel
from rollcast.forecasting.timeline import Timeline


def panel_of(values, frequency="monthly", **fields):
    values = np.atleast_2d(np.asarray(values, dtype=float))
    keys = pd.DataFrame({"item": [f"s{row:03}" for row in range(len(values))]})
    return Panel(values, keys, Timeline(frequency, pd.Timestamp("2010-01-01")), **fields)


def seasonal_values(series=5, length=72, season=12, seed=0, noise=2.0):
    rng = np.random.default_rng(seed)
    time = np.arange(length)
    level, slope, phase = rng.uniform([[80], [0], [0]], [[160], [0.5], [6]], (3, series))[..., None]
    wave = 20 * np.sin(2 * np.pi * time / season + phase)
    return level + slope * time + wave + rng.normal(0, noise, (series, length))


def long_table(panel):
    """A tidy table of the panel's observed values: item, month, sales."""
    wide = pd.DataFrame(panel.values, panel.keys["item"], panel.periods.rename("month"))
    return wide.stack().dropna().rename("sales").reset_index()


def crossed(values, **fields):
    rows = range(len(values))
    keys = {"region": [f"r{row // 3}" for row in rows], "product": [f"p{row % 3}" for row in rows]}
    return replace(panel_of(values, **fields), keys=pd.DataFrame(keys))


def tidy(panel):
    wide = pd.DataFrame(panel.values, pd.MultiIndex.from_frame(panel.keys), panel.periods)
    return wide.rename_axis(columns="month").stack().dropna().rename("sales").reset_index()
